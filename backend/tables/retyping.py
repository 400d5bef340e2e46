"""Giving columns another type. The records are copied to a new sheet, so it is all or nothing, and can be undone."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from backend.accounts.tables import Person
from backend.core.database import Transaction, reading, transaction
from backend.core.errors import Conflict
from backend.formats.apart import apart, scratch
from backend.formats.retyping import retype_records
from backend.formats.values import ColumnType
from backend.sharing.access import access_item
from backend.sharing.tables import Author, ItemKind, Level
from backend.tables.access import Table, edit_table, table_of
from backend.tables.catalogue import TableChanges, change_table
from backend.tables.changes import replace_sheet
from backend.tables.storage import load_sheet, spool_records, sql_of
from backend.tables.tables import ChangeKind


@dataclass(frozen=True)
class Retyped:
    table_id: str
    sheet_id: str
    based_on: datetime
    summary: list[str]


async def stage_types(table: Table, wanted: dict[str, ColumnType]) -> Retyped:
    types, sql = {table.column(name).name: kind for name, kind in wanted.items()}, sql_of(table.sheet, table.columns)
    columns = [(each.name, types.get(each.name, each.type)) for each in table.columns]
    changed = {place: column for place, column in enumerate(columns, 1) if column[0] in types}
    async with scratch() as folder:
        await spool_records(sa.select(sql).order_by(sql.c.number), folder / "old")
        await apart(retype_records, folder / "old", folder / "new", changed)
        sheet_id = await load_sheet(columns, folder / "new", [], None)
    return Retyped(table.item.id, sheet_id, table.row.changed_at, list(types))


async def publish_types(db: Transaction, table: Table, author: Author, retyped: Retyped) -> None:
    if table.row.changed_at != retyped.based_on:
        raise Conflict("changed_meanwhile")
    await replace_sheet(db, table, author, retyped.sheet_id, ChangeKind.RETYPED, summary=retyped.summary)


async def redesign_table(person: Person, table_id: str, types: dict[str, ColumnType], change: TableChanges) -> None:
    """Change column types, columns and the title, all or nothing. `types` goes by the names that columns have now."""
    async with reading() as db:
        table = await table_of(db, await access_item(db, person, table_id, Level.EDIT, ItemKind.TABLE))
    wanted = {n: kind for n, kind in types.items() if n not in change.remove and table.column(n).type is not kind}
    retyped = await stage_types(table, wanted) if wanted else None
    async with transaction() as db:
        if retyped:
            await publish_types(db, await edit_table(db, person, table_id), Author(person.name), retyped)
        await change_table(db, person, table_id, change)
