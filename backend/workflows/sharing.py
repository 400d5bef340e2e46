"""What a workflow's owner lends to other people's runs: seeing it, and opening items to the workflow."""

from dataclasses import dataclass, field

from pydantic import BaseModel, Field
from sqlmodel import col, delete, select

from backend.accounts.audit import audit
from backend.accounts.tables import Person
from backend.agents.tables import Agent, InstructionsVersion
from backend.connectors.mcp.tools import mcp_tools
from backend.core.database import Database, Transaction, reading
from backend.core.errors import Conflict, Forbidden, NotFound
from backend.core.terms import contains
from backend.sharing.access import access_item, visible_to
from backend.sharing.tables import Item, ItemKind, Level
from backend.workflows.merging import changed_lines
from backend.workflows.processes import run_in_process
from backend.workflows.tables import OpenedItem, VersionSummary
from backend.workflows.workflows import access_workflow, read_version, version_number

MAX_OPENED = 200
CANDIDATES = 8
_OPENABLE = (ItemKind.DOCUMENT, ItemKind.TABLE, ItemKind.FILE)


class Opening(BaseModel):
    level: Level | None = Field(description="Null closes it again.")


@dataclass(frozen=True)
class Lent:
    id: str
    kind: str  # an item's, or `tool`
    name: str
    level: Level | None = None  # of one that was opened


@dataclass(frozen=True)
class ReachView:
    """Only the owner is told the items, since their names may be private."""

    version: int = 0
    is_owner: bool = False
    changed_by: list[str] = field(default_factory=list[str])  # others who wrote the newest version
    named: list[Lent] = field(default_factory=list[Lent])
    unconfirmed: list[Lent] = field(default_factory=list[Lent])  # in steps that others wrote or changed
    opened: list[Lent] = field(default_factory=list[Lent])


async def access_own_workflow(db: Database, person: Person, workflow_id: str) -> Agent:
    if (workflow := await access_workflow(db, person, workflow_id)).item.owner_id != person.id:
        raise Forbidden("owners_only")
    return workflow


async def read_reach(db: Database, person: Person, workflow_id: str) -> ReachView:
    owner_id = (await access_workflow(db, person, workflow_id)).item.owner_id
    version = await read_version(db, workflow_id, number := await version_number(db, workflow_id))
    summary = await db.get_one(VersionSummary, version.id)
    authors = [
        await db.get(Person, each) or await db.get(Item, each) for each in summary.author_ids if each != owner_id
    ]
    changed_by = [each.name if each else "-" for each in authors]
    if person.id != owner_id:
        return ReachView(number, changed_by=changed_by)
    named = {name for names in summary.named_by(owner_id).values() for name in names}
    opened = select(Item, OpenedItem.level).join(OpenedItem, col(OpenedItem.item_id) == Item.id)
    opened = opened.where(OpenedItem.workflow_id == workflow_id, OpenedItem.owner_id == owner_id, visible_to(person))
    return ReachView(
        number,
        True,
        changed_by,
        await _described(db, person, named),
        await _described(db, person, summary.unconfirmed_by(owner_id)),
        [
            Lent(item.id, item.kind, item.name, Level(level))
            for item, level in await db.exec(opened.order_by(Item.name))
        ],
    )


async def read_changes(person: Person, workflow_id: str, number: int) -> str:
    """For the owner: the lines of a version that differ from the last that was wholly theirs, each after + or -."""
    async with reading() as db:
        await access_own_workflow(db, person, workflow_id)
        before, now = await _last_own_yaml(db, workflow_id, person.id), await read_version(db, workflow_id, number)
    return await run_in_process(person.id, changed_lines, before, now.instructions)


async def _last_own_yaml(db: Database, workflow_id: str, owner_id: str) -> str:
    query = select(VersionSummary.id, VersionSummary.author_ids).join(InstructionsVersion)
    query = query.where(InstructionsVersion.agent_id == workflow_id, InstructionsVersion.author_id == owner_id)
    for version_id, author_ids in (await db.exec(query.order_by(col(VersionSummary.id).desc()))).all():
        if author_ids == [owner_id]:
            return (await db.get_one(InstructionsVersion, version_id)).instructions
    return ""


async def _described(db: Database, owner: Person, names: set[str]) -> list[Lent]:
    items = await db.exec(select(Item).where(col(Item.id).in_(names), visible_to(owner)).order_by(Item.name))
    found = [Lent(each.id, each.kind, each.name) for each in items]
    return found + [Lent(each.name, "tool", each.label or "") for each in await mcp_tools(db, list(names), owner.id)]


async def find_openable(db: Database, person: Person, workflow_id: str, words: str) -> list[Lent]:
    await access_own_workflow(db, person, workflow_id)
    taken = select(OpenedItem.item_id).where(OpenedItem.workflow_id == workflow_id, OpenedItem.owner_id == person.id)
    query = select(Item).where(
        col(Item.kind).in_(_OPENABLE), visible_to(person), contains(Item.name, words), col(Item.id).not_in(taken)
    )
    return [Lent(each.id, each.kind, each.name) for each in await db.exec(query.order_by(Item.name).limit(CANDIDATES))]


async def open_to_workflow(
    db: Transaction, person: Person, workflow_id: str, item_id: str, level: Level | None
) -> None:
    """Let every step reach an item, whoever runs or edits the workflow. With None, no longer."""
    await db.get(Item, workflow_id, with_for_update=True)
    workflow = await access_own_workflow(db, person, workflow_id)
    its = col(OpenedItem.workflow_id) == workflow_id
    await db.exec(delete(OpenedItem).where(its, col(OpenedItem.item_id) == item_id))
    if level:
        if (await access_item(db, person, item_id, level)).kind not in _OPENABLE:
            raise NotFound
        if len((await db.exec(select(OpenedItem.item_id).where(its))).all()) >= MAX_OPENED:
            raise Conflict("workflow_too_many_opened", limit=MAX_OPENED)
        db.add(OpenedItem(workflow_id=workflow_id, item_id=item_id, owner_id=person.id, level=level))
    audit(db, person, f"shared_{level}" if level else "unshared", item_id, f"{workflow.item.name} ({workflow.id})")
