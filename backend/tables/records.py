"""Records as a person reads and edits them, by id and by column name."""

from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field, FiniteFloat, StrictBool, StrictInt

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.paging import Page, Window
from backend.core.strings import Text
from backend.formats.values import Value, as_text, plain
from backend.sharing.tables import Author
from backend.tables import changes
from backend.tables.access import Table, edit_table, open_table, record_in, value_for
from backend.tables.changes import cells_from, read_cells
from backend.tables.storage import sql_of

Values = Annotated[
    dict[Text, StrictBool | StrictInt | Annotated[FiniteFloat, Field(strict=True)] | Text | None], Field(max_length=200)
]


class NewRecords(BaseModel):
    records: list[Values] = Field(min_length=1, max_length=changes.MAX_BATCH)


class RecordChange(BaseModel):
    values: Values
    was: Values = Field({}, description="The change is refused if any of these values is no longer so.")


@dataclass(frozen=True)
class RecordView:
    id: str
    values: dict[str, bool | int | float | str | None]


def _view(table: Table, number: int, cells: dict[str, Value]) -> RecordView:
    return RecordView(table.record_id(number), {each.name: plain(cells.get(each.key)) for each in table.columns})


async def list_records(db: Database, table: Table, window: Window) -> Page[RecordView]:
    table_id, after = record_in(window.after) if window.after else (table.item.id, 0)
    if table_id != table.item.id:
        raise BadInput("bad_cursor")
    sql = sql_of(table.sheet, table.columns)
    rows = (
        await db.run(sa.select(sql).where(sql.c.number > after).order_by(sql.c.number).limit(window.limit + 1))
    ).all()
    views = [_view(table, row.number, row._asdict()) for row in rows[: window.limit]]
    return Page(views, views[-1].id if rows[window.limit :] else None)


async def read_record(db: Database, person: Person, record_id: str) -> tuple[Table, RecordView]:
    table_id, number = record_in(record_id)
    table = await open_table(db, person, table_id)
    try:
        return table, _view(table, number, (await read_cells(db, table, [number]))[number])
    except NotFound:
        raise NotFound("record_gone") from None


async def add_records(db: Transaction, person: Person, table_id: str, new: NewRecords) -> list[RecordView]:
    table = await edit_table(db, person, table_id)
    changes.check_batch(len(new.records), len(table.columns))
    records = [cells_from(table, each) for each in new.records]
    numbers = await changes.add_records(db, table, Author(person.name), records)
    return [_view(table, *each) for each in zip(numbers, records, strict=True)]


def _as_typed(value: Value) -> Value:
    """A text box turns every line ending into a line feed."""
    return value.replace("\r\n", "\n").replace("\r", "\n") if isinstance(value, str) else value


async def change_record(db: Transaction, person: Person, record_id: str, change: RecordChange) -> RecordView:
    table_id, number = record_in(record_id)
    table = await edit_table(db, person, table_id)
    stored, wanted = (await read_cells(db, table, [number]))[number], cells_from(table, change.values)
    for name, was in change.was.items():
        key = (column := table.column(name)).key
        if key in wanted and _as_typed(stored[key]) not in map(_as_typed, (value_for(column, was), wanted[key])):
            raise Conflict("cell_changed", column=name, value=as_text(stored[key])[:100])
    await changes.change_records(db, table, Author(person.name), {number: wanted})
    return _view(table, number, stored | wanted)


async def delete_record(db: Transaction, person: Person, record_id: str) -> None:
    table_id, number = record_in(record_id)
    await changes.delete_records(db, await edit_table(db, person, table_id), Author(person.name), [number])
