"""The fields of a new account and of a new password."""

import reflex as rx

from cowork_app.components.basics import field
from cowork_app.components.texts import t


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


def removing_fields() -> list[rx.Component]:
    confirmation = field(t("account.confirm_email"), "email", type="email", required=True, auto_complete="off")
    return [rx.el.p(t("account.remove_explanation")), confirmation]
