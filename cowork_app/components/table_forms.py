"""The forms that make and change tables."""

from typing import Any

import reflex as rx

from backend.formats.values import ColumnType
from cowork_app.components.basics import el, field, labelled, option, select
from cowork_app.components.texts import t, t_of


def type_menu(**props: Any) -> rx.Component:
    return select(*(option(t(f"column_type.{kind}"), kind.value) for kind in ColumnType), **props)


def new_column(*, required: bool = False) -> rx.Component:
    return el.div(
        field(t("table.new_column"), "new_names[]", required=required, max_length=100, auto_complete="off"),
        labelled(t("table.column_type"), type_menu(name="new_types[]")),
        class_name="column-row",
    )


def import_options() -> rx.Component:
    def choice(name: str, *values: str) -> rx.Component:
        options = (option(t(f"upload.{value}"), value) for value in values)
        return labelled(t(f"field.{name}"), select(option(t("upload.automatic"), ""), *options, name=name))

    return el.details(
        el.summary(t("upload.more")),
        field(t("field.sheet"), "sheet", hint=t("upload.sheet_hint"), auto_complete="off"),
        field(t("field.header_row"), "header_row", type="number", min=0, hint=t("upload.header_hint")),
        choice("decimal", "point", "comma"),
        choice("date_order", "dmy", "mdy"),
    )


def cell_field(column: Any, text: Any = "", **props: Any) -> rx.Component:
    """A text box for every type, since the server reads numbers and dates as people write them."""
    box = el.textarea(
        name=f"{column.name}:cell",
        rows=1,
        default_value=text,
        placeholder=t_of("column_example", column.type),
        class_name="grows-with-text",
        **props,
    )
    return rx.fragment(labelled(column.name, box), key=column.name)
