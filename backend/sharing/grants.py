"""An item's 「權限」 list."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from sqlmodel import col, delete, select

from backend.accounts.audit import audit
from backend.accounts.tables import Person, Project
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, Forbidden
from backend.core.strings import cleaned
from backend.sharing.access import access_item
from backend.sharing.bell import ring
from backend.sharing.consent import set_serves_others
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level

MAX_GRANTS = 1000


class GrantEntry(BaseModel):
    to: Annotated[str, StringConstraints(pattern=rf"^({ALL_AGENTS}|(user|project|agent):.+)$"), cleaned]
    level: Level


class GrantList(BaseModel):
    grants: list[GrantEntry] = Field(max_length=MAX_GRANTS)


async def read_grants(db: Database, person: Person, item_id: str) -> GrantList:
    item = await access_item(db, person, item_id)
    grants = await db.exec(select(Grant).where(Grant.item_id == item.root_id).order_by(Grant.grantee))
    return GrantList(grants=[GrantEntry(to=grant.grantee, level=grant.level) for grant in grants])


async def set_grants(db: Transaction, person: Person, item_id: str, wanted: GrantList) -> GrantList:
    """Save a whole list. An agent's owner who saves it with 「所有 AI Agent」 in it agrees to that entry."""
    item = await _save_grants(db, person, item_id, wanted)
    if any(entry.to == ALL_AGENTS for entry in wanted.grants):
        _agree_to_all_agents(db, person, item)
    return GrantList(grants=list({entry.to: entry for entry in wanted.grants}.values()))


def _agree_to_all_agents(db: Transaction, person: Person, item: Item) -> None:
    if item.kind is ItemKind.AGENT and not item.project_id and item.owner_id == person.id:
        set_serves_others(db, person, item, allowed=True)


async def _save_grants(db: Transaction, person: Person, item_id: str, wanted: GrantList) -> Item:
    item = await access_item(db, person, item_id, Level.EDIT)
    await db.refresh(item, with_for_update=True)
    if item.root_id != item.id:
        raise Conflict("follows_parent")
    if item.sealed and wanted.grants:
        raise Conflict("agent_sealed")
    levels = {entry.to: entry.level for entry in wanted.grants}
    for grantee in levels:
        if await grantee_name(db, grantee) is None:
            raise BadInput("unknown_grantee", grantee=grantee)
    before = dict((await db.exec(select(Grant.grantee, Grant.level).where(Grant.item_id == item.id))).all())
    await ring(db, person, item, levels.keys() - before.keys())
    for to in sorted(each for each in before.keys() | levels.keys() if before.get(each) != levels.get(each)):
        audit(
            db,
            person,
            f"shared_{levels[to]}" if to in levels else "unshared",
            f"{item.name} ({item.id})",
            f"{await grantee_name(db, to) or ''} ({to})".strip(),
        )
    await replace_grants(db, item, levels)
    return item


async def replace_grants(db: Transaction, item: Item, levels: dict[str, Level]) -> None:
    before = dict((await db.exec(select(Grant.grantee, Grant.from_all_agents).filter_by(item_id=item.id))).all())
    await db.exec(delete(Grant).where(col(Grant.item_id) == item.id))
    if (ALL_AGENTS in levels) != (ALL_AGENTS in before):  # an editor who adds the entry must not find it agreed to
        item.serves_others = False
    db.add_all(
        Grant(item_id=item.id, grantee=grantee, level=level, from_all_agents=before.get(grantee, False))
        for grantee, level in levels.items()
    )


async def move_item(db: Transaction, item: Item, project_id: str | None) -> None:
    """The old project's members lose what they had as members, and the new one's may view it, as a new agent."""
    levels = {grant.grantee: grant.level for grant in await db.exec(select(Grant).where(Grant.item_id == item.id))}
    levels.pop(f"project:{item.project_id}", None)
    if project_id and not item.sealed:
        levels.setdefault(f"project:{project_id}", Level.VIEW)
    if item.project_id:  # an agent had these as one of that project's
        await db.exec(delete(Grant).filter_by(grantee=f"agent:{item.id}", from_all_agents=True))
    item.project_id, item.serves_others = project_id, False
    await replace_grants(db, item, levels)


async def grantee_name(db: Database, grantee: str) -> str | None:
    kind, _, its_id = grantee.partition(":")
    match kind:
        case "user":
            query = select(Person.name).where(Person.id == its_id)
        case "project":
            query = select(Project.name).where(Project.id == its_id)
        case "agent":
            query = select(Item.name).where(Item.id == its_id, Item.kind == ItemKind.AGENT)
        case _:
            return ""
    return (await db.exec(query)).first()


async def change_grant(db: Transaction, person: Person, item_id: str, to: str, level: Level | None) -> None:
    """Change one entry, or with None remove it, whatever others have done to the rest meanwhile.

    An agent's owner agrees to 「所有 AI Agent」 by adding it, and not by any other change.
    """
    await db.get(Item, item_id, with_for_update=True)
    before = (await read_grants(db, person, item_id)).grants
    others = [entry for entry in before if entry.to != to]
    changed = [GrantEntry(to=to, level=level)] if level else []
    item = await _save_grants(db, person, item_id, GrantList(grants=others + changed))
    if to == ALL_AGENTS and changed and others == before:
        _agree_to_all_agents(db, person, item)


async def accept_item(db: Transaction, person: Person, item_id: str) -> None:
    """Let an agent or a workflow that was handed over work like any other of its new owner's."""
    item = await access_item(db, person, item_id)
    if item.owner_id != person.id:
        raise Forbidden("owners_only")
    if item.inherited:
        item.inherited = False
        audit(db, person, "item_accepted", f"{item.name} ({item.id})")
