import reflex as rx

from cowork_app.components.basics import link_button
from cowork_app.components.frame import doorway
from cowork_app.components.texts import t
from cowork_app.pages import Page


def not_found() -> rx.Component:
    return doorway(
        t("common.no_page"), t("common.no_page_explanation"), link_button(t("frame.home"), href="/", look="primary")
    )


PAGE = Page("404", not_found)
