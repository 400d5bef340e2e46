"""The fields of a new account, of a new password, and of removing an account."""

from collections.abc import Callable
from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import (
    described,
    dialog_buttons,
    el,
    field,
    kind_icon,
    labelled,
    listing,
    option,
    select,
)
from cowork_app.components.texts import t
from cowork_app.state.removal import RemovalState


def new_password(label: str = "field.password") -> rx.Component:
    return field(
        t(label),
        "password",
        type="password",
        auto_complete="new-password",
        required=True,
        hint=t("setup.password_hint"),
    )


def new_account() -> rx.Component:
    return rx.fragment(
        field(t("setup.name"), "name", auto_complete="name", required=True, auto_focus=True),
        field(t("field.email"), "email", type="email", auto_complete="username", required=True),
        new_password(),
    )


def _used_item(item: Any) -> rx.Component:
    return el.li(kind_icon(item.kind), described(item.name, t("account.goes_to", name=item.heir)), key=item.id)


def _handover() -> rx.Component:
    handover: Any = RemovalState.handover
    heirs = select(
        option(t("account.heir_default"), ""),
        rx.foreach(handover.heirs, lambda heir: option(f"{heir.name} ({heir.email})", heir.id)),
        name="heir_id",
        on_change=lambda heir_id: RemovalState.preview(handover.person_id, heir_id),
    )
    used = rx.fragment(
        el.p(t("account.others_use", count=handover["count"])),
        el.div(
            listing(handover["items"], _used_item), tab_index=0, style={"max_height": "30dvh", "overflow_y": "auto"}
        ),
        labelled(t("account.heir"), heirs, t("account.heir_hint")),
    )
    return rx.cond(handover["count"] > 0, used, el.p(t("account.others_use_nothing")))


def removal_dialog(form: Callable[..., rx.Component]) -> rx.Component:
    """It opens when `RemovalState.preview` has found what would be handed over. `form` is given its content."""
    content = form(
        el.p(t("account.remove_explanation")),
        _handover(),
        field(t("account.confirm_email"), "email", type="email", required=True, auto_complete="off"),
        dialog_buttons(t("account.remove"), "danger"),
    )
    dialog = widgets.dialog(content, heading=t("account.remove"), on_close=RemovalState.close)
    return rx.cond(RemovalState.handover.person_id, dialog)
