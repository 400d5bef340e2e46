from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import described, el, field, form_dialog
from cowork_app.components.items import upload_dialog
from cowork_app.components.library import in_current_project, library
from cowork_app.components.table_forms import import_options, new_column
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.library import LibraryState as State
from cowork_app.state.table import TableState


def _table(table: Any) -> rx.Component:
    about = rx.fragment(t("table.count", count=table.count), " · ", widgets.time(at=table.changed_at))
    return el.li(el.a(rx.icon("table"), described(table.title, about), href=f"/tables/{table.id}"))


def tables() -> rx.Component:
    upload = upload_dialog(
        t("upload.submit"),
        t("tables.import_hint"),
        in_current_project(),
        import_options(),
        path="/tables/import",
        opens="/tables",
    )
    create = form_dialog(
        t("tables.create"),
        TableState.create,
        field(t("field.title"), "title", required=True),
        *(new_column(required=not place) for place in range(3)),
        el.small(t("tables.more_columns_later")),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
    )
    return library("tables", State.tables, _table, upload, create)


PAGE = Page("/tables", tables, [FrameState.load, State.load])
