from typing import Any

import reflex as rx

from cowork_app.components.basics import avatar, button, el, empty_state, link_button, search_box, spinner
from cowork_app.components.composer import first_composer
from cowork_app.components.frame import framed, top_bar
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.new_conversation import NewConversationState as State
from cowork_app.state.session import SessionState


def _agent(agent: Any) -> rx.Component:
    return el.button(
        avatar(agent.name),
        el.span(el.strong(agent.name), el.small(agent.description)),
        aria_pressed=agent.id == State.agent.id,
        on_click=State.pick(agent.id),
        class_name="agent-choice",
    )


def _picker() -> rx.Component:
    return el.section(
        el.h2(t("picker.greeting")),
        rx.cond(State.searchable, search_box(t("picker.search"), State.search)),
        el.div(rx.foreach(State.agents, _agent), class_name="agent-choices"),
        rx.cond(~State.agents.bool(), el.p(t("picker.no_match"), class_name="faint")),
        aria_label=t("picker.name"),
        class_name="column picker",
    )


def _no_agent() -> rx.Component:
    connect = link_button(t("models.connect"), href="/models", look="primary")
    make = button(t("picker.make_starter"), look="primary", on_click=State.make_starter)
    for_admin = rx.cond(
        State.has_models,
        empty_state("bot", t("picker.no_agent"), t("picker.no_agent_for_admin"), make),
        empty_state("cpu", t("picker.no_model"), t("picker.no_model_explanation"), connect),
    )
    return rx.cond(
        SessionState.me.admin, for_admin, empty_state("bot", t("picker.no_agent"), t("picker.no_agent_explanation"))
    )


def new_conversation() -> rx.Component:
    ready = State.agent.id != ""
    return framed(
        el.main(
            top_bar(t("frame.new_conversation")),
            el.div(
                rx.cond(State.loaded, rx.cond(ready, _picker(), _no_agent()), spinner()),
                rx.cond(ready | ~State.loaded, first_composer()),
                class_name="start",
            ),
            class_name="main",
        )
    )


PAGE = Page("/chat", new_conversation, [FrameState.load, State.load])
