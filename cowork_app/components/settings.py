"""The two families of settings pages, each with its row of tabs."""

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, el, empty_state
from cowork_app.components.frame import nav_link, plain_page
from cowork_app.components.texts import t
from cowork_app.state.reveal import RevealState
from cowork_app.state.session import SessionState


def _tabs(section: str, *routes: str) -> rx.Component:
    links = (nav_link(t(f"{section}.{route}"), href=f"/{route}", class_name="tab") for route in routes)
    return el.nav(*links, aria_label=t(f"{section}.title"), class_name="tabs")


def _revealed() -> rx.Component:
    secret = RevealState.secret
    dialog = widgets.dialog(
        el.p(secret.explanation),
        el.code(secret.value, class_name="secret"),
        el.div(
            widgets.copy_button(text=secret.value, class_name="button"),
            button(t("common.close"), look="primary", data_closes=True),
            class_name="actions end",
        ),
        heading=secret.heading,
        on_close=RevealState.hide,
    )
    return rx.cond(secret.value, dialog)


def own_page(*content: rx.Component) -> rx.Component:
    return plain_page(
        t("settings.title"),
        *content,
        _revealed(),
        tabs=_tabs("settings", "account", "keys", "mcp", "projects", "usage", "api-usage", "trash"),
    )


def admin_page(*content: rx.Component) -> rx.Component:
    me = SessionState.me
    allowed = rx.fragment(
        _tabs("admin", "site", "models", "services", "people", "conversations", "audit"), *content, _revealed()
    )
    refused = empty_state("lock", t("admin.title"), t("refusal.admins_only"))
    return plain_page(t("admin.title"), rx.cond((me.id != "") & ~me.admin, refused, allowed))
