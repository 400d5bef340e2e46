"""Finding agents by name and description."""

import sqlalchemy as sa
from sqlalchemy.orm import contains_eager
from sqlmodel import col, delete, func, select
from sqlmodel.sql.expression import SelectOfScalar

from backend.agents.tables import Agent, AgentTerm
from backend.core.columns import table_of
from backend.core.database import Transaction
from backend.core.terms import contains, terms_of
from backend.sharing.access import NOT_TRASHED
from backend.sharing.tables import Item, ItemKind

NAME_WEIGHT = 3
MAX_QUERY_TERMS = 50

WITH_ITEMS = select(Agent).join(Item).options(contains_eager(Agent.item)).where(NOT_TRASHED)  # pyright: ignore[reportArgumentType]
AGENTS = WITH_ITEMS.where(Item.kind == ItemKind.AGENT)


def best_matches(agents: SelectOfScalar[Agent], words: str) -> SelectOfScalar[Agent]:
    """Those that match, best first. With no words, all of them, oldest first."""
    if not (terms := sorted(terms_of(words))[:MAX_QUERY_TERMS]):
        return agents.order_by(Agent.id)
    scores = (
        select(AgentTerm.agent_id, func.sum(AgentTerm.weight).label("score"))
        .where(col(AgentTerm.term).in_(terms))
        .group_by(col(AgentTerm.agent_id))
        .subquery()
    )
    # Part of a name, as it is being typed, is not yet one of its terms.
    matching = scores.c.score.is_not(None) | contains(Item.name, words)
    scored = agents.outerjoin(scores, scores.c.agent_id == Agent.id).where(matching)
    return scored.order_by(scores.c.score.desc().nulls_last(), Agent.id)


async def index_agent(db: Transaction, agent: Agent) -> None:
    weights = dict.fromkeys(terms_of(agent.description), 1) | dict.fromkeys(terms_of(agent.item.name), NAME_WEIGHT)
    await db.exec(delete(AgentTerm).where(col(AgentTerm.agent_id) == agent.id))
    if rows := [{"term": term, "agent_id": agent.id, "weight": weight} for term, weight in weights.items()]:
        await db.run(sa.insert(table_of(AgentTerm)), rows)
