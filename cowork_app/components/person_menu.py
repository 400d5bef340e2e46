"""The person's menu and its bell, at the foot of the list."""

from typing import Any

import reflex as rx

from backend.sharing.tables import BellReason, ItemKind
from cowork_app.components import widgets
from cowork_app.components.basics import avatar, el, kind_icon
from cowork_app.components.texts import t, t_of
from cowork_app.state.frame import BellState, FrameState
from cowork_app.state.session import SessionState


def _popover(name: str, *content: rx.Component) -> rx.Component:
    return el.div(*content, id=name, custom_attrs={"popover": "auto"}, class_name="menu")


def _link(icon: str, label: Any, href: str) -> rx.Component:
    return el.a(rx.icon(icon), label, href=href, class_name="nav-link")


def _share(share: Any) -> rx.Component:
    is_shared = share.reason == BellReason.SHARED.value
    why = rx.cond(is_shared, t("bell.shared", name=share.sharer), t_of("bell", share.reason))
    why = rx.cond(share.to_accept, t("bell.to_accept"), why)
    words = el.span(el.strong(share.name), el.small(why, " · ", widgets.time(at=share.at)), class_name="grows")
    tab = rx.cond(~is_shared & (share.kind == ItemKind.AGENT.value), "?tab=permissions", "")
    return el.a(kind_icon(share.kind), words, href=f"/{share.kind}s/{share.item_id}{tab}", class_name="nav-link share")


def _invitation(asked: Any) -> rx.Component:
    words = el.span(el.strong(asked.project), el.small(t("projects.asked", name=asked.inviter)), class_name="grows")
    return el.a(rx.icon("users"), words, href="/projects", class_name="nav-link share")


def _bell() -> rx.Component:
    return rx.fragment(
        el.button(
            rx.icon("bell"),
            rx.cond(BellState.unseen > 0, el.span(BellState.unseen, class_name="badge")),
            aria_label=t("bell.name"),
            title=t("bell.name"),
            custom_attrs={"popoverTarget": "bell"},
            on_click=BellState.mark_seen,
            class_name="icon-button",
        ),
        _popover(
            "bell",
            el.p(
                rx.cond(BellState.shares.bool() | BellState.invitations.bool(), t("bell.name"), t("bell.empty")),
                class_name="faint",
            ),
            rx.foreach(BellState.invitations, _invitation),
            rx.foreach(BellState.shares, _share),
        ),
    )


def person_menu() -> rx.Component:
    me = SessionState.me
    other_language = FrameState.set_language(rx.cond(me.language == "en", "zh-TW", "en"))
    sign_out = el.button(rx.icon("log-out"), t("frame.sign_out"), class_name="nav-link")
    return el.div(
        el.button(
            avatar(me.name),
            el.span(me.name, class_name="clipped"),
            custom_attrs={"popoverTarget": "person-menu"},
            aria_label=t("frame.person_menu"),
            class_name="nav-link",
        ),
        _popover(
            "person-menu",
            el.p(me.email, class_name="faint clipped"),
            _link("settings", t("settings.title"), "/account"),
            _link("chart-column", t("settings.usage"), "/usage"),
            rx.cond(me.admin, _link("shield", t("admin.title"), "/site")),
            el.button(rx.icon("languages"), t("common.other_language"), on_click=other_language, class_name="nav-link"),
            widgets.session_form(sign_out, method="DELETE", path="/session", goto="/login"),
        ),
        _bell(),
        class_name="nav-foot",
    )
