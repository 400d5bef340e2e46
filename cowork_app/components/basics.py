"""Small pieces with one look everywhere."""

from collections.abc import Callable
from typing import Any

import reflex as rx

from cowork_app.components import widgets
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


def check(label: Any, name: str, checked: Any, *, hint: Any = None, **props: Any) -> rx.Component:
    words = el.span(label, *([] if hint is None else [el.small(hint)]))
    return el.label(el.input(type="checkbox", name=name, default_checked=checked, **props), words, class_name="check")


def select(*options: Any, **props: Any) -> rx.Component:
    default = {"data_default": props["default_value"]} if "default_value" in props else {}
    return el.select(*options, class_name="select", **props, **default)


def option(label: Any, value: Any) -> rx.Component:
    return el.option(label, value=value)


def section(heading: Any, *content: rx.Component, explanation: Any = None) -> rx.Component:
    lead = [] if explanation is None else [el.p(explanation, class_name="faint")]
    return el.section(el.h2(heading), *lead, *content, aria_label=heading)


def listing(items: Any, row: Callable[[Any], rx.Component], if_empty: Any = None) -> rx.Component:
    blank = rx.fragment() if if_empty is None else el.p(if_empty, class_name="blank")
    return rx.cond(items.length() > 0, el.ul(rx.foreach(items, row), class_name="listing"), blank)


def described(name: Any, *details: Any) -> rx.Component:
    return el.div(el.strong(name), *(el.small(detail) for detail in details), class_name="grows")


def search_box(label: Any, handler: Any) -> rx.Component:
    return el.input(type="search", placeholder=label, aria_label=label, on_change=handler.debounce(200))


def form_dialog(
    label: Any,
    handler: Any,
    *content: Any,
    icon: str | None = None,
    look: str = "",
    confirm: Any = None,
    danger: bool = False,
    **form: Any,
) -> rx.Component:
    """A button that opens a form. With an icon and no look, the button is only that icon."""
    body = widgets.form(
        *content,
        dialog_buttons(t("common.save") if confirm is None else confirm, "danger" if danger else "primary"),
        on_request=handler,
        **form,
    )
    if icon and not look:
        return widgets.dialog_button(body, trigger=rx.icon(icon), label=label, heading=label, class_name="icon-button")
    trigger = rx.fragment(*([rx.icon(icon)] if icon else []), label)
    return widgets.dialog_button(body, trigger=trigger, heading=label, class_name=f"button {look}")


def removal(label: Any, explanation: Any, handler: Any, its_id: Any) -> rx.Component:
    return form_dialog(
        label, handler, el.p(explanation), icon="trash-2", confirm=label, danger=True, extra={"id": its_id}
    )


def status(section: str, value: Any) -> rx.Component:
    """Colour is for status, and a status always has its word too."""
    return el.span(t_of(section, value), class_name="status", data_status=value)


def empty_state(icon: str, heading: Any, explanation: Any, *actions: rx.Component) -> rx.Component:
    return el.div(
        el.span(rx.icon(icon), class_name="emblem"), el.h2(heading), el.p(explanation), *actions, class_name="empty"
    )


def kind_icon(kind: Any) -> Any:
    icons = {
        "agent": "bot",
        "table": "table",
        "record": "rows-3",
        "skill": "book-open",
        "file": "chart-column",
        "workflow": "workflow",
    }
    return rx.match(kind, *((name, rx.icon(icon)) for name, icon in icons.items()), rx.icon("file-text"))


def file_links(files: Any) -> rx.Component:
    def link(file: Any) -> rx.Component:
        name, href = el.span(file["name"].to(str)), f"/api/v1/attachments/{file['id']}"
        return el.li(rx.el.elements.a(rx.icon("file-text"), name, href=href, download="", class_name="file"))

    return el.ul(rx.foreach(files, link), class_name="files")


def avatar(name: Any) -> rx.Component:
    return el.span(rx.Var(f"[...{name}][0]").to(str), class_name="avatar", aria_hidden=True)


def brand() -> rx.Component:
    return el.a(el.img(src="/icon.svg", alt=""), "Cowork", href="/", class_name="brand")
