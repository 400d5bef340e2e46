"""Skills."""

from fastapi import APIRouter

from backend.api.dependencies import Caller, Limit, Reading, Writing
from backend.api.files import InProject, Uploaded, form_of
from backend.core.paging import Page
from backend.core.strings import Words
from backend.sharing.access import visible_to
from backend.sharing.history import Restoring, VersionNumber, VersionView
from backend.sharing.tables import ItemKind
from backend.sharing.trash import trash_item
from backend.skills import skills, versions
from backend.skills.skills import ImportedSkill, ListedSkill, NewSkill, SkillChange, SkillView
from backend.skills.versions import PastSkill

router = APIRouter(tags=["skills"])


@router.post("/skills", status_code=201)
async def create_skill(person: Caller, fields: NewSkill, db: Writing) -> SkillView:
    return await skills.view_skill(db, await skills.add_skill(db, person, fields))


@router.post("/skills/import", status_code=201, openapi_extra=form_of(InProject))
async def import_skill(person: Caller, upload: Uploaded) -> ImportedSkill:
    return await skills.import_skill(person, upload.source, upload.fields(InProject).project_id)


@router.get("/skills")
async def find_skills(person: Caller, db: Reading, query: Words = "", limit: Limit = 100) -> Page[ListedSkill]:
    return Page(await skills.find_skills(db, visible_to(person), query, limit), None)


@router.get("/skills/{skill_id}")
async def read_skill(person: Caller, skill_id: str, db: Reading) -> SkillView:
    return await skills.read_skill(db, person, skill_id)


@router.patch("/skills/{skill_id}")
async def change_skill(person: Caller, skill_id: str, change: SkillChange, db: Writing) -> SkillView:
    return await skills.change_skill(db, person, skill_id, change)


@router.get("/skills/{skill_id}/versions")
async def latest_versions(person: Caller, skill_id: str, db: Reading, limit: Limit = 100) -> Page[VersionView]:
    return Page(await versions.list_versions(db, person, skill_id, limit), None)


@router.get("/skills/{skill_id}/versions/{number}")
async def read_version(person: Caller, skill_id: str, number: VersionNumber, db: Reading) -> PastSkill:
    return await versions.read_version(db, person, skill_id, number)


@router.post("/skills/{skill_id}/restore")
async def restore_version(person: Caller, skill_id: str, wanted: Restoring, db: Writing) -> SkillView:
    return await versions.restore_version(db, person, skill_id, wanted.number, wanted.version)


@router.delete("/skills/{skill_id}", status_code=204)
async def trash_skill(person: Caller, skill_id: str, db: Writing) -> None:
    await trash_item(db, person, skill_id, ItemKind.SKILL)
