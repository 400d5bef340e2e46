from typing import Any

import reflex as rx

from backend.toolbox.templates import Template
from cowork_app.components import widgets
from cowork_app.components.agent_fields import default_model, project
from cowork_app.components.basics import (
    avatar,
    button,
    described,
    el,
    field,
    form_dialog,
    listing,
    search_box,
    section,
    spinner,
    submit,
)
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.agents import AgentOptionsState as Options
from cowork_app.state.agents import AgentsState as State
from cowork_app.state.frame import FrameState


def _agent(agent: Any) -> rx.Component:
    private = rx.cond(agent.private, el.span(t("sharing.private"), class_name="tag"))
    talk = el.a(
        rx.icon("message-circle"),
        href=f"/chat?agent={agent.id}",
        aria_label=t("agents.talk"),
        title=t("agents.talk"),
        class_name="icon-button",
    )
    return el.li(
        el.a(avatar(agent.name), described(agent.name, agent.description), private, href=f"/agents/{agent.id}"),
        rx.cond(agent.allow_chat, talk),
    )


def _template(template: Template) -> rx.Component:
    name = t(f"template.{template}_name")
    add = submit(t("common.create"), look="", aria_label=t("agents.create_named", name=name))
    return el.li(
        avatar(name),
        described(name, t(f"template.{template}_description")),
        widgets.form(add, extra={"template": template.value}, on_request=State.create_starter),
    )


def agents() -> rx.Component:
    create = form_dialog(
        t("agents.create"),
        State.create,
        field(t("field.name"), "name", required=True),
        field(t("field.description"), "description", hint=t("agent.description_hint")),
        el.div(project(Options.current_project), default_model(""), class_name="pair"),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
    )
    found = el.section(
        search_box(t("picker.search"), State.search),
        rx.cond(State.loaded, listing(State.agents, _agent, t("picker.no_match")), spinner()),
        rx.cond(State.has_more, button(t("common.show_more"), on_click=State.show_more)),
    )
    templates = section(
        t("agents.templates"),
        el.ul(*map(_template, Template), class_name="listing"),
        explanation=t("agents.templates_explanation"),
    )
    return plain_page(
        t("agents.title"), found, rx.cond(Options.models, templates), actions=(rx.cond(Options.models, create),)
    )


PAGE = Page("/agents", agents, [FrameState.load, State.load])
