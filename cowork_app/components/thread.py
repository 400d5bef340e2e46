"""A conversation's messages."""

from typing import Any

import reflex as rx

from backend.conversations.messages import MessageView
from cowork_app.components import widgets
from cowork_app.components.basics import button, el, file_links, status
from cowork_app.components.card import card
from cowork_app.components.texts import t, tool_name
from cowork_app.state.conversation import ConversationState
from cowork_app.state.messages import DraftState, HistoryState, RecentState


def _step(step: Any) -> rx.Component:
    icon = rx.match(
        step.status, ("running", el.span(class_name="spinner")), ("failed", rx.icon("circle-alert")), rx.icon("check")
    )
    subject = rx.cond(
        step.path,
        el.a(step.subject, href=step.path, class_name="link clipped"),
        el.span(step.subject, title=step.subject, class_name="clipped"),
    )
    return el.li(icon, el.strong(tool_name(step.tool)), subject, data_status=step.status)


def _steps(steps: Any) -> rx.Component:
    return rx.cond(
        steps.length() > 0, el.ul(rx.foreach(steps, _step), aria_label=t("message.steps"), class_name="steps")
    )


def _resend(message: Any) -> rx.Component:
    heading = ConversationState.heading
    possible = heading.own & (heading.mode == "chat") & (heading.activity != "working") & ~message.replaced
    resend = widgets.resend(
        message=message, conversation_id=heading.id, agent=ConversationState.agent, on_request=ConversationState.resend
    )
    return rx.cond(possible & (message.kind != "approval"), resend)


def _warning(file: Any) -> rx.Component:
    words = t("message.file_warning", name=file.name, warning=file.warning)
    return rx.cond(file.warning, el.p(words, class_name="file-warning"))


def _footer(message: Any) -> rx.Component:
    return el.footer(
        rx.cond(message.text, widgets.copy_button(text=message.text, class_name="button quiet small")),
        _resend(message),
        rx.cond(message.model, el.span(message.model, class_name="clipped")),
        rx.cond(message.set_aside, el.span(t("message.set_aside"))),
        widgets.time(at=message.at),
    )


def _own(message: Any) -> rx.Component:
    return rx.fragment(
        rx.cond(message.attachments.length() > 0, file_links(message.attachments)),
        rx.foreach(message.attachments, _warning),
        rx.cond(message.text, el.p(message.text, class_name="bubble")),
    )


def _agents(message: Any) -> rx.Component:
    return rx.fragment(
        rx.cond(
            (message.kind != "text") & (message.kind != "answer") & (message.kind != "approval"),
            status("message", message.kind),
        ),
        _steps(message.steps),
        # A fixed text can quote a title or a provider's words, which are not Markdown.
        rx.cond(
            message.model.bool() & (message.kind != "approval"),
            widgets.markdown(text=message.text),
            el.p(message.text, class_name="plain"),
        ),
        rx.cond(message.approval, card(message.approval, ConversationState.heading.own)),
    )


@rx.memo
def message_row(message: rx.Var[MessageView]) -> rx.Component:
    each: Any = message
    return el.article(
        widgets.replaced_toggle(),
        rx.cond(each.role == "user", _own(each), _agents(each)),
        _footer(each),
        class_name="message",
        data_role=each.role,
        data_kind=each.kind,
        data_replaced=each.replaced,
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
                DraftState.text.bool() | DraftState.steps.bool(),
                el.div(
                    _steps(DraftState.steps),
                    widgets.markdown(text=DraftState.text),
                    class_name="message streaming",
                    aria_busy=True,
                ),
            ),
            role="log",
            aria_label=t("message.thread"),
            class_name="column",
        ),
        class_name="thread",
    )
