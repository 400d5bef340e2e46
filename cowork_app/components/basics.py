"""Small pieces with one look everywhere."""

from typing import Any

import reflex as rx

from cowork_app.components.texts import t, t_of

el = rx.el


def spinner() -> rx.Component:
    return el.div(
        el.span(class_name="spinner"), role="progressbar", aria_label=t("common.loading"), class_name="loading"
    )


def button(*content: Any, look: str = "", **props: Any) -> rx.Component:
    return el.button(*content, **{"type": "button", **props}, class_name=f"button {look}")


def submit(label: Any, look: str = "primary", **props: Any) -> rx.Component:
    return button(label, look=look, type="submit", **props)


def link_button(*content: Any, href: Any, look: str = "") -> rx.Component:
    return el.a(*content, href=href, class_name=f"button {look}")


def dialog_buttons(confirm: Any, look: str = "primary") -> rx.Component:
    return el.div(button(t("common.cancel"), data_closes=True), submit(confirm, look), class_name="actions end")


def labelled(label: Any, control: rx.Component, hint: Any = None, class_name: str = "") -> rx.Component:
    return el.div(
        el.label(el.span(label), control),
        *([] if hint is None else [el.small(hint)]),
        class_name=f"field {class_name}",
    )


def field(label: Any, name: str, *, hint: Any = None, class_name: str = "", **props: Any) -> rx.Component:
    return labelled(label, el.input(name=name, **props), hint, class_name)


def status(section: str, value: Any) -> rx.Component:
    """Colour is for status, and a status always has its word too."""
    return el.span(t_of(section, value), class_name="status", data_status=value)


def empty_state(icon: str, heading: Any, explanation: Any, *actions: rx.Component) -> rx.Component:
    return el.div(
        el.span(rx.icon(icon), class_name="emblem"), el.h2(heading), el.p(explanation), *actions, class_name="empty"
    )


def avatar(name: Any) -> rx.Component:
    return el.span(rx.Var(f"[...{name}][0]").to(str), class_name="avatar", aria_hidden=True)


def brand() -> rx.Component:
    return el.a(el.img(src="/icon.svg", alt=""), "Cowork", href="/", class_name="brand")
