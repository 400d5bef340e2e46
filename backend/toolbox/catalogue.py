"""The tools that can be ticked for an agent, and those that it then has."""

from dataclasses import dataclass

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.agents import Toolbox
from backend.agents.tables import Agent, is_workflow
from backend.connectors.mcp.tables import McpServer
from backend.connectors.mcp.tools import USABLE, Passed, mcp_tools
from backend.core.database import Database
from backend.everyday.always import CURRENT_TIME, READ_MORE
from backend.everyday.groups import EVERYDAY_GROUPS, AgentTool
from backend.loop.tools import Signature
from backend.reports.tools import USAGE_REPORT
from backend.sharing.access import NOT_TRASHED, open_to_agent
from backend.sharing.tables import Item
from backend.skills.skills import ListedSkill, skills_that_count
from backend.toolbox.agent_tools import AGENT_TOOLS
from backend.toolbox.crowding import within_limits
from backend.toolbox.skill_tools import SKILL_TOOLS, USE_SKILL
from backend.toolbox.workflow_tools import WORKFLOW_TOOLS
from backend.workflows.running import workflow_tools

GROUPS: dict[str, list[AgentTool]] = {
    **EVERYDAY_GROUPS,
    "workflows": [*WORKFLOW_TOOLS],
    "skills": [*SKILL_TOOLS],
    "site": [*AGENT_TOOLS, USAGE_REPORT],
}
TOOLBOX = {tool.name: tool for group in GROUPS.values() for tool in group}


@dataclass(frozen=True)
class Kit:
    tools: list[AgentTool]
    skills: list[ListedSkill]


def ticked_names(agent: Agent, person: Person) -> list[str]:
    return [name for name in agent.tools if person.admin or not (name in TOOLBOX and TOOLBOX[name].admin_only)]


async def described_tools(db: Database, agent: Agent, person: Person, limit: int) -> list[str]:
    """For a coordinator, to whom a workflow's id would say nothing."""
    names = ticked_names(agent, person)[:limit]
    if not (ids := list(filter(is_workflow, names))):
        return names
    query = select(Item.id, Item.name).where(col(Item.id).in_(ids), NOT_TRASHED, open_to_agent(agent.item))
    return [name for name in names if name not in ids] + [
        f"{its_id} (the workflow “{name}”)" for its_id, name in await db.exec(query)
    ]


async def kit_of(db: Database, agent: Agent, person: Person) -> Kit:
    ticked, skills = ticked_names(agent, person), await skills_that_count(db, agent.item, agent.skills)
    own = [tool for name, tool in TOOLBOX.items() if name in ticked]
    others = [name for name in ticked if name not in TOOLBOX]
    workflows = await workflow_tools(db, others, open_to_agent(agent.item)) if others else []
    outside = within_limits([*workflows, *await mcp_tools(db, others)])
    return Kit([CURRENT_TIME, READ_MORE, *([USE_SKILL] if skills else []), *own, *outside], skills)


async def toolbox_for(db: Database, person: Person) -> Toolbox:
    """Ours, and those of the person's own MCP servers."""
    theirs = await db.exec(USABLE.where(McpServer.owner_id == person.id))
    return TOOLBOX | {tool.name: Signature(name=tool.name, arguments=Passed) for tool, _ in theirs}
