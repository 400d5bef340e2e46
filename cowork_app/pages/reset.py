import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.account_fields import new_password
from cowork_app.components.basics import submit
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def reset() -> rx.Component:
    form = widgets.session_form(
        new_password("account.new_password"), submit(t("common.save")), path="/password", goto="/"
    )
    return doorway(t("login.reset"), t("account.password_explanation"), form)


PAGE = Page("/reset", reset)
