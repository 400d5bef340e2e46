"""A skill's versions: who saved each, and its text."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction
from backend.core.errors import NotFound
from backend.sharing.access import access_item
from backend.sharing.history import VersionView
from backend.sharing.tables import ItemKind, Level
from backend.skills.skills import SkillChange, SkillView, change_skill
from backend.skills.tables import SkillVersion


@dataclass(frozen=True)
class PastSkill:
    number: int
    markdown: str
    before: str  # the text of the version before it. Empty for the oldest


async def list_versions(db: Database, person: Person, skill_id: str, limit: int) -> list[VersionView]:
    """Return them newest first. Only editors see versions, which hold what was taken out before it was shared."""
    await access_item(db, person, skill_id, Level.EDIT, ItemKind.SKILL)
    columns = map(
        col, (SkillVersion.number, SkillVersion.at, SkillVersion.person, SkillVersion.agent, SkillVersion.name)
    )
    query = sa.select(*columns).where(col(SkillVersion.skill_id) == skill_id)
    return [VersionView(*row) for row in await db.run(query.order_by(col(SkillVersion.number).desc()).limit(limit))]


async def read_version(db: Database, person: Person, skill_id: str, number: int) -> PastSkill:
    await access_item(db, person, skill_id, Level.EDIT, ItemKind.SKILL)
    query = select(SkillVersion.number, SkillVersion.markdown).where(
        SkillVersion.skill_id == skill_id, col(SkillVersion.number).between(number - 1, number)
    )
    texts = dict((await db.exec(query)).all())
    if number not in texts:
        raise NotFound
    return PastSkill(number, texts[number], texts.get(number - 1, ""))


async def restore_version(db: Transaction, person: Person, skill_id: str, number: int, based_on: int) -> SkillView:
    """Save an earlier text as a new version, so that this too can be undone."""
    old = await read_version(db, person, skill_id, number)
    return await change_skill(db, person, skill_id, SkillChange(markdown=old.markdown, version=based_on))
