"""The tools that can be ticked for an agent."""

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.connectors.mail_tool import SEND_EMAIL
from backend.conversations.workplace import Workplace
from backend.documents.tools import CREATE_DOCUMENT, READ_DOCUMENT
from backend.loop.tools import Action, Tool
from backend.reports.tools import USAGE_REPORT
from backend.toolbox.everyday import CURRENT_TIME, READ_MORE

AgentTool = Tool[Workplace] | Action[Workplace]

_OPTIONAL: list[AgentTool] = [READ_DOCUMENT, CREATE_DOCUMENT, SEND_EMAIL, USAGE_REPORT]
TOOLBOX = {tool.name: tool for tool in _OPTIONAL}


def tools_of(agent: Agent, person: Person) -> list[AgentTool]:
    ticked = [tool for tool in TOOLBOX.values() if tool.name in agent.tools and (person.admin or not tool.admin_only)]
    return [CURRENT_TIME, READ_MORE, *ticked]
