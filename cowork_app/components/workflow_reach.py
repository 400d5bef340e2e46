"""A workflow's 「可用的資料」 tab, and the notice of changes that its owner has not confirmed."""

from typing import Any

import reflex as rx

from backend.sharing.tables import Level
from cowork_app.components.basics import (
    button,
    described,
    el,
    form_dialog,
    kind_icon,
    listing,
    option,
    search_box,
    section,
    select,
)
from cowork_app.components.texts import t
from cowork_app.state.workflow import WorkflowState
from cowork_app.state.workflow_reach import ReachState as State


def _lent(item: Any, *controls: rx.Component) -> rx.Component:
    icon = rx.cond(item.kind == "tool", rx.icon("plug"), kind_icon(item.kind))
    return el.li(icon, described(item.name), *controls, key=item.id)


def _named(item: Any) -> rx.Component:
    return _lent(item)


def _opened(item: Any) -> rx.Component:
    level = select(
        *(option(t(f"level.{each}"), each.value) for each in Level),
        value=item.level.to(str),
        aria_label=item.name,
        on_change=lambda chosen: State.open(item.id, chosen),
    )
    close = el.button(
        rx.icon("x"),
        aria_label=t("composer.remove", name=item.name),
        on_click=State.open(item.id, None),
        class_name="icon-button",
    )
    return _lent(item, level, close)


def _candidate(item: Any) -> rx.Component:
    label = t("workflows.open_named", name=item.name)
    return _lent(
        item,
        button(t("workflows.open"), look="small", aria_label=label, on_click=State.open(item.id, Level.VIEW.value)),
    )


def unconfirmed_notice() -> rx.Component:
    reach = State.reach
    review = form_dialog(
        t("workflows.review"),
        WorkflowState.confirm,
        el.p(t("workflows.confirm_explanation")),
        rx.cond(reach.unconfirmed, rx.fragment(el.h3(t("workflows.unconfirmed")), listing(reach.unconfirmed, _named))),
        rx.cond(
            State.changes,
            rx.fragment(
                el.h3(t("workflows.changes")), el.p(State.changes, class_name="plain secret changed-lines", tab_index=0)
            ),
        ),
        look="small",
        confirm=t("workflows.confirm"),
        extra={"id": WorkflowState.opened.id, "reviewed": reach.version},
    )
    words = rx.cond(
        reach.changed_by,
        t("workflows.changed_by", names=reach.changed_by.join(t("common.separator"))),
        t("workflows.has_unconfirmed"),
    )
    return rx.cond(
        (reach.changed_by.length() > 0) | (reach.unconfirmed.length() > 0),
        el.div(el.span(words, class_name="grows"), rx.cond(reach.is_owner, review), class_name="unconfirmed"),
    )


def reach_tab() -> rx.Component:
    owners = rx.fragment(
        section(
            t("workflows.named"),
            listing(State.reach.named, _named, t("workflows.none_named")),
            explanation=t("workflows.named_explanation"),
        ),
        section(
            t("workflows.opened"),
            listing(State.reach.opened, _opened, t("workflows.none_opened")),
            search_box(t("workflows.find_item"), State.search),
            listing(State.candidates, _candidate),
            explanation=t("workflows.opened_explanation"),
        ),
    )
    return rx.fragment(el.p(t("workflows.reach_explanation")), rx.cond(State.reach.is_owner, owners))
