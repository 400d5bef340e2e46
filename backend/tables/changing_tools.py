"""An agent's tools that change tables. Each call is all or nothing, and the person can undo it."""

from collections.abc import Collection
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from backend.conversations.outputs import add_item_output, add_output
from backend.conversations.tables import OutputKind
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction, reading, scanning
from backend.core.errors import BadInput
from backend.core.strings import one_line
from backend.formats.values import ColumnType, as_text
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError
from backend.sharing.tables import ItemKind, Level
from backend.tables import changes
from backend.tables.access import Table, lock_table, table_of
from backend.tables.changes import MAX_BATCH, ColumnChanges, Records, cells_from
from backend.tables.queries import Selection, Typed, condition_of
from backend.tables.reading_tools import OfATable, outline
from backend.tables.retyping import Retyped, publish_types, stage_types
from backend.tables.storage import sql_of

LISTED_ONE_BY_ONE = 3


async def _lock(db: Transaction, place: Workplace, table_id: str) -> Table:
    return await lock_table(db, await place.require(db, ItemKind.TABLE, table_id, Level.EDIT))


async def _listed(db: Transaction, place: Workplace, table: Table, numbers: Collection[int] = ()) -> Json:
    """A few records of somebody's table are outputs themselves. Otherwise the table is."""
    if 0 < len(numbers) <= LISTED_ONE_BY_ONE and table.item.made_in_conversation_id != place.conversation.id:
        for number, cells in (await changes.read_cells(db, table, numbers)).items():
            name = next(filter(None, (as_text(cells[each.key]) for each in table.columns)), f"#{number}")
            title = f"{one_line(table.item.name, 100)} · {one_line(name, 60)}"
            await add_output(db, place.conversation, OutputKind.RECORD, table.record_id(number), title)
    else:
        await add_item_output(db, place.conversation, table.item)
    return {"title": table.item.name, "path": table.item.path}


class AddRecords(OfATable):
    """Add records to a table. Give each value as text: 1200.5, 2026-03-05, true, or "" for an empty cell."""

    columns: list[str] = Field(min_length=1, description="The names of the columns that the rows give, in order.")
    rows: list[list[Typed]] = Field(min_length=1, max_length=MAX_BATCH)


async def _add(db: Transaction, place: Workplace, new: AddRecords) -> Json:
    table, records = await _lock(db, place, new.id), list[changes.Cells]()
    changes.check_names([table.column(name).name for name in new.columns])
    for position, row in enumerate(new.rows, 1):
        if len(row) != len(new.columns):
            raise ToolError(f"Nothing was added. Row {position} has {len(row)} values for {len(new.columns)} columns.")
        records.append(cells_from(table, dict(zip(new.columns, row, strict=True))))
    numbers = await changes.add_records(db, table, place.author, records)
    return await _listed(db, place, table, numbers) | {"added": len(numbers), "first_number": numbers[0]}


class Chosen(Selection):
    numbers: list[Annotated[int, Field(ge=0, lt=10**9)]] = Field(
        [], max_length=MAX_BATCH, description="The records' `#` from query_table. Give these or `where`."
    )


def _matching(table: Table, chosen: Chosen, among: list[int] | None = None) -> sa.Select[int]:
    sql = sql_of(table.sheet, table.columns)
    query = sa.select(sql.c.number).where(condition_of(table, sql, chosen))
    return query.limit(MAX_BATCH + 1) if among is None else query.where(sql.c.number.in_(among))


async def _choose(place: Workplace, table_id: str, selections: Collection[Chosen]) -> None:
    """Find the records first, since that can take long. `_still_chosen` looks at them again under the lock."""
    async with scanning() as db:
        table, found = await table_of(db, await place.require(db, ItemKind.TABLE, table_id, Level.EDIT)), 0
        for chosen in selections:
            if bool(chosen.numbers) == bool(chosen.where):
                raise ToolError("Nothing was done. Say which records, with exactly one of `numbers` and `where`.")
            chosen.numbers = chosen.numbers or list((await db.run(_matching(table, chosen))).scalars())
            if (found := found + len(chosen.numbers)) > MAX_BATCH:
                raise BadInput("batch_too_large", limit=MAX_BATCH)


async def _still_chosen(db: Database, table: Table, chosen: Chosen) -> list[int]:
    return list((await db.run(_matching(table, chosen, chosen.numbers))).scalars()) if chosen.where else chosen.numbers


class Setting(Arguments):
    column: str
    value: Typed = Field(description='"" empties the cell.')


class Change(Chosen):
    set: list[Setting] = Field(min_length=1, max_length=200)


class ChangeRecords(OfATable):
    """Set values in records of a table. Filters see the table as it was before this call."""

    changes: list[Change] = Field(min_length=1, max_length=500)


async def _choose_to_change(place: Workplace, wanted: ChangeRecords) -> ChangeRecords:
    await _choose(place, wanted.id, wanted.changes)
    return wanted


async def _change(db: Transaction, place: Workplace, wanted: ChangeRecords) -> Json:
    table = await _lock(db, place, wanted.id)
    records: Records = {}
    for change in wanted.changes:
        cells = cells_from(table, {each.column: each.value for each in change.set})
        records |= {number: records.get(number, {}) | cells for number in await _still_chosen(db, table, change)}
    changed = await changes.change_records(db, table, place.author, records)
    return (await _listed(db, place, table, changed) if changed else {}) | {
        "matched": len(records),
        "changed": len(changed),
    }


class DeleteRecords(Chosen, OfATable):
    """Delete records of a table. To drop very many, keep the others with derive_table."""


async def _choose_to_delete(place: Workplace, wanted: DeleteRecords) -> DeleteRecords:
    await _choose(place, wanted.id, [wanted])
    return wanted


async def _delete(db: Transaction, place: Workplace, wanted: DeleteRecords) -> Json:
    table = await _lock(db, place, wanted.id)
    await changes.delete_records(db, table, place.author, numbers := set(await _still_chosen(db, table, wanted)))
    return (await _listed(db, place, table) if numbers else {}) | {"deleted": len(numbers)}


class ChangeColumns(ColumnChanges, OfATable):
    """Add, rename or remove columns of a table."""


async def _change_columns(db: Transaction, place: Workplace, wanted: ChangeColumns) -> Json:
    await changes.change_columns(db, table := await _lock(db, place, wanted.id), place.author, wanted)
    return await _listed(db, place, table) | outline(await table_of(db, table.item))


class ChangeColumnType(OfATable):
    """Give a column another type, such as number once its odd cells are mended. A value that does not fit is named."""

    column: str
    type: ColumnType


async def _convert(place: Workplace, wanted: ChangeColumnType) -> Retyped:
    async with reading() as db:
        table = await table_of(db, await place.require(db, ItemKind.TABLE, wanted.id, Level.EDIT))
    return await stage_types(table, {wanted.column: wanted.type})


async def _retype(db: Transaction, place: Workplace, retyped: Retyped) -> Json:
    await publish_types(db, table := await _lock(db, place, retyped.table_id), place.author, retyped)
    return await _listed(db, place, table) | outline(await table_of(db, table.item))


CHANGING_TOOLS: list[Tool[Workplace]] = [
    Tool(name="add_records", arguments=AddRecords, run=_add),
    Tool(name="change_records", arguments=ChangeRecords, prepare=_choose_to_change, run=_change),
    Tool(name="delete_records", arguments=DeleteRecords, prepare=_choose_to_delete, run=_delete),
    Tool(name="change_columns", arguments=ChangeColumns, run=_change_columns),
    Tool(name="change_column_type", arguments=ChangeColumnType, prepare=_convert, run=_retype),
]
