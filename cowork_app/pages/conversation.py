from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, empty_state, field, form_dialog, link_button, removal, spinner
from cowork_app.components.composer import conversation_composer
from cowork_app.components.frame import framed, top_bar
from cowork_app.components.sidebar import sidebar
from cowork_app.components.texts import t
from cowork_app.components.thread import thread
from cowork_app.pages import Page
from cowork_app.state.conversation import ConversationState as State
from cowork_app.state.frame import FrameState


def _own_actions(heading: Any) -> rx.Component:
    title = field(t("field.title"), "title", default_value=heading.title, required=True)
    return rx.fragment(
        form_dialog(
            t("conversation.rename"), State.change, title, icon="pencil", extra={"conversation_id": heading.id}
        ),
        removal(t("conversation.delete"), t("conversation.delete_explanation"), State.delete, heading.id),
    )


def conversation() -> rx.Component:
    heading = State.heading
    loaded = heading.id == widgets.SLUG
    shown = loaded & ~heading.missing
    # The list knows the mode before the conversation has loaded, so a task's sidebar is there at once.
    listed_task = (
        FrameState.entries.filter(lambda entry: (entry.id == widgets.SLUG) & (entry.mode == "task")).length() > 0
    )
    is_task = rx.cond(loaded, heading.mode == "task", listed_task)
    missing = empty_state(
        "search-x",
        t("conversation.missing"),
        t("conversation.missing_explanation"),
        link_button(t("frame.new_conversation"), href="/chat"),
    )
    return framed(
        el.main(
            top_bar(
                rx.cond(shown, heading.title, ""),
                rx.cond(shown & heading.own, _own_actions(heading)),
                rx.cond(is_task, widgets.sidebar_toggle()),
                subtitle=rx.cond(shown, State.agent.name, ""),
            ),
            rx.cond(loaded, rx.cond(heading.missing, missing, thread()), spinner()),
            rx.cond(~loaded | heading.own, conversation_composer(shown)),
            rx.cond(shown & ~heading.own, el.p(t("conversation.read_only"), class_name="read-only")),
            class_name="main",
        ),
        rx.cond(is_task, sidebar(shown)),
    )


PAGE = Page("/chat/[slug]", conversation, [FrameState.load, State.load])
