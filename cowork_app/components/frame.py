"""What surrounds a signed-in page, and the plain card of a signed-out one."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import avatar, brand, button, el, status
from cowork_app.components.texts import t
from cowork_app.state.frame import Entry, FrameState
from cowork_app.state.session import SessionState


def nav_link(*content: Any, href: Any, current: Any = None, class_name: str = "nav-link") -> rx.Component:
    here = href == widgets.PATH if current is None else current
    return el.a(*content, href=href, class_name=class_name, aria_current=rx.cond(here, "page", "false"))


@rx.memo
def conversation_link(entry: rx.Var[Entry]) -> rx.Component:
    each: Any = entry
    return el.li(
        nav_link(
            rx.cond(each.mode == "task", rx.icon("list-checks"), rx.icon("message-circle")),
            el.span(each.title, class_name="clipped"),
            rx.cond(each.status, status("attention", each.status)),
            href=f"/chat/{each.id}",
        )
    )


def _conversations() -> rx.Component:
    return el.div(
        el.h2(t("frame.conversations")),
        el.ul(rx.foreach(FrameState.entries, lambda entry: conversation_link(entry=entry, key=entry.id))),
        rx.cond(FrameState.loaded & ~FrameState.entries.bool(), el.p(t("frame.no_conversations"), class_name="faint")),
        rx.cond(FrameState.has_more, button(t("common.show_more"), look="quiet", on_click=FrameState.show_more)),
        class_name="nav-list",
    )


def _person_menu() -> rx.Component:
    me = SessionState.me
    return el.div(
        el.button(
            avatar(me.name),
            el.span(me.name, class_name="clipped"),
            rx.icon("ellipsis"),
            custom_attrs={"popoverTarget": "person-menu"},
            aria_label=t("frame.person_menu"),
            class_name="nav-link",
        ),
        el.div(
            el.p(me.email, class_name="faint clipped"),
            el.button(
                rx.icon("languages"),
                t("common.other_language"),
                on_click=FrameState.set_language(rx.cond(me.language == "en", "zh-TW", "en")),
                class_name="nav-link",
            ),
            widgets.session_form(
                el.button(rx.icon("log-out"), t("frame.sign_out"), class_name="nav-link"),
                method="DELETE",
                path="/session",
                goto="/login",
            ),
            id="person-menu",
            custom_attrs={"popover": "auto"},
            class_name="menu",
        ),
    )


@rx.memo
def navigation() -> rx.Component:
    return el.nav(
        brand(),
        nav_link(rx.icon("square-pen"), t("frame.new_conversation"), href="/chat"),
        nav_link(rx.icon("house"), t("frame.home"), href="/"),
        _conversations(),
        rx.cond(SessionState.me.admin, nav_link(rx.icon("cpu"), t("models.title"), href="/models")),
        _person_menu(),
        aria_label=t("frame.navigation"),
        class_name="nav",
    )


def framed(*content: rx.Component) -> rx.Component:
    return widgets.frame(*content, nav=navigation())


def top_bar(title: Any, *rest: rx.Component, subtitle: Any = None) -> rx.Component:
    return el.header(
        widgets.drawer_button(),
        widgets.page_title(text=title),
        el.div(el.h1(title), *([] if subtitle is None else [el.span(subtitle)]), class_name="top-title"),
        *rest,
        class_name="top-bar",
    )


def plain_page(title: Any, *content: rx.Component, actions: tuple[rx.Component, ...] = ()) -> rx.Component:
    return framed(
        el.main(
            top_bar(title, *actions),
            el.div(el.div(*content, class_name="column sections"), class_name="page"),
            class_name="main",
        )
    )


def doorway(heading: Any, explanation: Any, *content: rx.Component) -> rx.Component:
    return el.main(
        widgets.page_title(text=heading),
        el.div(brand(), el.h1(heading), el.p(explanation, class_name="faint"), *content, class_name="doorway-card"),
        widgets.language_switch(),
        class_name="doorway",
    )
