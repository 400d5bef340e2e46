from typing import Any

import reflex as rx

from cowork_app.components.basics import (
    described,
    el,
    field,
    form_dialog,
    labelled,
    listing,
    option,
    removal,
    section,
    select,
)
from cowork_app.components.settings import own_page
from cowork_app.components.texts import provider_name, t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.keys import KeysState as State


def _key(key: Any) -> rx.Component:
    return el.li(
        rx.icon("key-round"),
        described(key.name, provider_name(key.provider)),
        removal(t("keys.remove"), t("keys.remove_explanation"), State.remove, key.id),
        key=key.id,
    )


def keys() -> rx.Component:
    add = form_dialog(
        t("keys.add"),
        State.add,
        field(t("field.name"), "name", required=True),
        labelled(
            t("models.provider"),
            select(
                rx.foreach(State.providers, lambda name: option(provider_name(name), name)),
                name="provider",
                required=True,
            ),
        ),
        field(
            t("field.api_key"),
            "api_key",
            type="password",
            auto_complete="new-password",
            required=True,
            hint=t("keys.hint"),
        ),
        icon="plus",
        look="primary",
    )
    return own_page(
        section(
            t("settings.keys"),
            listing(State.keys, _key, t("keys.empty")),
            el.div(add),
            explanation=t("keys.explanation"),
        )
    )


PAGE = Page("/keys", keys, [FrameState.load, State.load])
