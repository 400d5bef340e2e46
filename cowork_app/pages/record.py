import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, link_button, removal, submit
from cowork_app.components.items import item_page
from cowork_app.components.table_forms import cell_field
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.record import RecordState as State


def record() -> rx.Component:
    opened = State.opened
    fields = rx.foreach(
        State.columns, lambda column, at: cell_field(column, State.cells[at], read_only=~opened.editable)
    )
    form = widgets.form(
        el.div(fields, class_name="card form"),
        rx.cond(opened.editable, el.div(submit(t("common.save")), class_name="actions")),
        extra={"id": opened.id},
        changes_only=True,
        keep=opened.id,
        on_request=State.save,
    )
    toolbar = el.div(
        link_button(rx.icon("table"), t("table.back"), href=f"/tables/{State.table.id}"),
        el.span(class_name="grows"),
        rx.cond(opened.editable, removal(t("table.delete_record"), t("table.delete_hint"), State.delete, opened.id)),
        class_name="toolbar",
    )
    content = el.div(el.div(el.section(toolbar, form), class_name="column sections"), class_name="page")
    return item_page(opened, "record", content, shared=False)


PAGE = Page("/records/[slug]", record, [FrameState.load, State.load])
