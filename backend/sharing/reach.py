"""What sharing with an agent really does: it opens an item, or a key, to everyone who can put that agent to work."""

from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.accounts.projects import projects_of
from backend.accounts.tables import Membership, Person
from backend.core.database import Database
from backend.sharing.access import NOT_TRASHED, Condition
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind

NAMES_SHOWN = 12


@dataclass(frozen=True)
class Reach:
    names: list[str] = field(default_factory=list[str])  # the first few
    people: int = 0


async def reach_through(db: Database, item: Item, grantee: str) -> Reach:
    """Who can use the agents that this grantee of an item stands for, directly or as another agent's expert."""
    workers = select(Item).where(Item.kind == ItemKind.AGENT, NOT_TRASHED, _agents_named(item, grantee))
    if item.kind is ItemKind.AGENT:  # they would call it as an expert, and an expert calls no other
        return await _users_of(db, workers.with_only_columns(col(Item.id)))
    return await _reach_of(db, workers.with_only_columns(col(Item.id)))


async def reach_of(db: Database, agent: Item) -> Reach:
    return await _reach_of(db, sa.select(col(Item.id)).where(col(Item.id) == agent.id))


async def _reach_of(db: Database, agents: sa.Select[str]) -> Reach:
    agents = agents.correlate(None)
    theirs = select(Grant.grantee).where(col(Grant.item_id).in_(agents))
    open_to_all = col(Item.id).in_(
        select(Grant.item_id).where(col(Grant.item_id).in_(agents), Grant.grantee == ALL_AGENTS)
    )
    projects = select(Item.project_id).where(open_to_all).correlate(None)
    owners = select(Item.owner_id).where(open_to_all, col(Item.project_id).is_(None)).correlate(None)
    callers = (
        (sa.literal("agent:") + col(Item.id)).in_(theirs)
        | col(Item.project_id).in_(projects)
        | col(Item.project_id).in_(select(Membership.project_id).where(col(Membership.person_id).in_(owners)))
        | (col(Item.project_id).is_(None) & col(Item.owner_id).in_(owners))
    )
    everyone = sa.select(col(Item.id)).where(
        col(Item.kind) == ItemKind.AGENT, NOT_TRASHED, col(Item.id).in_(agents) | callers
    )
    return await _users_of(db, everyone)


def _agents_named(item: Item, grantee: str) -> Condition:
    if grantee != ALL_AGENTS:
        return col(Item.id) == grantee.removeprefix("agent:")
    if item.project_id:
        return col(Item.project_id) == item.project_id
    owners_own = col(Item.project_id).is_(None) & (col(Item.owner_id) == item.owner_id)
    return owners_own | col(Item.project_id).in_(projects_of(item.owner_id))


async def _users_of(db: Database, agent_ids: sa.Select[str]) -> Reach:
    agents = sa.select(agent_ids.correlate(None).cte("agents").c.id)
    grantees = select(Grant.grantee).where(col(Grant.item_id).in_(agents))
    members = select(Membership.person_id).where((sa.literal("project:") + col(Membership.project_id)).in_(grantees))
    can_use = (
        col(Person.id).in_(select(Item.owner_id).where(col(Item.id).in_(agents)))
        | (sa.literal("user:") + col(Person.id)).in_(grantees)
        | col(Person.id).in_(members)
    )
    query = select(Person.name, func.count().over()).where(col(Person.active), can_use).order_by(Person.id)
    rows = (await db.exec(query.limit(NAMES_SHOWN))).all()
    return Reach([name for name, _ in rows], rows[0][1] if rows else 0)
