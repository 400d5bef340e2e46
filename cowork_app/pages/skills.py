from typing import Any

import reflex as rx

from cowork_app.components.basics import described, el, field, form_dialog, kind_icon, labelled
from cowork_app.components.items import upload_dialog
from cowork_app.components.library import in_current_project, library
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.library import LibraryState as State
from cowork_app.state.skill import SkillState


def _skill(skill: Any) -> rx.Component:
    return el.li(el.a(kind_icon("skill"), described(skill.name, skill.description), href=f"/skills/{skill.id}"))


def skills() -> rx.Component:
    upload = upload_dialog(
        t("upload.submit"), t("skills.import_hint"), in_current_project(), path="/skills/import", opens="/skills"
    )
    create = form_dialog(
        t("skills.create"),
        SkillState.create,
        field(t("skills.name"), "name", required=True, max_length=64, hint=t("skills.name_hint")),
        field(t("skills.when"), "description", required=True, max_length=1024, hint=t("skills.when_hint")),
        labelled(t("skills.steps"), el.textarea(name="steps", rows=8, required=True)),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
        keep="new-skill",
    )
    return library("skills", State.skills, _skill, upload, create)


PAGE = Page("/skills", skills, [FrameState.load, State.load])
