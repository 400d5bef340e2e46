import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import field, link_button, submit
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def forgot() -> rx.Component:
    email = field(t("field.email"), "email", type="email", auto_complete="username", required=True, auto_focus=True)
    form = widgets.session_form(email, submit(t("login.send_link")), path="/password-links", done=t("login.link_sent"))
    return doorway(
        t("login.forgot"),
        t("login.forgot_explanation"),
        form,
        link_button(t("login.back"), href="/login", look="quiet"),
    )


PAGE = Page("/forgot", forgot)
