"""The 「權限」 list: the same for every kind of item, in a dialog or on a tab."""

from typing import Any

import reflex as rx

from backend.sharing.tables import Level
from cowork_app.components import widgets
from cowork_app.components.basics import button, el, listing, option, search_box, select, spinner
from cowork_app.components.texts import t, t_of
from cowork_app.state.sharing import SharingState as State


def people_reached(reach: Any) -> Any:
    names = reach.names.join(t("common.separator"))
    return rx.cond(
        reach.people > reach.names.length(), t("sharing.many_people", names=names, count=reach.people), names
    )


def _who(grantee: Any) -> rx.Component:
    icon = rx.match(grantee.kind, ("user", rx.icon("user")), ("project", rx.icon("users")), rx.icon("bot"))
    detail = rx.cond(
        grantee.reach.people > 0, t("sharing.through", people=people_reached(grantee.reach)), grantee.detail
    )
    owner_only = (grantee.kind == "all_agents") & State.sharing.consent.owner_only
    detail = rx.cond(owner_only, t("sharing.owner_only", name=State.sharing.owner), detail)
    return rx.fragment(icon, el.div(el.strong(_name(grantee)), el.small(detail), class_name="grows"))


def _name(grantee: Any) -> Any:
    return rx.cond(
        grantee.kind == "all_agents",
        t("sharing.all_agents"),
        rx.cond(grantee.kind == "project", t("sharing.members", name=grantee.name), grantee.name),
    )


def _granted(grantee: Any) -> rx.Component:
    levels = (option(t(f"level.{level}"), level.value) for level in Level)
    change = rx.fragment(
        select(
            *levels,
            value=grantee.level,
            aria_label=_name(grantee),
            on_change=lambda level: State.grant(State.sharing.item_id, grantee["to"], level),
        ),
        el.button(
            rx.icon("x"),
            aria_label=t("composer.remove", name=_name(grantee)),
            on_click=State.grant(State.sharing.item_id, grantee["to"], None),
            class_name="icon-button",
        ),
    )
    return el.li(
        _who(grantee),
        rx.cond(State.sharing.locked, el.span(t_of("level", grantee.level), class_name="tag"), change),
        key=grantee["to"],
    )


def _candidate(grantee: Any) -> rx.Component:
    add = button(
        t("sharing.add"),
        look="small",
        aria_label=t("sharing.add_named", name=_name(grantee)),
        on_click=State.grant(State.sharing.item_id, grantee["to"], Level.VIEW.value),
    )
    return el.li(_who(grantee), add, key=grantee["to"])


def _handed_over(sharing: Any) -> rx.Component:
    return el.div(
        el.p(t_of("to_accept", sharing.to_accept)),
        el.div(button(t("sharing.accept"), look="primary", on_click=State.accept(sharing.item_id))),
        class_name="card form",
    )


def sharing_panel() -> rx.Component:
    sharing = State.sharing
    owner = el.li(
        rx.icon("crown"),
        el.div(
            el.strong(sharing.owner),
            el.small(rx.cond(sharing.project, sharing.project, t("sharing.private"))),
            class_name="grows",
        ),
        el.span(t("sharing.owner"), class_name="tag"),
    )
    adding = rx.fragment(
        el.h3(t("sharing.share_with")),
        search_box(t("sharing.search"), State.search),
        listing(State.candidates, _candidate, t("sharing.no_match")),
    )
    return rx.cond(
        sharing.item_id == widgets.SLUG,
        el.div(
            rx.cond(
                widgets.PATH.startswith("/workflows/"),
                el.p(
                    rx.icon("triangle-alert"),
                    el.span(t("workflows.sharing_warning", owner=sharing.owner)),
                    class_name="problem warning",
                ),
            ),
            rx.cond(sharing.to_accept, _handed_over(sharing)),
            el.ul(owner, rx.foreach(sharing.grantees, _granted), aria_label=t("sharing.title"), class_name="listing"),
            rx.cond(sharing.locked, el.p(t_of("refusal", sharing.locked), class_name="faint"), adding),
            class_name="form",
        ),
        spinner(),
    )


def sharing_button() -> rx.Component:
    return widgets.dialog_button(
        el.div(sharing_panel(), class_name="dialog-body"),
        el.div(button(t("common.close"), look="primary", data_closes=True), class_name="actions end"),
        trigger=rx.fragment(rx.icon("share-2"), t("sharing.title")),
        heading=t("sharing.title"),
        wide=True,
        class_name="button",
    )
