from typing import Any

import reflex as rx

from cowork_app.components import widgets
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
    submit,
)
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.models import ModelsState, Provider

_PLAIN = {"auto_complete": "off", "spell_check": False, "auto_capitalize": "none"}


def _prices(input_price: Any = "", output_price: Any = "") -> rx.Component:
    number = {"type": "number", "min": 0, "step": "any", "input_mode": "decimal"}
    return el.div(
        field(t("field.input_credits_per_million"), "input_credits_per_million", default_value=input_price, **number),
        field(
            t("field.output_credits_per_million"), "output_credits_per_million", default_value=output_price, **number
        ),
        class_name="pair",
    )


def _traits(temperature: Any = "", sees: Any = "") -> rx.Component:
    options = (
        option(t(f"models.sees_{name}"), value) for name, value in {"listed": "", "yes": "true", "no": "false"}.items()
    )
    return el.div(
        field(
            t("field.temperature"),
            "temperature",
            type="number",
            min=0,
            max=2,
            step="any",
            default_value=temperature,
            hint=t("models.temperature_hint"),
        ),
        labelled(t("field.sees_pictures"), select(*options, name="sees_pictures", default_value=sees)),
        class_name="pair",
    )


def _model(model: Any) -> rx.Component:
    prices = model.input_credits_per_million, model.output_credits_per_million
    free = (prices[0] == 0) & (prices[1] == 0)
    price = rx.cond(prices[0].is_none(), t("models.list_price"), t("models.price", input=prices[0], output=prices[1]))
    unasked = free & ~model.has_key  # its price is left empty, so that giving it a key needs one to be typed
    edit = form_dialog(
        t("models.edit"),
        ModelsState.change,
        field(t("field.name"), "name", default_value=model.name, required=True),
        field(t("field.litellm_model"), "litellm_model", default_value=model.litellm_model, required=True, **_PLAIN),
        field(t("field.api_base"), "api_base", default_value=model.api_base, **_PLAIN),
        field(t("field.api_key"), "api_key", type="password", auto_complete="new-password", hint=t("models.keep_key")),
        _prices(*(rx.cond(unasked, "", each) for each in prices)),
        el.small(t("models.price_hint")),
        _traits(model.temperature, rx.cond(model.sees_pictures.is_none(), "", model.sees_pictures.to_string())),
        icon="pencil",
        confirm=t("models.test_and_save"),
        changes_only=True,
        extra={"id": model.id},
    )
    address = model.litellm_model + rx.cond(model.api_base, f" · {model.api_base}", "")
    return el.li(
        described(model.name, address, rx.cond(free, t("models.free"), price)),
        edit,
        removal(t("models.remove"), t("models.remove_explanation"), ModelsState.remove, model.id),
        key=model.id,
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
    return widgets.form(
        el.fieldset(el.legend(t("models.provider")), el.div(*map(_provider, Provider), class_name="options")),
        field(
            t("field.api_base"),
            "api_base",
            placeholder="http://localhost:11434/v1",
            hint=t("models.address_hint"),
            class_name="for-own-server",
            **_PLAIN,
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
            **_PLAIN,
        ),
        el.datalist(rx.foreach(ModelsState.suggestions, lambda name: el.option(value=name)), id="suggestions"),
        field(t("field.api_key"), "api_key", type="password", auto_complete="new-password", hint=t("models.key_hint")),
        el.div(_prices(), el.small(t("models.price_hint")), class_name="form tight"),
        el.details(
            el.summary(t("models.more")),
            field(t("field.name"), "name", hint=t("models.name_hint"), **_PLAIN),
            _traits(),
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
    return admin_page(
        rx.cond(ModelsState.models, section(t("models.connected_models"), listing(ModelsState.models, _model))),
        section(t("models.connect"), _connect(), explanation=t("models.explanation")),
    )


PAGE = Page("/models", models, [FrameState.load, ModelsState.load, ModelsState.suggest(Provider.ANTHROPIC.value)])
