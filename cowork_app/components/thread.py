"""A conversation's messages."""

from typing import Any

import reflex as rx

from backend.conversations.messages import MessageView
from cowork_app.components import widgets
from cowork_app.components.basics import button, el, status
from cowork_app.components.card import card
from cowork_app.components.texts import t
from cowork_app.state.messages import DraftState, HistoryState, RecentState


def _attachment(file: Any) -> rx.Component:
    link = rx.el.elements.a(
        rx.icon("file-text"), el.span(file.name), href=f"/api/v1/attachments/{file.id}", class_name="file"
    )
    return el.li(link)


def _footer(message: Any) -> rx.Component:
    return el.footer(
        rx.cond(message.text, widgets.copy_button(text=message.text, class_name="button quiet small")),
        rx.cond(message.model, el.span(message.model, class_name="clipped")),
        rx.cond(message.set_aside, el.span(t("message.set_aside"))),
        widgets.time(at=message.at),
    )


def _own(message: Any) -> rx.Component:
    return rx.fragment(
        rx.cond(
            message.attachments.length() > 0, el.ul(rx.foreach(message.attachments, _attachment), class_name="files")
        ),
        rx.cond(message.text, el.p(message.text, class_name="bubble")),
    )


def _agents(message: Any) -> rx.Component:
    return rx.fragment(
        rx.cond(
            (message.kind != "text") & (message.kind != "answer") & (message.kind != "approval"),
            status("message", message.kind),
        ),
        # A fixed text can quote a title or a provider's words, which are not Markdown.
        rx.cond(
            message.model.bool() & (message.kind != "approval"),
            widgets.markdown(text=message.text),
            el.p(message.text, class_name="plain"),
        ),
        rx.cond(message.approval, card(message.approval)),
    )


@rx.memo
def message_row(message: rx.Var[MessageView]) -> rx.Component:
    each: Any = message
    return el.article(
        rx.cond(each.role == "user", _own(each), _agents(each)),
        _footer(each),
        class_name="message",
        data_role=each.role,
        data_kind=each.kind,
    )


def _rows(messages: Any) -> rx.Component:
    return rx.foreach(messages, lambda message: message_row(message=message, key=message.id))


def thread() -> rx.Component:
    return el.div(
        el.div(
            rx.cond(
                HistoryState.has_earlier,
                button(t("message.show_earlier"), look="earlier", on_click=HistoryState.show_earlier),
            ),
            _rows(HistoryState.messages),
            _rows(RecentState.messages),
            rx.cond(
                DraftState.text,
                el.div(widgets.markdown(text=DraftState.text), class_name="message streaming", aria_busy=True),
            ),
            role="log",
            aria_label=t("message.thread"),
            class_name="column",
        ),
        class_name="thread",
    )
