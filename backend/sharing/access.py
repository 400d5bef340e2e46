"""Who can open an item, as SQL conditions on `Item`, so that a list and a single check cannot disagree."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import col, select

from backend.accounts.projects import is_member, projects_of
from backend.accounts.tables import Membership, Person
from backend.core.database import Database, Transaction
from backend.core.errors import Forbidden, NotFound
from backend.core.ids import new_id
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level

Condition = sa.ColumnElement[bool]

NOT_TRASHED = col(Item.trashed_at).is_(None)
_PREFIXES = {
    ItemKind.AGENT: "agt",
    ItemKind.DOCUMENT: "doc",
    ItemKind.TABLE: "tbl",
    ItemKind.SKILL: "skl",
    ItemKind.WORKFLOW: "wfl",
    ItemKind.FILE: "fil",
}


@dataclass(frozen=True)
class Occasion:
    """The conversation in which an agent works, which opens to it what was made there."""

    person_id: str
    conversation_id: str
    agent_id: str


def _granted(level: Level, to: Condition) -> Condition:
    enough = sa.true() if level is Level.VIEW else col(Grant.level) == Level.EDIT
    return sa.exists().where(col(Grant.item_id) == col(Item.root_id), to, enough)


def open_to_person(person_id: str, level: Level = Level.VIEW) -> Condition:
    projects = sa.select(sa.literal("project:") + col(Membership.project_id)).where(
        col(Membership.person_id) == person_id
    )
    grantee = col(Grant.grantee)
    return (col(Item.owner_id) == person_id) | _granted(level, (grantee == f"user:{person_id}") | grantee.in_(projects))


def open_to_agent(agent: Item, level: Level = Level.VIEW) -> Condition:
    private = col(Item.project_id).is_(None)
    if agent.project_id:
        owner_is_member = sa.literal(agent.project_id).in_(projects_of(col(Item.owner_id)))
        # An agent whose owner has left the project would be their way back in.
        still_its_own = sa.literal(agent.project_id).in_(projects_of(agent.owner_id))
        in_reach = still_its_own & ((col(Item.project_id) == agent.project_id) | (private & owner_is_member))
    else:
        in_reach = private & (col(Item.owner_id) == agent.owner_id)
    grantee = col(Grant.grantee)
    return _granted(level, grantee == f"agent:{agent.id}") | (_granted(level, grantee == ALL_AGENTS) & in_reach)


def made_for(agent_id: str, person_id: str) -> Condition:
    return (col(Item.made_for_agent_id) == agent_id) & (col(Item.owner_id) == person_id)


def open_to_agent_at_work(agent: Item, occasion: Occasion, level: Level) -> Condition:
    made_here = col(Item.made_in_conversation_id) == occasion.conversation_id
    return open_to_agent(agent, level) | made_here | made_for(agent.id, occasion.person_id)


def visible_to(person: Person) -> Condition:
    return NOT_TRASHED & open_to_person(person.id)


async def find_item(db: Database, item_id: str, *conditions: Condition) -> Item | None:
    return (await db.exec(select(Item).where(Item.id == item_id, *conditions))).first()


async def access_item(
    db: Database, person: Person, item_id: str, level: Level = Level.VIEW, kind: ItemKind | None = None
) -> Item:
    item = await find_item(db, item_id, NOT_TRASHED, open_to_person(person.id))
    if not item or kind not in (None, item.kind):
        raise NotFound
    if level is Level.EDIT and not await may_edit(db, person, item):
        raise Forbidden("view_only")
    return item


async def open_item(db: Database, person: Person, item_id: str, kind: ItemKind) -> Item:
    """For a link that was followed: the refusal tells a closed item from one in the trash."""
    item = await find_item(db, item_id, open_to_person(person.id))
    if not item or item.kind is not kind:
        raise NotFound("item_closed")
    if item.trashed_at:
        raise NotFound("item_trashed")
    return item


async def may_edit(db: Database, person: Person, item: Item) -> bool:
    return item.owner_id == person.id or bool(await find_item(db, item.id, open_to_person(person.id, Level.EDIT)))


async def require_member(db: Database, person_id: str, project_id: str | None) -> None:
    if project_id and not await is_member(db, person_id, project_id):
        raise NotFound("project_not_found")


async def add_item(db: Transaction, kind: ItemKind, name: str, owner_id: str, project_id: str | None) -> Item:
    """A new item is open to its owner alone."""
    await require_member(db, owner_id, project_id)
    item_id = new_id(_PREFIXES[kind])
    item = Item(id=item_id, root_id=item_id, kind=kind, name=name, owner_id=owner_id, project_id=project_id or None)
    db.add(item)
    return item
