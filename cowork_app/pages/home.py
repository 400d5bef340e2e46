from typing import Any

import reflex as rx

from cowork_app.components.basics import button, el, empty_state, link_button, spinner, status
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.conversation import ConversationState
from cowork_app.state.frame import FrameState
from cowork_app.state.home import HomeState


def _row(entry: Any) -> rx.Component:
    return el.li(
        el.a(
            el.span(entry.title, class_name="clipped"),
            rx.cond(entry.status, status("attention", entry.status)),
            href=f"/chat/{entry.id}",
        ),
        rx.cond(
            entry.status == "stalled",
            button(t("composer.go_on"), look="small", on_click=ConversationState.go_on(entry.id)),
        ),
    )


def _group(name: str, if_empty: rx.Component | None = None) -> rx.Component:
    entries = HomeState.waiting if name == "needs_you" else FrameState.entries.filter(lambda entry: entry.group == name)
    heading = el.h2(t(f"home.{name}"))
    filled = el.section(heading, el.ul(rx.foreach(entries, _row), class_name="listing"), aria_label=t(f"home.{name}"))
    return rx.cond(entries.length() > 0, filled, el.section(heading, if_empty) if if_empty else rx.fragment())


def home() -> rx.Component:
    start = link_button(rx.icon("square-pen"), t("home.start"), href="/chat", look="primary")
    groups = rx.fragment(
        _group("needs_you", el.p(t("home.nothing_waits"), class_name="blank")),
        _group("working"),
        _group("rest"),
        el.div(start),
    )
    welcome = empty_state("list-checks", t("home.welcome"), t("home.welcome_explanation"), start)
    failed = el.a(
        rx.icon("calendar-clock"),
        t("schedules.some_failed", count=HomeState.failed_schedules),
        href="/schedules",
        class_name="problem warning",
    )
    return plain_page(
        t("frame.home"),
        rx.cond(HomeState.failed_schedules > 0, failed),
        rx.cond(HomeState.loaded, rx.cond(FrameState.entries, groups, welcome), spinner()),
    )


PAGE = Page("/", home, [FrameState.load, HomeState.load])
