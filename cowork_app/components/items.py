"""What the pages of documents, tables, records, skills and charts have in common."""

from typing import Any

import reflex as rx

from backend.formats.source import MAX_MEGABYTES
from cowork_app.components import widgets
from cowork_app.components.basics import button, dialog_buttons, el, empty_state, field, link_button, removal, spinner
from cowork_app.components.frame import framed, top_bar
from cowork_app.components.sharing import sharing_button
from cowork_app.components.texts import t
from cowork_app.state.trash import TrashState


def item_page(opened: Any, kind: str, content: rx.Component, *, shared: bool = True) -> rx.Component:
    """`opened` is an `Opened`."""
    loaded = opened.id == widgets.SLUG
    shown = loaded & (opened.refusal == "")
    refused = empty_state("lock", opened.refusal, t("sharing.ask_owner"), link_button(t("frame.home"), href="/"))
    trash = removal(t("trash.put"), t(f"trash.put_{kind}"), TrashState.put, opened.id) if shared else rx.fragment()
    actions = rx.fragment(rx.cond(opened.own, trash), sharing_button()) if shared else trash
    return framed(
        el.main(
            top_bar(rx.cond(shown, opened.title, t(f"output.{kind}")), rx.cond(shown, actions)),
            rx.cond(loaded, rx.cond(shown, content, refused), spinner()),
            class_name="main",
        )
    )


def panel_button(label: Any, icon: str, *content: rx.Component, wide: bool = True) -> rx.Component:
    """Opens something to look at or choose from."""
    return widgets.dialog_button(
        el.div(*content, class_name="dialog-body", tab_index=0),
        el.div(button(t("common.close"), look="primary", data_closes=True), class_name="actions end"),
        trigger=rx.fragment(rx.icon(icon), label),
        heading=label,
        wide=wide,
        class_name="button quiet",
    )


def download_links(path: Any, parameters: Any = "", **labels: str) -> list[rx.Component]:
    """`parameters` are added to each address, and begin with `&`."""
    return [
        rx.el.elements.a(
            rx.icon("download"),
            label,
            href=f"/api/v1{path}/export?format={name}{parameters}",
            aria_label=t("common.download", format=label),
            download="",
            class_name="button quiet",
        )
        for name, label in labels.items()
    ]


def upload_dialog(label: Any, hint: Any, *more: rx.Component, look: str = "", **form: Any) -> rx.Component:
    file = field(t("upload.file"), "file", type="file", required=True, hint=hint)
    return widgets.dialog_button(
        widgets.upload_form(file, *more, dialog_buttons(t("upload.submit")), megabytes=MAX_MEGABYTES, **form),
        trigger=rx.fragment(rx.icon("upload"), label),
        heading=label,
        class_name=f"button {look}",
    )


def author_of(change: Any) -> Any:
    return rx.cond(change.agent, t("history.agent_for", agent=change.agent, person=change.person), change.person)
