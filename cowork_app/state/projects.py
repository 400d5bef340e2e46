"""A person's projects, their members, and which one is current."""

from dataclasses import dataclass

import reflex as rx

from backend.accounts import joining, people, projects
from backend.accounts.people import Email, OwnChange
from backend.accounts.projects import ProjectView
from backend.accounts.tables import Person
from backend.core.database import Database, reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Text
from cowork_app.state.account import Named
from cowork_app.state.session import Target, action, asker, notify, request


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    email: str


@dataclass(frozen=True)
class Team:
    project: ProjectView
    members: list[Member]
    invited: list[Member]  # shown to its managers


class NewMember(Target):
    email: Email


class OldMember(Target):
    member_id: Text


class ProjectsState(rx.State):
    teams: rx.Field[list[Team]] = rx.field(default_factory=list)
    current: rx.Field[str] = rx.field("")

    @action
    async def load(self) -> None:
        await _read(self)

    @action
    async def make_current(self, project_id: Text) -> None:
        async with transaction() as db:
            await people.change_own(db, asker(), OwnChange(current_project_id=project_id))
        await _read(self)
        await notify(self, "common.saved")

    @request
    async def create(self, fields: Named) -> None:
        async with transaction() as db:
            projects.create_project(db, asker(), fields.name)
        await _read(self)

    @request
    async def add_member(self, fields: NewMember) -> None:
        async with transaction() as db:
            if not (member := await people.person_with_email(db, fields.email)):
                raise NotFound("nobody_with_email", email=fields.email)
            added = await joining.add_member(db, asker(), fields.id, member.id)
        await _read(self)
        if not added:
            await notify(self, "projects.invited")

    @action
    async def answer(self, project_id: Text, accept: bool) -> None:
        async with transaction() as db:
            await (joining.add_member if accept else joining.remove_member)(db, asker(), project_id, asker().id)
        await _read(self)

    @request
    async def remove_member(self, fields: OldMember) -> None:
        async with transaction() as db:
            await joining.remove_member(db, asker(), fields.id, fields.member_id)
        await _read(self)


async def _read(state: ProjectsState) -> None:
    async with reading() as db:
        state.current = (await people.access_person(db, asker().id)).current_project_id or ""
        state.teams = [await _team(db, project) for project in await projects.list_projects(db, asker())]


async def _team(db: Database, project: ProjectView) -> Team:
    def shown(some: list[Person]) -> list[Member]:
        return [Member(each.id, each.name, each.email) for each in some]

    invited = await joining.invited_to(db, asker(), project.id) if project.manager else []
    return Team(project, shown(await projects.members_of(db, asker(), project.id)), shown(invited))
