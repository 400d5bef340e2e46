import typing
from typing import Any

import reflex as rx

from backend.tables.queries import Operator
from cowork_app.components import widgets
from cowork_app.components.basics import (
    check,
    described,
    el,
    field,
    form_dialog,
    labelled,
    listing,
    option,
    select,
    submit,
)
from cowork_app.components.items import author_of, download_links, item_page, panel_button, upload_dialog
from cowork_app.components.table_forms import cell_field, import_options, new_column, type_menu
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState
from cowork_app.state.table import TableState as State

_WORDS = ("contains", "empty", "not_empty")


def _operator(name: Any) -> Any:
    return rx.match(
        name, *((word, t(f"filter.{word}")) for word in _WORDS), ("!=", "≠"), ("<=", "≤"), (">=", "≥"), name
    )


def _filtering() -> rx.Component:
    columns = rx.foreach(State.columns, lambda column: option(column.name, column.name))
    operators = (option(_operator(name), name) for name in typing.get_args(Operator))
    return form_dialog(
        t("filter.title"),
        State.add_filter,
        labelled(t("filter.column"), select(columns, name="column")),
        labelled(t("filter.condition"), select(*operators, name="op")),
        field(t("filter.value"), "value", hint=t("filter.value_hint"), auto_complete="off"),
        icon="list-filter",
        look="quiet",
        confirm=t("filter.apply"),
    )


def _filter(wanted: Any) -> rx.Component:
    words = f"{wanted.column} {_operator(wanted.op)} {wanted.value}"
    remove = el.button(rx.icon("x"), aria_label=t("composer.remove", name=words), on_click=State.remove_filter(wanted))
    return el.li(el.span(words), remove, class_name="file")


def _column(column: Any) -> rx.Component:
    name = el.input(
        name=f"{column.name}:name", default_value=column.name, aria_label=column.name, required=True, max_length=100
    )
    return el.div(
        el.div(name, class_name="field"),
        type_menu(
            name=f"{column.name}:type", default_value=column.type, aria_label=t("table.type_of", name=column.name)
        ),
        check(t("table.remove_column"), "remove[]", False, default_value=column.name),
        class_name="column-row",
        key=column.name,
    )


def _design() -> rx.Component:
    return form_dialog(
        t("table.columns"),
        State.redesign,
        field(t("field.title"), "title", default_value=State.opened.title, required=True),
        el.fieldset(el.legend(t("table.columns")), rx.foreach(State.columns, _column), class_name="form tight"),
        new_column(),
        icon="columns-3",
        look="quiet",
        extra={"id": State.opened.id},
        changes_only=True,
    )


def _change(change: Any) -> rx.Component:
    what = rx.cond(change.is_undo, t("history.undo_lead"), "").to(str) + t_of("change", change.kind, count=change.count)
    who = rx.fragment(author_of(change), " · ", widgets.time(at=change.at))
    undo = widgets.form(
        submit(t("history.undo"), look="small"),
        extra={"id": State.opened.id, "change_id": change.id},
        on_request=State.undo,
        class_name="inline",
    )
    return el.li(
        described(what, who, el.span(change.summary.join("\n"), class_name="plain")),
        rx.cond(
            change.undone,
            el.span(t("history.was_undone"), class_name="tag"),
            rx.cond(change.kind != "created", undo),
        ),
    )


def _toolbar() -> rx.Component:
    editable, path = State.opened.editable, f"/tables/{State.opened.id}"
    add = form_dialog(
        t("table.add_record"),
        State.add_record,
        rx.foreach(State.columns, lambda column: cell_field(column)),  # noqa: PLW0108 - it would be given the index too
        icon="plus",
        look="labelled",
        extra={"id": State.opened.id},
        keep=f"new-record-{State.opened.id}",
    )
    replace = upload_dialog(
        t("table.replace"),
        t("table.replace_hint"),
        import_options(),
        look="quiet",
        path=f"{path}/import",
        on_done=State.load,
    )
    return el.div(
        rx.cond(editable, add),
        _filtering(),
        rx.cond(editable, _design()),
        rx.cond(editable, panel_button(t("history.changes"), "history", listing(State.changes, _change))),
        *download_links(path, f"&query={State.query}", xlsx="XLSX", csv="CSV"),
        rx.cond(editable, replace),
        class_name="toolbar",
    )


def _pager() -> rx.Component:
    def turning(name: str, icon: str, *, forward: bool, disabled: Any) -> rx.Component:
        return el.button(
            rx.icon(icon),
            aria_label=t(f"table.{name}"),
            on_click=State.turn(forward),
            disabled=disabled,
            class_name="icon-button",
        )

    last = State.offset + State.rows.length()
    return el.div(
        el.span(t("table.range", first=State.offset + 1, last=last, count=State.matches), role="status"),
        turning("previous", "chevron-left", forward=False, disabled=State.offset == 0),
        turning("next", "chevron-right", forward=True, disabled=last >= State.matches),
        class_name="toolbar pager",
    )


def table() -> rx.Component:
    notes = el.details(
        el.summary(t("table.notes")),
        el.ul(rx.foreach(State.notes, lambda note: el.li(note))),  # noqa: PLW0108
        open=State.changes.length() == 1,
        class_name="import-notes",
    )
    grid = widgets.grid(
        columns=State.columns,
        rows=State.rows,
        sorted_by=State.sorted_by,
        descending=State.descending,
        editable=State.opened.editable,
        search=rx.cond(
            State.filters.bool() | State.sorted_by.bool() | State.offset.bool(),
            f"?query={State.query}&offset={State.offset}",
            "",
        ),
        on_sort=State.sort,
        on_request=State.change_record,
        key=f"{State.opened.id} {State.offset}",
    )
    filters = el.div(
        el.ul(rx.foreach(State.filters, _filter), class_name="files"),
        el.small(t("filter.downloads", count=State.matches)),
        class_name="actions",
    )
    content = el.div(
        _toolbar(),
        rx.cond(State.notes, notes),
        rx.cond(State.filters, filters),
        grid,
        rx.cond(
            State.rows,
            _pager(),
            el.p(rx.cond(State.filters, t("common.no_match"), t("table.empty")), class_name="blank"),
        ),
        class_name="table-page",
    )
    return item_page(State.opened, "table", content)


PAGE = Page("/tables/[slug]", table, [FrameState.load, State.load, SharingState.load])
