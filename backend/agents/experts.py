"""An expert of an agent is another agent that is open to it, and that may work for the conversation's person."""

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from backend.agents.search import AGENTS, best_matches
from backend.agents.tables import Agent
from backend.core.database import Database
from backend.sharing.access import open_to_agent
from backend.sharing.consent import may_serve


def _experts_of(agent: Agent, person_id: str) -> SelectOfScalar[Agent]:
    return AGENTS.where(Agent.id != agent.id, open_to_agent(agent.item), may_serve(agent.id, person_id))


async def find_expert(db: Database, agent: Agent, expert_id: str, *, person_id: str) -> Agent | None:
    return (await db.exec(_experts_of(agent, person_id).where(Agent.id == expert_id))).first()


async def search_experts(db: Database, agent: Agent, words: str, limit: int, *, person_id: str) -> list[Agent]:
    """Best match first. Others fill the list, since a description may be in another language than the words."""
    found = list(await db.exec(best_matches(_experts_of(agent, person_id), words).limit(limit)))
    if words and len(found) < limit:
        others = _experts_of(agent, person_id).where(col(Agent.id).not_in([each.id for each in found]))
        found += await db.exec(others.order_by(Agent.id).limit(limit - len(found)))
    return found
