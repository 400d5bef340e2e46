"""A table: one page of its records, and its changes."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import reflex as rx
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from backend.core.database import reading, transaction
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.strings import Text
from backend.core.texts import text
from backend.formats.sheets import MAX_RECORDS
from backend.formats.values import ColumnType, Value, as_text
from backend.sharing.tables import Author
from backend.tables import catalogue, changes, records, retyping
from backend.tables.access import Table, edit_table, open_table
from backend.tables.catalogue import ColumnView, NewTable, TableChanges, view_table
from backend.tables.changes import ChangeView
from backend.tables.files import ShownRecords
from backend.tables.queries import Filter, Query, plan, run_query
from backend.tables.records import NewRecords, RecordChange
from cowork_app.state.opened import Opened, opened_from, refused, then_reload
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of

PAGE = 50
SHOWN_CHANGES = 100
_TYPES = TypeAdapter(dict[Text, ColumnType])


@dataclass(frozen=True)
class Row:
    id: str
    number: int
    cells: list[str]


@dataclass(frozen=True)
class ShownFilter:
    column: str
    op: str
    value: str


def _by_column(fields: dict[str, Any], part: str) -> dict[str, Any]:
    return {name.removesuffix(f":{part}"): value for name, value in fields.items() if name.endswith(f":{part}")}


class ColumnFields(Target):
    """A form whose fields are named `COLUMN:PART`, so that none can be taken for another column's."""

    model_config = ConfigDict(extra="allow")

    was: dict[str, Any] = Field(default_factory=dict)  # what each changed field held before

    def by_column(self, part: str) -> dict[str, Any]:
        return _by_column(self.model_extra or {}, part)

    def as_record_change(self) -> RecordChange:
        return RecordChange(values=self.by_column("cell"), was=_by_column(self.was, "cell"))


class Design(BaseModel):
    title: Text | None = None
    new_names: list[Text] = Field(default_factory=list)
    new_types: list[ColumnType] = Field(default_factory=list)

    @property
    def added(self) -> list[dict[str, str]]:
        pairs = zip(self.new_names, itertools.chain(self.new_types, itertools.repeat(ColumnType.TEXT)), strict=False)
        return [{"name": name, "type": kind} for name, kind in pairs if name.strip()]


class Redesign(ColumnFields, Design):
    """Only what the person changed in the dialog."""

    remove: list[Text] = Field(default_factory=list)


class Undoing(Target):
    change_id: Text


def shown_text(value: Value | int, kind: ColumnType) -> str:
    if isinstance(value, bool):
        return text("table.yes" if value else "table.no", asker().language)
    return as_text(value).replace("T", " ") if kind is ColumnType.DATE else as_text(value)


