"""What sharing with an agent really does: it opens an item, or a key, to everyone who can put that agent to work."""

from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.accounts.projects import projects_of
from backend.accounts.tables import Membership, Person
from backend.core.database import Database
from backend.sharing.access import FOR_ALL_AGENTS, NOT_TRASHED, Condition, find_item
from backend.sharing.consent import NEEDS_CONSENT, OWNER_ONLY
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind

NAMES_SHOWN = 12


@dataclass(frozen=True)
class Reach:
    names: list[str] = field(default_factory=list[str])  # the first few
    people: int = 0


async def reach_through(db: Database, item: Item, grantee: str) -> Reach:
    return await count_reach(db, await users_through(db, item, grantee))


async def reach_of(db: Database, agent: Item) -> Reach:
    """Who can spend an agent's key or read its data, as soon as it has any."""
    return await count_reach(db, _users_and_callers_of(sa.select(col(Item.id)).where(col(Item.id) == agent.id)))


async def count_reach(db: Database, users: Condition) -> Reach:
    query = select(Person.name, func.count().over()).where(col(Person.active), users).order_by(Person.id)
    rows = (await db.exec(query.limit(NAMES_SHOWN))).all()
    return Reach([name for name, _ in rows], rows[0][1] if rows else 0)


async def users_through(db: Database, item: Item, grantee: str) -> Condition:
    """A condition on `Person`: they can use the agents that this grantee stands for, directly or as experts."""
    if item.kind is not ItemKind.AGENT:
        return _users_and_callers_of(agents_meant(item, grantee))
    # An entry that is yet to be added is shown in full, since the owner agrees to it by adding it.
    listed = select(Grant.grantee).filter_by(item_id=item.id, grantee=grantee).where(FOR_ALL_AGENTS)
    if (await db.exec(listed)).first() and await find_item(db, item.id, OWNER_ONLY):
        return col(Person.id) == item.owner_id
    return users_of(agents_meant(item, grantee))  # they would call it as an expert, and an expert calls no other


def agents_meant(item: Item, grantee: str) -> sa.Select[str]:
    """Select the ids of the agents that this grantee of an item stands for."""
    agents = sa.select(col(Item.id)).where(col(Item.kind) == ItemKind.AGENT, NOT_TRASHED)
    if grantee != ALL_AGENTS:
        return agents.where(col(Item.id) == grantee.removeprefix("agent:"))
    owner_is_member = col(Item.project_id).in_(projects_of(col(Item.owner_id)))
    if item.project_id:
        return agents.where(col(Item.project_id) == item.project_id, owner_is_member)
    owners_own = col(Item.project_id).is_(None) & (col(Item.owner_id) == item.owner_id) & ~col(Item.inherited)
    return agents.where(owners_own | (col(Item.project_id).in_(projects_of(item.owner_id)) & owner_is_member))


def _users_and_callers_of(agents: sa.Select[str]) -> Condition:
    agents = agents.correlate(None)
    counts = ~col(Grant.from_all_agents) | ~NEEDS_CONSENT
    theirs = select(Grant.grantee).join(Item).where(col(Grant.item_id).in_(agents), counts).correlate(None)
    open_to_all = ~NEEDS_CONSENT & col(Item.id).in_(
        select(Grant.item_id).where(col(Grant.item_id).in_(agents), Grant.grantee == ALL_AGENTS)
    )
    projects = select(Item.project_id).where(open_to_all).correlate(None)
    owners = select(Item.owner_id).where(open_to_all, col(Item.project_id).is_(None)).correlate(None)
    callers = (
        (sa.literal("agent:") + col(Item.id)).in_(theirs)
        | col(Item.project_id).in_(projects)
        | col(Item.project_id).in_(select(Membership.project_id).where(col(Membership.person_id).in_(owners)))
        | (col(Item.project_id).is_(None) & col(Item.owner_id).in_(owners) & ~col(Item.inherited))
    )
    everyone = sa.select(col(Item.id)).where(
        col(Item.kind) == ItemKind.AGENT, NOT_TRASHED, col(Item.id).in_(agents) | callers
    )
    return users_of(everyone)


def users_of(agent_ids: sa.Select[str]) -> Condition:
    """A condition on `Person`: they can start a conversation with one of these agents."""
    agents = sa.select(agent_ids.correlate(None).cte("agents").c.id)
    grantees = select(Grant.grantee).where(col(Grant.item_id).in_(agents))
    members = select(Membership.person_id).where((sa.literal("project:") + col(Membership.project_id)).in_(grantees))
    return (
        col(Person.id).in_(select(Item.owner_id).where(col(Item.id).in_(agents)))
        | (sa.literal("user:") + col(Person.id)).in_(grantees)
        | col(Person.id).in_(members)
    )
