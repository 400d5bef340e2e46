"""Agents as the composer and the picker card need them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sqlmodel import col

from backend.accounts.tables import Person
from backend.agents.agents import may_use, usable_by
from backend.agents.search import best_matches
from backend.agents.tables import Agent
from backend.core.database import Database
from backend.core.strings import shorten
from backend.llm.models import model_names
from backend.skills.skills import ListedSkill, skills_that_count


@dataclass(frozen=True)
class AgentChoice:
    id: str = ""
    name: str = ""
    description: str = ""
    models: list[str] = field(default_factory=list[str])
    default_model: str = ""
    pickable: bool = False  # on this person's picker card
    by_workflow: bool = False
    skills: list[ListedSkill] = field(default_factory=list[ListedSkill])  # for 「/」


async def pickable_agents(db: Database, person: Person, words: str, limit: int) -> list[AgentChoice]:
    query = best_matches(usable_by(person).where(col(Agent.allow_chat)), words)
    agents, models = (await db.exec(query.limit(limit))).all(), await model_names(db)
    return [_choice(agent, models, pickable=True) for agent in agents]


async def agent_choice(db: Database, person: Person, agent_id: str) -> AgentChoice:
    """Call it for a conversation's agent, whose name the person may see, or look only at one that is pickable."""
    if not (agent := await db.get(Agent, agent_id)):
        return AgentChoice()
    usable = await may_use(db, person, agent)
    choice = _choice(agent, await model_names(db), pickable=agent.allow_chat and usable)
    return replace(choice, skills=await skills_that_count(db, agent.item, agent.skills)) if usable else choice


def _choice(agent: Agent, models: Mapping[str, str], *, pickable: bool) -> AgentChoice:
    offered = [models[each] for each in agent.allowed_model_ids if each in models]
    description = shorten(agent.description, 200) if pickable else ""
    return AgentChoice(
        agent.id,
        agent.item.name,
        description,
        offered,
        models[agent.default_model_id],
        pickable,
        bool(agent.workflow_id),
    )
