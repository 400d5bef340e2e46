"""Using a skill, and the tools that list, read, create and change them."""

from pydantic import Field

from backend.accounts.tables import Person
from backend.conversations.addresses import note_from_item
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction, reading
from backend.core.errors import Conflict
from backend.core.strings import Words
from backend.formats.skill_folders import read_heading
from backend.llm.rounds import Json
from backend.loop.tools import Approved, Arguments, Tool, ToolError
from backend.sharing.tables import ItemKind, Level
from backend.skills.skills import (
    ListedSkill,
    NewSkill,
    SkillChange,
    SkillText,
    add_skill,
    find_skills,
    rewrite_skill,
    skills_that_count,
    view_skill,
)
from backend.skills.tables import Skill

LISTED = 50
FORM = "All of SKILL.md: the lines `---`, `name: like-this`, `description: when to use it` and `---`, then the steps."


class UseSkill(Arguments):
    """Load one of your skills, and then follow it. Do this first when its description fits the work."""

    name: str
    file: str | None = Field(None, description="To read one of the skill's other files, which loading it lists.")


async def loaded(db: Database, listed: ListedSkill) -> Json:
    skill = await db.get_one(Skill, listed.id)
    files = {"files": sorted(skill.files), "next": "Read a file with use_skill. Scripts cannot be run as they are."}
    return {"name": listed.name, "instructions": read_heading(skill.markdown).body} | (files if skill.files else {})


async def _use(db: Transaction, place: Workplace, wanted: UseSkill) -> Json:
    skills = await skills_that_count(db, place.agent.item, place.agent.skills)
    if not (skill := next((each for each in skills if each.name == wanted.name.strip(" /").lower()), None)):
        raise ToolError(f"You have no such skill. Yours are: {', '.join(each.name for each in skills)}.")
    if not wanted.file:
        result = await loaded(db, skill)
    elif (text := (await db.get_one(Skill, skill.id)).files.get(wanted.file.removeprefix("./"))) is not None:
        result = {"name": skill.name, "file": wanted.file, "content": text}
    else:
        raise ToolError("This skill has no such text file. Load the skill to see its files.")
    await note_from_item(db, place.conversation.id, skill.id, result)
    return result


class ListSkills(Arguments):
    """List the skills that are shared with you."""

    query: Words = Field("", description="Part of a name or a description.")


async def _list(db: Transaction, place: Workplace, search: ListSkills) -> Json:
    found = await find_skills(db, place.reachable(), search.query, LISTED + 1)
    return {"skills": [vars(each) for each in found[:LISTED]]} | (
        {"next": "There are more: give a query."} if found[LISTED:] else {}
    )


class ReadSkill(Arguments):
    """Read the SKILL.md of a skill that is shared with you, for example to improve it."""

    id: str


async def _read(db: Transaction, place: Workplace, wanted: ReadSkill) -> Json:
    skill = await view_skill(db, await place.require(db, ItemKind.SKILL, wanted.id))
    await note_from_item(db, place.conversation.id, skill.id, skill.markdown)
    return vars(skill)


class CreateSkill(Arguments):
    """Write down a procedure as a skill of the person's. No agent uses it until they tick it."""

    markdown: SkillText = Field(description=FORM)


async def _create(db: Transaction, place: Workplace, new: CreateSkill) -> Json:
    person = await db.get_one(Person, place.person.id)
    fields = NewSkill(markdown=new.markdown, project_id=person.current_project_id)
    item = await add_skill(db, person, fields, author=place.author)
    place.mark_as_made_here(item)
    return {"id": item.id, "name": item.name, "path": item.path}


class ChangeSkill(Arguments):
    """Rewrite a skill that you have read. The person is asked to approve it first."""

    id: str
    version: int = Field(description="The version that you read.")
    markdown: SkillText = Field(description=FORM)


async def _freeze(place: Workplace, change: ChangeSkill) -> Json:
    read_heading(change.markdown)
    async with reading() as db:
        skill = await view_skill(db, await place.require(db, ItemKind.SKILL, change.id, Level.EDIT))
    if skill.version != change.version:
        raise Conflict("skill_changed")
    return {"skill": skill.name, "changes": [{"field": "markdown", "was": skill.markdown, "now": change.markdown}]}


async def _change(db: Transaction, place: Workplace, approved: Approved[ChangeSkill]) -> Json:
    change = approved.arguments
    item = await place.require(db, ItemKind.SKILL, change.id, Level.EDIT)
    await rewrite_skill(db, item, place.author, SkillChange(markdown=change.markdown, version=change.version))
    return {"id": item.id, "name": item.name, "path": item.path}


USE_SKILL = Tool(name="use_skill", arguments=UseSkill, run=_use)
SKILL_TOOLS: list[Tool[Workplace]] = [
    Tool(name="list_skills", arguments=ListSkills, run=_list),
    Tool(name="read_skill", arguments=ReadSkill, run=_read),
    Tool(name="create_skill", arguments=CreateSkill, run=_create),
    Tool(name="change_skill", arguments=ChangeSkill, freeze=_freeze, run=_change),
]
