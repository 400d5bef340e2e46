"""Ticking an agent's skills, and saving any list of ticks."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.core.database import Database, Transaction
from backend.sharing.access import may_edit, visible_to
from backend.sharing.grants import change_grant
from backend.sharing.tables import Item, Level
from backend.skills.skills import ListedSkill, find_skills, skills_that_count

OFFERED = 500


@dataclass(frozen=True)
class SkillChoice(ListedSkill):
    ticked: bool
    counts: bool


async def skill_choices(db: Database, person: Person, agent: Agent) -> list[SkillChoice]:
    """Those that count come first, also where only the agent may open them."""
    ticked = agent.skills or []
    counting = await skills_that_count(db, agent.item, ticked)
    idle = await find_skills(db, visible_to(person) & col(Item.id).in_(ticked), "", OFFERED)
    every = dict.fromkeys([*counting, *idle, *await find_skills(db, visible_to(person), "", OFFERED)])
    return [SkillChoice(**vars(each), ticked=each.id in ticked, counts=each in counting) for each in every]


async def open_to(db: Transaction, person: Person, agent: Agent, skill_ids: Sequence[str]) -> None:
    """Give the agent 「檢視」 on those that it cannot open yet, where the person may share them."""
    counting = {each.id for each in await skills_that_count(db, agent.item, skill_ids)}
    for skill_id in set(skill_ids) - counting:
        if await may_edit(db, person, await db.get_one(Item, skill_id)):
            await change_grant(db, person, skill_id, f"agent:{agent.id}", Level.VIEW)


def merge_ticks(stored: Sequence[str], was: Sequence[str], now: Sequence[str]) -> list[str]:
    """Apply one person's changes to a list that a colleague may have changed since it was shown to them as `was`."""
    unticked = set(was) - set(now)
    return list(
        dict.fromkeys([*(each for each in stored if each not in unticked), *(each for each in now if each not in was)])
    )
