"""People and projects."""

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from backend.accounts import joining, people, projects, sign_ins
from backend.accounts.audit import list_entries
from backend.accounts.people import NewPerson, OwnChange, PersonChange, PersonView, view_person
from backend.accounts.projects import ProjectView
from backend.accounts.sign_ins import TokenView
from backend.accounts.tables import AuditEntry
from backend.api.dependencies import Caller, Paging, Reading, Token, Writing
from backend.api.files import Folder, download
from backend.core.paging import Page
from backend.core.strings import Name, Text
from backend.personal.export import export_own_data
from backend.personal.removal import Confirmation, HandoverView, preview_handover, remove_account

router = APIRouter(tags=["people"])


class NewProject(BaseModel):
    name: Name


@router.get("/me")
async def read_me(person: Caller) -> PersonView:
    return view_person(person)


@router.patch("/me")
async def change_me(person: Caller, change: OwnChange, db: Writing) -> PersonView:
    return view_person(await people.change_own(db, person, change))


@router.get("/me/sign-ins")
async def list_sign_ins(person: Caller, token: Token, db: Reading) -> Page[TokenView]:
    return Page(await sign_ins.list_sign_ins(db, person, token or ""), None)


@router.delete("/me/sign-ins/{sign_in_id}", status_code=204)
async def end_sign_in(person: Caller, sign_in_id: str, db: Writing) -> None:
    await sign_ins.revoke(db, person, sign_in_id)


@router.get("/me/export")
async def export_own(person: Caller, folder: Folder) -> FileResponse:
    return download(await export_own_data(person, folder))


@router.get("/users/{user_id}/handover")
async def read_handover(person: Caller, user_id: str, heir_id: Text | None = None) -> HandoverView:
    """The account's items that others use, and who would get each if it were removed."""
    return await preview_handover(person, user_id, heir_id)


@router.post("/users/{user_id}/remove", status_code=204)
async def remove_person(person: Caller, user_id: str, confirmation: Confirmation) -> None:
    """One's own account, or for a super admin anyone's. It is locked at once, and emptied in the background."""
    await remove_account(person, user_id, confirmation)


@router.get("/audit")
async def read_audit_log(person: Caller, window: Paging, db: Reading) -> Page[AuditEntry]:
    return await list_entries(db, person, window)


@router.post("/users", status_code=201)
async def add_person(person: Caller, fields: NewPerson, db: Writing) -> PersonView:
    return view_person(await people.add_person(db, person, fields))


@router.patch("/users/{user_id}")
async def change_person(person: Caller, user_id: str, change: PersonChange, db: Writing) -> PersonView:
    return view_person(await people.change_person(db, person, user_id, change))


@router.post("/projects", status_code=201)
async def create_project(person: Caller, fields: NewProject, db: Writing) -> ProjectView:
    project = projects.create_project(db, person, fields.name)
    return ProjectView(project.id, project.name, member=True, manager=True)


@router.put("/projects/{project_id}/members/{user_id}", status_code=204)
async def add_member(person: Caller, project_id: str, user_id: str, response: Response, db: Writing) -> None:
    """The maker's call invites (202), and the same call by the invited person agrees. A super admin's adds at once."""
    if not await joining.add_member(db, person, project_id, user_id):
        response.status_code = 202


@router.delete("/projects/{project_id}/members/{user_id}", status_code=204)
async def remove_member(person: Caller, project_id: str, user_id: str, db: Writing) -> None:
    """Also withdraws or declines an invitation."""
    await joining.remove_member(db, person, project_id, user_id)
