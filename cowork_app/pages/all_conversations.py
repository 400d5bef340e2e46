from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import described, el, listing, search_box, section
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.oversight import OversightState as State


def _conversation(each: Any) -> rx.Component:
    detail = rx.fragment(each.person, " · ", widgets.time(at=each.last_message_at))
    return el.li(
        el.a(
            described(each.title, detail),
            el.span(t_of("composer", each.mode), class_name="tag"),
            href=f"/chat/{each.id}",
        )
    )


def all_conversations() -> rx.Component:
    return admin_page(
        section(
            t("admin.conversations"),
            search_box(t("admin.search_conversations"), State.search),
            listing(State.conversations, _conversation, t("frame.no_conversations")),
            rx.cond(State.has_more, el.p(t("common.search_for_more"), class_name="faint")),
            explanation=t("admin.conversations_explanation"),
        )
    )


PAGE = Page("/conversations", all_conversations, [FrameState.load, State.search("")])
