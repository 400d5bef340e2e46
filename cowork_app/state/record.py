"""One record of a table."""

from dataclasses import replace

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.errors import Conflict, NotFound
from backend.tables import records
from backend.tables.access import record_in
from backend.tables.catalogue import ColumnView, view_table
from cowork_app.state.opened import Opened, opened_from, refused, then_reload
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of
from cowork_app.state.table import ColumnFields, shown_text


class RecordState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    table: rx.Field[Opened] = rx.field(default_factory=Opened)
    columns: rx.Field[list[ColumnView]] = rx.field(default_factory=list)
    cells: rx.Field[list[str]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def save(self, fields: ColumnFields) -> None:
        # If a column is gone, reading again would take its field, and the text in it, off the page.
        async with then_reload(self, _read, refusals=(Conflict,)), transaction() as db:
            await records.change_record(db, asker(), fields.id, fields.as_record_change())
        await notify(self, "common.saved")

    @request
    async def delete(self, fields: Target) -> str:
        async with transaction() as db:
            await records.delete_record(db, asker(), fields.id)
        return f"/tables/{record_in(fields.id)[0]}"


async def _read(state: RecordState) -> None:
    async with reading() as db:
        try:
            table, record = await records.read_record(db, asker(), slug_of(state))
        except NotFound as refusal:
            show(state, opened=refused(slug_of(state), refusal), table=Opened(), columns=[], cells=[])
            return
        state.table = whole = await opened_from(db, table.item)
    state.opened = replace(whole, id=slug_of(state), title=f"{table.item.name} #{record_in(record.id)[1]}")
    state.columns = view_table(table).columns
    state.cells = [shown_text(record.values[each.name], each.type) for each in table.columns]
