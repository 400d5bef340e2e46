"""Making, reading and changing skills, and which of them count for an agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import Conflict, TooLarge
from backend.core.strings import Text, cleaned
from backend.core.terms import contains
from backend.formats.apart import apart, scratch
from backend.formats.skill_folders import read_folder, read_heading
from backend.formats.source import Source
from backend.sharing.access import NOT_TRASHED, Condition, access_item, add_item, open_item, open_to_agent
from backend.sharing.tables import Author, Item, ItemKind, Level
from backend.skills.tables import Skill, SkillVersion

MAX_CHARACTERS = 100_000

SkillText = Annotated[
    str, StringConstraints(max_length=MAX_CHARACTERS), cleaned, AfterValidator(lambda text: text.replace("\r\n", "\n"))
]


class NewSkill(BaseModel):
    markdown: SkillText
    project_id: Text | None = None


class SkillChange(BaseModel):
    markdown: SkillText
    version: int = Field(description="The one that the edit is based on.")


@dataclass(frozen=True)
class ListedSkill:
    id: str
    name: str
    description: str


@dataclass(frozen=True)
class SkillView(ListedSkill):
    markdown: str
    version: int
    files: list[str]


@dataclass(frozen=True)
class ImportedSkill(SkillView):
    left_out: list[str]


async def view_skill(db: Database, item: Item) -> SkillView:
    skill = await db.get_one(Skill, item.id)
    return SkillView(item.id, item.name, skill.description, skill.markdown, skill.version, sorted(skill.files))


async def read_skill(db: Database, person: Person, skill_id: str) -> SkillView:
    return await view_skill(db, await open_item(db, person, skill_id, ItemKind.SKILL))


async def add_skill(
    db: Transaction, person: Person, fields: NewSkill, files: dict[str, str] | None = None, author: Author | None = None
) -> Item:
    heading = read_heading(fields.markdown)
    item = await add_item(db, ItemKind.SKILL, heading.name, person.id, fields.project_id)
    db.add(skill := Skill(id=item.id, description=heading.description, markdown=fields.markdown, files=files or {}))
    _add_version(db, item, skill, author or Author(person.name))
    return item


def _add_version(db: Transaction, item: Item, skill: Skill, author: Author) -> None:
    db.add(
        SkillVersion(skill_id=item.id, number=skill.version, name=item.name, markdown=skill.markdown, **vars(author))
    )


async def import_skill(person: Person, source: Source, project_id: str | None) -> ImportedSkill:
    async with scratch() as place:
        folder = await apart(read_folder, source, place)
    if len(folder.markdown) > MAX_CHARACTERS:
        raise TooLarge("skill_too_long", limit=MAX_CHARACTERS)
    async with transaction() as db:
        item = await add_skill(db, person, NewSkill(markdown=folder.markdown, project_id=project_id), folder.files)
        return ImportedSkill(**vars(await view_skill(db, item)), left_out=folder.left_out)


async def rewrite_skill(db: Transaction, item: Item, author: Author, change: SkillChange) -> None:
    skill, heading = await db.get_one(Skill, item.id, with_for_update=True), read_heading(change.markdown)
    if skill.version != change.version:
        raise Conflict("skill_changed")
    if change.markdown == skill.markdown:
        return
    item.name, skill.description = heading.name, heading.description
    skill.markdown, skill.version = change.markdown, skill.version + 1
    _add_version(db, item, skill, author)


async def change_skill(db: Transaction, person: Person, skill_id: str, change: SkillChange) -> SkillView:
    item = await access_item(db, person, skill_id, Level.EDIT, ItemKind.SKILL)
    await rewrite_skill(db, item, Author(person.name), change)
    return await view_skill(db, item)


async def find_skills(db: Database, reachable: Condition, words: str, limit: int) -> list[ListedSkill]:
    matching = contains(Item.name, words) | contains(Skill.description, words)
    query = select(Item.id, Item.name, Skill.description).join(Skill).where(reachable, matching)
    return [ListedSkill(*row) for row in await db.exec(query.order_by(Item.name, Item.id).limit(limit))]


async def skills_that_count(db: Database, agent: Item, ticked: Sequence[str] | None) -> list[ListedSkill]:
    """Those that are open to the agent and not in the trash."""
    if not ticked:
        return []
    return await find_skills(db, col(Item.id).in_(ticked) & NOT_TRASHED & open_to_agent(agent), "", len(ticked))


def named_in(message: str, skills: Sequence[ListedSkill]) -> list[ListedSkill]:
    """After a 「/」. Chinese has no spaces around it, so the longest name that fits is taken."""
    names = "|".join(re.escape(each.name) for each in sorted(skills, key=lambda each: -len(each.name)))
    found = set(re.findall(rf"(?<![a-z0-9/:])/({names})(?![a-z0-9_-])", message.lower()))
    return [each for each in skills if each.name in found]
