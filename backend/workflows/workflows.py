"""Finding and reading workflows and their versions."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, func, select

from backend.accounts.tables import Person
from backend.agents.search import WITH_ITEMS, best_matches
from backend.agents.tables import Agent, InstructionsVersion, is_workflow
from backend.core.database import Database
from backend.core.errors import NotFound
from backend.core.strings import shorten
from backend.sharing.access import Condition, access_item, open_to_agent, open_to_person
from backend.sharing.tables import Item, ItemKind, Level
from backend.workflows.tables import VersionSummary

OFFERED = 200
WORKFLOWS = WITH_ITEMS.where(Item.kind == ItemKind.WORKFLOW)


@dataclass(frozen=True)
class ListedWorkflow:
    id: str
    name: str
    description: str


@dataclass(frozen=True)
class WorkflowView(ListedWorkflow):
    owner_id: str
    project_id: str | None
    yaml: str
    version: int


@dataclass(frozen=True)
class WorkflowChoice(ListedWorkflow):
    ticked: bool
    counts: bool  # it is open to the agent


@dataclass(frozen=True)
class WorkflowVersion:
    number: int
    author: str
    at: datetime


async def access_workflow(db: Database, person: Person, workflow_id: str, level: Level = Level.VIEW) -> Agent:
    await access_item(db, person, workflow_id, level, ItemKind.WORKFLOW)
    return await db.get_one(Agent, workflow_id)


async def find_workflows(db: Database, reachable: Condition, words: str, limit: int) -> list[ListedWorkflow]:
    found = await db.exec(best_matches(WORKFLOWS.where(reachable), words).limit(limit))
    return [ListedWorkflow(each.id, each.item.name, shorten(each.description, 200)) for each in found]


async def workflow_choices(db: Database, person: Person, agent: Agent) -> list[WorkflowChoice]:
    """For an agent's pages. Those that it uses come first, also where only the agent may open them."""
    used = col(Item.id).in_([*filter(is_workflow, agent.tools), agent.workflow_id or ""])
    counting = await find_workflows(db, used & open_to_agent(agent.item), "", OFFERED)
    mine = [await find_workflows(db, open_to_person(person.id) & each, "", OFFERED) for each in (used, ~used)]
    every = dict.fromkeys([*counting, *mine[0], *mine[1]])
    return [WorkflowChoice(**vars(each), ticked=each.id in agent.tools, counts=each in counting) for each in every]


async def view_workflow(db: Database, workflow: Agent) -> WorkflowView:
    """The YAML is read by its number, so that the two match even while somebody saves."""
    item, number = workflow.item, await version_number(db, workflow.id)
    source = (await read_version(db, workflow.id, number)).instructions
    return WorkflowView(item.id, item.name, workflow.description, item.owner_id, item.project_id, source, number)


async def version_number(db: Database, workflow_id: str) -> int:
    return (await db.exec(select(func.count()).where(InstructionsVersion.agent_id == workflow_id))).one()


async def latest_summaries(db: Database, workflow_ids: Collection[str]) -> dict[str, VersionSummary]:
    theirs = select(func.max(InstructionsVersion.id)).where(col(InstructionsVersion.agent_id).in_(workflow_ids))
    newest = col(VersionSummary.id).in_(theirs.group_by(InstructionsVersion.agent_id).correlate(None))
    query = select(InstructionsVersion.agent_id, VersionSummary).join(VersionSummary).where(newest)
    return dict((await db.exec(query)).all())


async def latest_summary(db: Database, workflow_id: str) -> VersionSummary:
    return (await latest_summaries(db, [workflow_id]))[workflow_id]


async def list_versions(db: Database, workflow_id: str, limit: int) -> list[WorkflowVersion]:
    """Newest first."""
    number = func.row_number().over(order_by=col(InstructionsVersion.id))
    query = select(number, Person.name, InstructionsVersion.at).where(
        InstructionsVersion.agent_id == workflow_id, Person.id == InstructionsVersion.author_id
    )
    return [
        WorkflowVersion(*row) for row in await db.exec(query.order_by(col(InstructionsVersion.id).desc()).limit(limit))
    ]


async def read_version(db: Database, workflow_id: str, number: int) -> InstructionsVersion:
    query = select(InstructionsVersion).where(InstructionsVersion.agent_id == workflow_id)
    if not (version := (await db.exec(query.order_by(InstructionsVersion.id).offset(number - 1).limit(1))).first()):
        raise NotFound
    return version