class TableState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    columns: rx.Field[list[ColumnView]] = rx.field(default_factory=list)
    notes: rx.Field[list[str]] = rx.field(default_factory=list)
    rows: rx.Field[list[Row]] = rx.field(default_factory=list)
    matches: rx.Field[int] = rx.field(0)
    offset: rx.Field[int] = rx.field(0)
    sorted_by: rx.Field[str] = rx.field("")
    descending: rx.Field[bool] = rx.field(False)
    filters: rx.Field[list[ShownFilter]] = rx.field(default_factory=list)
    query: rx.Field[str] = rx.field("")  # the filters and the sorting, as a download's or the page's address has them
    changes: rx.Field[list[ChangeView]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        if self.opened.id != slug_of(self):
            show(self, offset=0, sorted_by="", filters=[], columns=[])
        _take_address(self)
        await _read(self)

    @action
    async def turn(self, forward: bool) -> None:
        self.offset = max(self.offset + (PAGE if forward else -PAGE), 0)
        await _read(self)

    @action
    async def sort(self, column: Text) -> None:
        """Up, then down, then as it was."""
        again = self.sorted_by == column
        show(self, sorted_by="" if again and self.descending else column, descending=again, offset=0)
        await _read(self)

    @request
    async def add_filter(self, fields: Filter) -> None:
        filters = [*self.filters, ShownFilter(fields.column, fields.op, "" if "empty" in fields.op else fields.value)]
        async with reading() as db:
            plan(await open_table(db, asker(), slug_of(self)), _query(self, filters))  # refuses what does not fit
        show(self, filters=filters, offset=0)
        await _read(self)

    @action
    async def remove_filter(self, unwanted: ShownFilter) -> None:
        """By value, since its place in the list would mean the next filter by the second half of a double click."""
        show(self, filters=[each for each in self.get_value("filters") if each != unwanted], offset=0)
        await _read(self)

    @request
    async def add_record(self, fields: ColumnFields) -> None:
        new = NewRecords(records=[fields.by_column("cell")])
        async with transaction() as db:
            await records.add_records(db, asker(), fields.id, new)
        show(self, filters=[], sorted_by="", offset=10**9)  # the last page, where it is
        await _read(self)

    @request
    async def change_record(self, fields: ColumnFields) -> None:
        """After a refusal the grid keeps its rows and columns, since one of its cells holds the unsaved text."""
        try:
            async with transaction() as db:
                await records.change_record(db, asker(), fields.id, fields.as_record_change())
        except Conflict:
            await _read_row(self, fields.id)
            raise
        await _read(self)

    @request
    async def create(self, fields: Design) -> str:
        new = NewTable.model_validate({"title": fields.title, "columns": fields.added})
        new.project_id = asker().current_project_id
        async with transaction() as db:
            return (await catalogue.create_table(db, asker(), Author(asker().name), new)).item.path

    @request
    async def redesign(self, fields: Redesign) -> None:
        renamed = [{"column": was, "name": now} for was, now in fields.by_column("name").items()]
        change = {"title": fields.title, "add": fields.added, "rename": renamed, "remove": fields.remove}
        types = _TYPES.validate_python(fields.by_column("type"))
        async with then_reload(self, _read):
            await retyping.redesign_table(asker(), fields.id, types, TableChanges.model_validate(change))

    @request
    async def undo(self, fields: Undoing) -> None:
        async with transaction() as db:
            await changes.undo(db, await edit_table(db, asker(), fields.id), Author(asker().name), fields.change_id)
        await _read(self)
        await notify(self, "history.undone")


def _take_address(state: TableState) -> None:
    """The grid writes its filters, sorting and page into the address, where a restart or a bookmark finds them."""
    address = state.router.url.query_parameters
    if "query" not in address:
        return
    with suppress(BadInput, ValueError):
        shown, offset = ShownRecords.from_json(address["query"]), int(address.get("offset", 0))
        show(state, filters=[ShownFilter(each.column, each.op, each.value) for each in shown.where])
        show(state, offset=min(max(offset, 0), MAX_RECORDS), sorted_by="")
        for each in shown.sort[:1]:
            show(state, sorted_by=each.column, descending=each.descending)


def _query(state: TableState, filters: list[ShownFilter]) -> Query:
    where = [{"column": each.column, "op": each.op, "value": each.value} for each in filters]
    sort = [{"column": state.sorted_by, "descending": state.descending}] if state.sorted_by else []
    return Query.model_validate({"where": where, "sort": sort, "limit": PAGE, "offset": state.offset})


async def _read(state: TableState) -> None:
    async with reading() as db:
        try:
            table = await open_table(db, asker(), slug_of(state))
        except NotFound as refusal:
            show(state, opened=refused(slug_of(state), refusal), columns=[], notes=[], rows=[], changes=[], filters=[])
            return
        view, opened = view_table(table), await opened_from(db, table.item)
        latest = await changes.latest_changes(db, table, SHOWN_CHANGES) if opened.editable else []
        known = state.columns or view.columns
        same = {each.name for each in view.columns if each in known}  # others were renamed or replaced
        filters = [each for each in state.filters if each.column in same]
        show(state, filters=filters, sorted_by=state.sorted_by if state.sorted_by in same else "")
        show(state, opened=opened, columns=view.columns, notes=view.notes, changes=latest)
    await _read_page(state, table)


async def _read_row(state: TableState, record_id: str) -> None:
    """Show a record's newest values in its row, even if it no longer matches the filters."""
    async with reading() as db:
        _, record = await records.read_record(db, asker(), record_id)
    cells = [shown_text(record.values.get(each.name), each.type) for each in state.columns]
    state.rows = [replace(row, cells=cells) if row.id == record_id else row for row in state.get_value("rows")]


async def _read_page(state: TableState, table: Table) -> None:
    query = _query(state, state.filters)
    show(state, query=quote(query.model_dump_json(include={"where", "sort"})))
    answer = await run_query(table, query)
    if state.offset and not answer.rows:
        state.offset = max(answer.count - 1, 0) // PAGE * PAGE
        answer = await run_query(table, _query(state, state.filters))
    rows = [
        Row(
            table.record_id(number),
            number,
            [shown_text(v, kind) for v, (_, kind) in zip(row, answer.columns, strict=True)],
        )
        for number, row in zip(answer.numbers, answer.rows, strict=True)
    ]
    show(state, rows=rows, matches=answer.count)
