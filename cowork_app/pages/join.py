import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.account_fields import new_account
from cowork_app.components.basics import submit
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def join() -> rx.Component:
    form = widgets.session_form(new_account(), submit(t("setup.submit")), path="/join", goto="/")
    return doorway(t("login.join"), t("login.join_explanation"), form, widgets.provider_button())


PAGE = Page("/join", join)
