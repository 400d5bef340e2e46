from typing import Any

import reflex as rx

from backend.connectors.services import PROVIDERS
from backend.credits.tables import ServiceKind
from cowork_app.components import widgets
from cowork_app.components.basics import el, field, labelled, option, section, select, spinner, submit
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.services import ServicesState as State


def _service(kind: ServiceKind, service: Any) -> rx.Component:
    providers = select(
        option(t("services.off"), ""),
        *(option(t(f"service.{name}"), name) for name in PROVIDERS[kind]),
        name="provider",
        default_value=service.provider,
    )
    form = widgets.form(
        el.div(
            labelled(t("services.provider"), providers),
            field(
                t("services.price"),
                "credits",
                type="number",
                min=0,
                step="any",
                required=True,
                default_value=service.credits,
            ),
            field(t("field.api_base"), "api_base", default_value=service.api_base, hint=t("services.address_hint")),
            field(
                t("field.api_key"),
                "api_key",
                type="password",
                auto_complete="new-password",
                hint=t("services.key_hint"),
            ),
            class_name="pair",
        ),
        el.div(submit(t("services.save")), class_name="actions"),
        extra={"kind": kind.value},
        changes_only=True,
        on_request=State.save,
        class_name="card",
        clears=True,
    )
    return section(t(f"service_kind.{kind}"), form, explanation=t(f"services.{kind}_explanation"))


def services() -> rx.Component:
    forms = (_service(kind, State.services[place]) for place, kind in enumerate(ServiceKind))
    return admin_page(rx.cond(State.services, rx.fragment(*forms), spinner()))


PAGE = Page("/services", services, [FrameState.load, State.load])
