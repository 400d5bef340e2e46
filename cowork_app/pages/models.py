from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, empty_state, field, submit
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.models import ModelsState, Provider
from cowork_app.state.session import SessionState


def _model(model: Any) -> rx.Component:
    priced = t("models.price", input=model.input_credits_per_million, output=model.output_credits_per_million)
    return el.li(
        el.div(
            el.strong(model.name),
            el.small(model.litellm_model, rx.cond(model.api_base, f" · {model.api_base}", "")),
            el.small(rx.cond(model.input_credits_per_million.is_none(), t("models.list_price"), priced)),
            class_name="grows",
        )
    )


def _provider(provider: Provider) -> rx.Component:
    radio = el.input(
        type="radio",
        name="provider",
        default_value=provider.value,
        default_checked=provider is Provider.ANTHROPIC,
        on_click=ModelsState.suggest(provider.value),
    )
    return el.label(radio, t(f"provider.{provider}"), class_name="option")


def _connect() -> rx.Component:
    price = {"type": "number", "min": 0, "step": "any", "input_mode": "decimal"}
    plain = {"auto_complete": "off", "spell_check": False, "auto_capitalize": "none"}
    return widgets.form(
        el.fieldset(el.legend(t("models.provider")), el.div(*map(_provider, Provider), class_name="options")),
        field(
            t("field.api_base"),
            "api_base",
            placeholder="http://localhost:11434/v1",
            hint=t("models.address_hint"),
            class_name="for-own-server",
            **plain,
        ),
        field(
            t("field.litellm_model"),
            "model",
            list="suggestions",
            required=True,
            hint=rx.fragment(
                *(
                    el.span(t(f"models.hint_{kind}"), class_name=f"for-{kind}")
                    for kind in ("listed", "compatible", "other")
                )
            ),
            **plain,
        ),
        el.datalist(rx.foreach(ModelsState.suggestions, lambda name: el.option(value=name)), id="suggestions"),
        field(t("field.api_key"), "api_key", type="password", auto_complete="new-password", hint=t("models.key_hint")),
        el.details(
            el.summary(t("models.more")),
            field(t("field.name"), "name", hint=t("models.name_hint"), **plain),
            el.div(
                field(t("field.input_credits_per_million"), "input_price", **price),
                field(t("field.output_credits_per_million"), "output_price", **price),
                class_name="pair",
            ),
            el.small(t("models.price_hint")),
        ),
        el.div(
            submit(t("models.test_and_save")),
            el.small(t("models.testing"), class_name="while-busy"),
            class_name="actions",
        ),
        clears=True,
        on_request=ModelsState.connect,
        class_name="card model-form",
    )


def models() -> rx.Component:
    me = SessionState.me
    connected = el.section(
        el.h2(t("models.connected_models")), el.ul(rx.foreach(ModelsState.models, _model), class_name="listing")
    )
    return plain_page(
        t("models.title"),
        rx.cond(
            (me.id != "") & ~me.admin,
            empty_state("lock", t("models.title"), t("refusal.admins_only")),
            rx.fragment(
                rx.cond(ModelsState.models, connected),
                el.section(el.h2(t("models.connect")), el.p(t("models.explanation"), class_name="faint"), _connect()),
            ),
        ),
    )


PAGE = Page("/models", models, [FrameState.load, ModelsState.load, ModelsState.suggest(Provider.ANTHROPIC.value)])
