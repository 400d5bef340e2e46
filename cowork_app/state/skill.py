"""One skill."""

import asyncio
import json

import reflex as rx
from pydantic import BaseModel

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Text
from backend.sharing.access import open_item
from backend.sharing.history import Line, VersionNumber, VersionView, differences
from backend.sharing.tables import ItemKind
from backend.skills import skills, versions
from backend.skills.skills import NewSkill, SkillChange, SkillView
from cowork_app.state.opened import Opened, RestoringItem, opened_from, refused, then_reload
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of

SHOWN_VERSIONS = 200


class Written(BaseModel):
    name: Text
    description: Text
    steps: Text


class SkillEdit(Target, SkillChange):
    pass


class SkillState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    skill: rx.Field[SkillView | None] = rx.field(None)
    versions: rx.Field[list[VersionView]] = rx.field(default_factory=list)
    compared: rx.Field[int] = rx.field(0)
    compared_text: rx.Field[str] = rx.field("")
    lines: rx.Field[list[Line]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def create(self, fields: Written) -> str:
        name, description = (json.dumps(each, ensure_ascii=False) for each in (fields.name, fields.description))
        markdown = f"---\nname: {name}\ndescription: {description}\n---\n\n{fields.steps}\n"
        async with transaction() as db:
            new = NewSkill(markdown=markdown, project_id=asker().current_project_id)
            return (await skills.add_skill(db, asker(), new)).path

    @request
    async def save(self, fields: SkillEdit) -> None:
        async with then_reload(self, _read), transaction() as db:
            await skills.change_skill(db, asker(), fields.id, fields)
        await notify(self, "common.saved")

    @action
    async def compare(self, number: VersionNumber) -> None:
        async with reading() as db:
            past = await versions.read_version(db, asker(), slug_of(self), number)
        self.lines = await asyncio.to_thread(differences, past.before, past.markdown)
        self.compared, self.compared_text = number, past.markdown

    @request
    async def restore(self, fields: RestoringItem) -> None:
        async with then_reload(self, _read), transaction() as db:
            await versions.restore_version(db, asker(), fields.id, fields.number, fields.version)
        await notify(self, "trash.restored")


async def _read(state: SkillState) -> None:
    show(state, compared=0, compared_text="", lines=[], versions=[])
    async with reading() as db:
        try:
            item = await open_item(db, asker(), slug_of(state), ItemKind.SKILL)
        except NotFound as refusal:
            show(state, opened=refused(slug_of(state), refusal), skill=None)
            return
        state.opened, state.skill = await opened_from(db, item), await skills.view_skill(db, item)
        if state.opened.editable:
            state.versions = await versions.list_versions(db, asker(), item.id, SHOWN_VERSIONS)
