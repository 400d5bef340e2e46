"""Who can open an item, as SQL conditions on `Item`, so that a list and a single check cannot disagree."""

from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from backend.accounts.projects import is_member, projects_of
from backend.accounts.tables import Membership, Person
from backend.core.database import Database, Transaction
from backend.core.errors import Forbidden, NotFound
from backend.core.ids import new_id
from backend.core.rows import Rows
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level

Condition = sa.ColumnElement[bool]
Id = str | sa.ColumnElement[str]  # or a parameter that will be given one

NOT_TRASHED = col(Item.trashed_at).is_(None)
# The entry is 「所有 AI Agent」, or one of those that a handover made of it.
FOR_ALL_AGENTS = (col(Grant.grantee) == ALL_AGENTS) | col(Grant.from_all_agents)
_agent = aliased(Item)
_PREFIXES = {
    ItemKind.AGENT: "agt",
    ItemKind.DOCUMENT: "doc",
    ItemKind.TABLE: "tbl",
    ItemKind.SKILL: "skl",
    ItemKind.WORKFLOW: "wfl",
    ItemKind.FILE: "fil",
}


def _granted(level: Level, to: Condition) -> Condition:
    enough = sa.true() if level is Level.VIEW else col(Grant.level) == Level.EDIT
    return sa.exists().where(col(Grant.item_id) == col(Item.root_id), to, enough)


def _named(kind: str, its_id: Any) -> Any:
    return sa.literal(f"{kind}:") + its_id


def open_to_person(person_id: Id, level: Level = Level.VIEW) -> Condition:
    projects = sa.select(_named("project", col(Membership.project_id))).where(col(Membership.person_id) == person_id)
    grantee = col(Grant.grantee)
    return (col(Item.owner_id) == person_id) | _granted(
        level, (grantee == _named("user", person_id)) | grantee.in_(projects)
    )


def open_to_agent(agent: Item, level: Level = Level.VIEW) -> Condition:
    return open_to_agent_of(agent.id, agent.owner_id, agent.project_id, level)


def open_to_agent_of(agent_id: Id, owner_id: Id, project_id: Id | None, level: Level) -> Condition:
    private, named = col(Item.project_id).is_(None), col(Grant.grantee) == _named("agent", agent_id)
    if project_id is None:
        # An heir did not mean their own 「所有 AI Agent」 entries for an agent that was handed to them.
        inherited = sa.exists().where(col(_agent.id) == agent_id, col(_agent.inherited))
        in_reach = private & (col(Item.owner_id) == owner_id) & ~inherited
    else:
        project = sa.type_coerce(project_id, sa.String)
        owner_is_member = project.in_(projects_of(col(Item.owner_id)))
        # An agent whose owner has left the project would be their way back in.
        still_its_own = project.in_(projects_of(owner_id))
        in_reach = still_its_own & ((col(Item.project_id) == project) | (private & owner_is_member))
        named &= ~col(Grant.from_all_agents) | still_its_own
    return _granted(level, named) | (_granted(level, col(Grant.grantee) == ALL_AGENTS) & in_reach)


def granted_to_agent(agent_id: Id, level: Level) -> Condition:
    """Whether somebody chose to put this very agent on the list."""
    return _granted(level, (col(Grant.grantee) == _named("agent", agent_id)) & ~col(Grant.from_all_agents))


def made_for(agent_id: Id, person_id: Id) -> Condition:
    return (col(Item.made_for_agent_id) == agent_id) & (col(Item.owner_id) == person_id)


def text_parameter(name: str) -> sa.BindParameter[str]:
    return sa.bindparam(name, type_=sa.String)


@cache
def _item_open_to_person(level: Level) -> Rows:
    return Rows(
        select(Item.id).where(Item.id == text_parameter("id"), open_to_person(text_parameter("person"), level)), Item
    )


async def item_for(db: Database, person_id: str, item_id: str, level: Level = Level.VIEW) -> Item | None:
    """Also one that is in the trash."""
    return next(iter(await db.question(_item_open_to_person(level), list, id=item_id, person=person_id)), None)


def visible_to(person: Person) -> Condition:
    return NOT_TRASHED & open_to_person(person.id)


async def find_item(db: Database, item_id: str, *conditions: Condition) -> Item | None:
    return (await db.exec(select(Item).where(Item.id == item_id, *conditions))).first()


async def access_item(
    db: Database, person: Person, item_id: str, level: Level = Level.VIEW, kind: ItemKind | None = None
) -> Item:
    item = await item_for(db, person.id, item_id)
    if not item or item.trashed_at or kind not in (None, item.kind):
        raise NotFound
    if level is Level.EDIT and not await may_edit(db, person, item):
        raise Forbidden("view_only")
    return item


async def open_item(db: Database, person: Person, item_id: str, kind: ItemKind) -> Item:
    """For a link that was followed: the refusal tells a closed item from one in the trash."""
    item = await item_for(db, person.id, item_id)
    if not item or item.kind is not kind:
        raise NotFound("item_closed")
    if item.trashed_at:
        raise NotFound("item_trashed")
    return item


async def may_edit(db: Database, person: Person, item: Item) -> bool:
    return item.owner_id == person.id or bool(await item_for(db, person.id, item.id, Level.EDIT))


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
