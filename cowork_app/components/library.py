"""The frame of the lists of documents, tables and skills."""

from collections.abc import Callable
from typing import Any

import reflex as rx

from cowork_app.components.basics import button, el, listing, search_box, spinner
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.state.library import LibraryState as State


def in_current_project() -> rx.Component:
    return el.input(type="hidden", name="project_id", value=State.project_id)


def library(name: str, items: Any, row: Callable[[Any], rx.Component], *actions: rx.Component) -> rx.Component:
    found = listing(items, row, rx.cond(State.searching, t("common.no_match"), t(f"{name}.empty")))
    content = el.section(
        search_box(t(f"{name}.search"), State.search),
        rx.cond(State.shown == f"/{name}", found, spinner()),
        rx.cond(State.has_more, button(t("common.show_more"), on_click=State.show_more)),
    )
    return plain_page(t(f"{name}.title"), content, actions=actions)
