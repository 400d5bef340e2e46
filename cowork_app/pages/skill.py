from typing import Any

import reflex as rx

from backend.skills.skills import SkillView
from cowork_app.components import widgets
from cowork_app.components.basics import described, el, labelled, listing, section, submit
from cowork_app.components.items import item_page
from cowork_app.components.texts import t
from cowork_app.components.versions import versions_button
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState
from cowork_app.state.skill import SkillState as State


def skill_page() -> rx.Component:
    skill: Any = State.skill.to(SkillView)
    editable = State.opened.editable
    text = el.textarea(name="markdown", rows=20, default_value=skill.markdown, read_only=~editable, class_name="code")
    form = widgets.form(
        labelled("SKILL.md", text, t("skills.use_hint", name=skill.name)),
        rx.cond(editable, el.div(submit(t("common.save")), class_name="actions")),
        extra={"id": skill.id, "version": skill.version},
        keep=skill.id,
        on_request=State.save,
    )
    files = section(
        t("skills.files"),
        listing(skill.files, lambda name: el.li(rx.icon("file-text"), described(name))),
        explanation=t("skills.files_explanation"),
    )
    whole = el.details(el.summary(t("skills.whole_version")), el.p(State.compared_text, class_name="plain secret"))
    toolbar = rx.cond(editable, el.div(versions_button(State, skill.version, whole), class_name="toolbar"))
    content = el.div(
        el.div(el.section(toolbar, form), rx.cond(skill.files, files), class_name="column sections"), class_name="page"
    )
    return item_page(State.opened, "skill", rx.cond(State.skill, content))


PAGE = Page("/skills/[slug]", skill_page, [FrameState.load, State.load, SharingState.load])
