from typing import Any

import reflex as rx

from cowork_app.components.basics import button, described, el, listing, section
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.trash import TrashState as State


def _item(item: Any) -> rx.Component:
    return el.li(
        described(item.name, t_of("kind", item.kind)), button(t("trash.restore"), on_click=State.restore(item.id))
    )


def trash() -> rx.Component:
    return own_page(
        section(t("settings.trash"), listing(State.items, _item, t("trash.empty")), explanation=t("trash.explanation"))
    )


PAGE = Page("/trash", trash, [FrameState.load, State.load])
