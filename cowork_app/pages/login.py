import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, field, submit
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def login() -> rx.Component:
    return doorway(
        t("login.title"),
        rx.cond(widgets.in_address("ended"), t("login.ended"), t("login.explanation")),
        widgets.session_form(
            field(t("field.email"), "email", type="email", auto_complete="username", required=True, auto_focus=True),
            field(t("field.password"), "password", type="password", auto_complete="current-password", required=True),
            submit(t("login.submit")),
            path="/session",
            goto="/",
        ),
        widgets.provider_button(),
        el.a(t("login.forgot"), href="/forgot", class_name="button quiet"),
    )


PAGE = Page("/login", login)
