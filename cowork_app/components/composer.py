"""The composer, and the line above it that keeps a silent AI from looking broken."""

from typing import Any

import reflex as rx

from backend.conversations.messages import MAX_ATTACHMENTS, MAX_CHARACTERS
from backend.formats.source import MAX_MEGABYTES
from backend.modes.status import Activity
from cowork_app.components import widgets
from cowork_app.components.basics import button, el
from cowork_app.components.texts import t
from cowork_app.state.conversation import ConversationState
from cowork_app.state.new_conversation import NewConversationState

_LIMITS = {"characters": MAX_CHARACTERS, "attachments": MAX_ATTACHMENTS, "megabytes": MAX_MEGABYTES}


def _activity(heading: Any) -> rx.Component:
    def line(icon: rx.Component, *content: Any) -> rx.Component:
        return el.p(icon, *content, class_name="activity", role="status")

    working = rx.cond(
        heading.mode == "task",
        rx.cond(heading.can_start_now, t("activity.working_with_unread"), t("activity.working")),
        t("activity.replying"),
    )
    go_on = button(t("composer.go_on"), look="small", on_click=ConversationState.go_on(heading.id))
    return rx.match(  # pyright: ignore[reportReturnType]
        heading.activity,
        (
            Activity.QUIET,
            line(rx.icon("clock"), widgets.countdown(due_at=heading.due_at, server_time=ConversationState.server_time)),
        ),
        (Activity.WORKING, line(el.span(class_name="spinner"), el.span(working))),
        (Activity.NO_PLACE, line(rx.icon("hourglass"), el.span(t("activity.no_place")))),
        (Activity.NEEDS_APPROVAL, line(rx.icon("hand"), el.span(t("activity.needs_approval")))),
        (Activity.PAUSED, line(rx.icon("pause"), el.span(t("activity.paused")))),
        (Activity.STALLED, line(rx.icon("circle-alert"), el.span(t("activity.stalled")), go_on)),
        (Activity.IGNORED, line(rx.icon("check-check"), el.span(t("activity.ignored")))),
        rx.fragment(),
    )


def conversation_composer(shown: Any) -> rx.Component:
    """`shown`: the state holds the conversation of the address. The text box is there before that."""
    heading = ConversationState.heading
    start_now = button(
        rx.icon("play"), t("composer.start_now"), look="start-now", on_click=ConversationState.start_now(heading.id)
    )
    return el.div(
        rx.cond(shown & (heading.mode == "task") & heading.can_stop, widgets.push_offer()),
        rx.cond(shown, _activity(heading)),
        widgets.composer(
            rx.cond(shown & heading.can_start_now, start_now),
            conversation_id=widgets.SLUG,
            agent=ConversationState.agent,
            heading=heading,
            limits=_LIMITS,
            on_choose=ConversationState.change,
            on_stop=ConversationState.stop_reply,
        ),
        class_name="column dock",
    )


def first_composer() -> rx.Component:
    return el.div(
        widgets.composer(conversation_id="", agent=NewConversationState.agent, limits=_LIMITS),
        class_name="column dock",
    )
