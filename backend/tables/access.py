"""A table with its present sheet, for whoever has been let in."""

from dataclasses import dataclass

from sqlalchemy import bindparam
from sqlmodel import select

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput
from backend.core.rows import Rows
from backend.core.strings import one_line
from backend.formats.sheets import MAX_CELL
from backend.formats.values import ColumnType, Value, as_text, read_value
from backend.sharing.access import access_item, open_item
from backend.sharing.tables import Item, ItemKind, Level
from backend.tables.tables import Column, DataTable, Sheet


@dataclass(frozen=True)
class Table:
    item: Item
    row: DataTable
    sheet: Sheet
    columns: list[Column]

    def column(self, name: str) -> Column:
        exact = (each for each in self.columns if each.name == name)
        alike = (each for each in self.columns if each.name.casefold() == name.strip().casefold())
        if column := next(exact, None) or next(alike, None):
            return column
        raise no_such_column(name, [each.name for each in self.columns])

    def record_id(self, number: int) -> str:
        return f"rec_{self.item.id.partition('_')[2]}_{number}"


def no_such_column(name: str, names: list[str]) -> BadInput:
    return BadInput("no_such_column", name=one_line(name, 100), names=", ".join(names))


def record_in(record_id: str) -> tuple[str, int]:
    """The table's id and the record's number. For what is no record's id, a table that does not exist."""
    prefix, table, number = [*record_id.split("_", 2), "", ""][:3]
    valid = prefix == "rec" and number.isascii() and number.isdecimal() and len(number) < 10  # noqa: PLR2004
    return (f"tbl_{table}", int(number)) if valid else ("", 0)


_WITH_SHEET = Rows(select(DataTable.id).join(Sheet).where(DataTable.id == bindparam("id")), DataTable, Sheet)


async def table_of(db: Database, item: Item) -> Table:
    [row] = await db.load(_WITH_SHEET, id=item.id)
    sheet = await db.get_one(Sheet, row.sheet_id)
    return Table(item, row, sheet, sheet.columns)


async def lock_table(db: Transaction, item: Item) -> Table:
    await db.get(DataTable, item.id, with_for_update=True)
    return await table_of(db, item)


async def open_table(db: Database, person: Person, table_id: str) -> Table:
    return await table_of(db, await open_item(db, person, table_id, ItemKind.TABLE))


async def edit_table(db: Transaction, person: Person, table_id: str) -> Table:
    return await lock_table(db, await access_item(db, person, table_id, Level.EDIT, ItemKind.TABLE))


def value_for(column: Column, given: Value | int) -> Value:
    """From JSON, or as it was typed."""
    if isinstance(given, float) and column.type is ColumnType.NUMBER:
        return given
    if len(typed := as_text(given)) > MAX_CELL:
        raise BadInput("value_too_long", column=column.name, limit=MAX_CELL)
    try:
        return read_value(typed, column.type)
    except ValueError:
        raise BadInput(f"value_no_{column.type}", column=column.name, value=one_line(typed, 60)) from None
