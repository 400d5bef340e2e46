import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import field, submit
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def setup() -> rx.Component:
    return doorway(
        t("setup.title"),
        t("setup.explanation"),
        widgets.session_form(
            field(t("setup.name"), "name", auto_complete="name", required=True, auto_focus=True),
            field(t("field.email"), "email", type="email", auto_complete="username", required=True),
            field(
                t("field.password"),
                "password",
                type="password",
                auto_complete="new-password",
                required=True,
                hint=t("setup.password_hint"),
            ),
            submit(t("setup.submit")),
            path="/setup",
            goto="/models",
        ),
    )


PAGE = Page("/setup", setup)
