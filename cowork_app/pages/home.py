from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, el, empty_state, link_button, listing, section, spinner, status, submit
from cowork_app.components.card import card
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.conversation import ConversationState
from cowork_app.state.frame import FrameState
from cowork_app.state.home import HomeState as State


def _reply(waiting: Any) -> rx.Component:
    """A task's work starts again with a message, so that is what each of these needs."""
    its_id = waiting.conversation_id
    box = el.textarea(name="text", rows=1, required=True, placeholder=t("home.reply"), aria_label=t("home.reply"))
    form = widgets.form(
        el.div(el.div(box, class_name="field grows"), submit(t("composer.send")), class_name="quick-reply"),
        extra={"conversation_id": its_id, "key": f"{waiting.kind} {waiting.at}"},
        keep=f"reply-{its_id}",
        on_request=ConversationState.reply_now,
    )
    go_on = button(t("composer.go_on"), on_click=ConversationState.go_on(its_id))
    return rx.cond(
        waiting.kind == "stalled",
        el.div(el.p(t("activity.stalled"), class_name="grows"), go_on, class_name="actions"),
        form,
    )


def _waiting(waiting: Any) -> rx.Component:
    dismiss = widgets.form(
        el.button(rx.icon("x"), aria_label=t("home.dismiss"), title=t("home.dismiss"), class_name="icon-button"),
        extra={"conversation_id": waiting.conversation_id, "read_until": waiting.message_count, "dismiss": True},
        on_request=ConversationState.change,
        class_name="inline",
    )
    heading = el.header(
        el.a(waiting.title, href=f"/chat/{waiting.conversation_id}", class_name="clipped"),
        widgets.time(at=waiting.at),
        rx.cond(waiting.kind != "approval", rx.fragment(status("attention", waiting.kind), dismiss)),
    )
    said = rx.cond(waiting.by_model, widgets.markdown(text=waiting.text), el.p(waiting.text, class_name="plain"))
    return el.article(
        heading,
        rx.cond(
            waiting.approval.bool() & (waiting.kind == "error"),
            el.p(t("card.went_wrong"), class_name="card-text"),
            rx.cond(waiting.text, el.div(said, class_name="card-text", tab_index=0)),
        ),
        rx.cond(waiting.approval, card(waiting.approval, True), _reply(waiting)),
        aria_label=waiting.title,
        class_name="card waiting",
        key=rx.cond(waiting.approval, waiting.approval.id, f"{waiting.conversation_id} {waiting.kind}"),
    )


def _row(entry: Any) -> rx.Component:
    mark = rx.cond(entry.status, status("attention", entry.status), widgets.time(at=entry.at))
    return el.li(el.a(el.span(entry.title, class_name="clipped"), mark, href=f"/chat/{entry.id}"))


def home() -> rx.Component:
    start = link_button(rx.icon("square-pen"), t("home.start"), href="/chat", look="primary")
    waiting = section(
        t("home.needs_you"),
        rx.cond(State.waiting, rx.foreach(State.waiting, _waiting), el.p(t("home.nothing_waits"), class_name="blank")),
        rx.cond(State.more_waiting > 0, el.small(t("home.more_waiting", count=State.more_waiting))),
    )
    groups = rx.fragment(
        waiting,
        rx.cond(State.working, section(t("home.working"), listing(State.working, _row))),
        rx.cond(State.unread, section(t("home.unread"), listing(State.unread, _row))),
        el.div(start),
    )
    welcome = empty_state("list-checks", t("home.welcome"), t("home.welcome_explanation"), start)
    failed = el.a(
        rx.icon("calendar-clock"),
        t("schedules.some_failed", count=State.failed_schedules),
        href="/schedules",
        class_name="problem warning",
    )
    begun = FrameState.entries.bool() | State.waiting.bool() | State.working.bool()
    return plain_page(
        t("frame.home"),
        rx.cond(State.failed_schedules > 0, failed),
        rx.cond(State.loaded, rx.cond(begun, groups, welcome), spinner()),
    )


PAGE = Page("/", home, [FrameState.load, State.load])
