"""One skill."""

import json

import reflex as rx
from pydantic import BaseModel

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Text
from backend.sharing.access import open_item
from backend.sharing.tables import ItemKind
from backend.skills import skills
from backend.skills.skills import NewSkill, SkillChange, SkillView
from cowork_app.state.opened import Opened, opened_from, refused
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of


class Written(BaseModel):
    name: Text
    description: Text
    steps: Text


class SkillEdit(Target, SkillChange):
    pass


class SkillState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    skill: rx.Field[SkillView | None] = rx.field(None)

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
        try:
            async with transaction() as db:
                await skills.change_skill(db, asker(), fields.id, fields)
        finally:  # a refusal may be because of a newer version, which the form then shows
            await _read(self)
        await notify(self, "common.saved")


async def _read(state: SkillState) -> None:
    async with reading() as db:
        try:
            item = await open_item(db, asker(), slug_of(state), ItemKind.SKILL)
        except NotFound as refusal:
            show(state, opened=refused(slug_of(state), refusal), skill=None)
            return
        state.opened, state.skill = await opened_from(db, item), await skills.view_skill(db, item)
