"""The tools that can be ticked for an agent."""

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.connectors.mail_tool import SEND_EMAIL
from backend.conversations.workplace import Workplace
from backend.documents import tools as documents
from backend.loop.tools import Action, Tool
from backend.reports.tools import USAGE_REPORT
from backend.tables.changing_tools import CHANGING_TOOLS
from backend.tables.making_tools import MAKING_TOOLS
from backend.tables.reading_tools import READING_TOOLS
from backend.toolbox.agent_tools import AGENT_TOOLS
from backend.toolbox.everyday import CURRENT_TIME, READ_MORE

AgentTool = Tool[Workplace] | Action[Workplace]

GROUPS: dict[str, list[AgentTool]] = {
    "documents": [*documents.READING_TOOLS, *documents.WRITING_TOOLS],
    "tables": [*READING_TOOLS, *MAKING_TOOLS, *CHANGING_TOOLS],
    "outside": [SEND_EMAIL],
    "site": [*AGENT_TOOLS, USAGE_REPORT],
}
TOOLBOX = {tool.name: tool for group in GROUPS.values() for tool in group}


def tools_of(agent: Agent, person: Person) -> list[AgentTool]:
    ticked = [tool for tool in TOOLBOX.values() if tool.name in agent.tools and (person.admin or not tool.admin_only)]
    return [CURRENT_TIME, READ_MORE, *ticked]
