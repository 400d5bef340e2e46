from functools import partial
from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.account_fields import removal_dialog
from cowork_app.components.basics import (
    avatar,
    check,
    described,
    el,
    field,
    form_dialog,
    listing,
    removal,
    search_box,
    section,
)
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.people import PeopleState as State
from cowork_app.state.removal import RemovalState


def _invitation(invitation: Any) -> rx.Component:
    until = rx.fragment(t("people.until"), widgets.time(at=invitation.expires_at))
    return el.li(
        described(rx.cond(invitation.note, invitation.note, t("people.invitation")), until),
        rx.cond(invitation.path, widgets.copy_button(text=invitation.path, class_name="button small")),
        removal(t("people.withdraw"), t("people.withdraw_explanation"), State.withdraw, invitation.id),
        key=invitation.id,
    )


def _edit(person: Any) -> rx.Component:
    number = {"type": "number", "min": 0, "step": "any", "required": True}
    return form_dialog(
        t("people.edit"),
        State.change,
        field(t("field.name"), "name", default_value=person.name, required=True),
        field(t("field.email"), "email", type="email", default_value=person.email, required=True),
        el.div(
            field(t("field.weekly_credits"), "weekly_credits", default_value=person.weekly_credits, **number),
            field(t("field.monthly_credits"), "monthly_credits", default_value=person.monthly_credits, **number),
            class_name="pair",
        ),
        el.div(
            check(t("people.unlimited"), "unlimited_credits", person.unlimited_credits),
            check(t("people.admin"), "admin", person.admin),
            check(t("people.active"), "active", person.active, hint=t("people.active_hint")),
        ),
        icon="pencil",
        changes_only=True,
        extra={"id": person.id},
    )


def _person(person: Any) -> rx.Component:
    allowance = rx.cond(
        person.unlimited_credits,
        t("people.unlimited"),
        t("people.allowance", week=person.weekly_credits, month=person.monthly_credits),
    )
    tags = (
        rx.cond(person.admin, el.span(t("people.admin"), class_name="tag")),
        rx.cond(~person.active, el.span(t("people.inactive"), class_name="tag")),
    )
    return el.li(
        avatar(person.name),
        described(rx.fragment(person.name, *tags), person.email, allowance),
        _icon_button("key-round", t("people.reset_link"), State.make_reset_link(person.id)),
        _edit(person),
        rx.cond(~person.active, _icon_button("trash-2", t("account.remove"), RemovalState.preview(person.id, ""))),
        key=person.id,
    )


def _icon_button(icon: str, label: Any, on_click: Any) -> rx.Component:
    return el.button(rx.icon(icon), aria_label=label, title=label, on_click=on_click, class_name="icon-button")


def people() -> rx.Component:
    invite = form_dialog(
        t("people.invite"),
        State.invite,
        field(t("people.note"), "note"),
        icon="user-plus",
        look="primary",
        confirm=t("people.make_link"),
    )
    return admin_page(
        section(
            t("people.invitations"),
            listing(State.invitations, _invitation),
            el.div(invite),
            explanation=t("people.invitation_explanation"),
        ),
        section(
            t("admin.people"),
            search_box(t("people.search"), State.search),
            listing(State.people, _person, t("sharing.no_match")),
            rx.cond(State.has_more, el.p(t("common.search_for_more"), class_name="faint")),
        ),
        removal_dialog(partial(widgets.form, on_request=State.remove, extra={"id": RemovalState.handover.person_id})),
    )


PAGE = Page("/people", people, [FrameState.load, State.search(""), RemovalState.close])
