"""The tools that can be ticked for an agent, and those that it then has."""

from dataclasses import dataclass

from backend.accounts.tables import Person
from backend.agents.agents import Toolbox
from backend.agents.tables import Agent
from backend.connectors.fetching import FETCH_PAGE
from backend.connectors.mail_tool import SEND_EMAIL
from backend.connectors.mcp.tables import McpServer
from backend.connectors.mcp.tools import USABLE, Passed, mcp_tools
from backend.connectors.research import SEARCH_PAPERS
from backend.connectors.sandbox import RUN_PYTHON
from backend.connectors.searching import WEB_SEARCH
from backend.conversations.workplace import Workplace
from backend.core.database import Database
from backend.documents import tools as documents
from backend.loop.tools import Action, Signature, Tool
from backend.pictures.tools import CREATE_CHART
from backend.reports.tools import USAGE_REPORT
from backend.skills.skills import ListedSkill, skills_that_count
from backend.tables.changing_tools import CHANGING_TOOLS
from backend.tables.making_tools import MAKING_TOOLS
from backend.tables.reading_tools import READING_TOOLS
from backend.toolbox.agent_tools import AGENT_TOOLS
from backend.toolbox.crowding import within_limits
from backend.toolbox.everyday import CURRENT_TIME, READ_MORE
from backend.toolbox.skill_tools import SKILL_TOOLS, USE_SKILL

AgentTool = Tool[Workplace] | Action[Workplace]

GROUPS: dict[str, list[AgentTool]] = {
    "documents": [*documents.READING_TOOLS, *documents.WRITING_TOOLS],
    "tables": [*READING_TOOLS, *MAKING_TOOLS, *CHANGING_TOOLS],
    "analysis": [RUN_PYTHON, CREATE_CHART],
    "outside": [WEB_SEARCH, FETCH_PAGE, SEARCH_PAPERS, SEND_EMAIL],
    "skills": [*SKILL_TOOLS],
    "site": [*AGENT_TOOLS, USAGE_REPORT],
}
TOOLBOX = {tool.name: tool for group in GROUPS.values() for tool in group}
EVERYDAY = {tool.name: tool for group in ("documents", "tables", "analysis", "outside") for tool in GROUPS[group]}


@dataclass(frozen=True)
class Kit:
    tools: list[AgentTool]
    skills: list[ListedSkill]


def ticked_names(agent: Agent, person: Person) -> list[str]:
    return [name for name in agent.tools if person.admin or not (name in TOOLBOX and TOOLBOX[name].admin_only)]


async def kit_of(db: Database, agent: Agent, person: Person) -> Kit:
    ticked, skills = ticked_names(agent, person), await skills_that_count(db, agent.item, agent.skills)
    own = [tool for name, tool in TOOLBOX.items() if name in ticked]
    outside = within_limits(await mcp_tools(db, [name for name in ticked if name not in TOOLBOX]))
    return Kit([CURRENT_TIME, READ_MORE, *([USE_SKILL] if skills else []), *own, *outside], skills)


async def toolbox_for(db: Database, person: Person) -> Toolbox:
    """Ours, and those of the person's own MCP servers."""
    theirs = await db.exec(USABLE.where(McpServer.owner_id == person.id))
    return TOOLBOX | {tool.name: Signature(name=tool.name, arguments=Passed) for tool, _ in theirs}
