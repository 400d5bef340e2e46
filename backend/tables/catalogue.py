"""Making, describing and listing tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.core import jobs
from backend.core.database import Database, Transaction
from backend.core.strings import Text, Title
from backend.core.terms import contains
from backend.formats.sheets import MAX_COLUMNS
from backend.formats.values import ColumnType
from backend.sharing.access import Condition, add_item
from backend.sharing.tables import Author, Item, ItemKind
from backend.tables.access import Table, edit_table
from backend.tables.changes import ColumnChanges, NewColumn, change_columns, check_names, log
from backend.tables.storage import add_sheet
from backend.tables.tables import ChangeKind, DataTable, Sheet


class NewTable(BaseModel):
    title: Title
    columns: list[NewColumn] = Field(max_length=MAX_COLUMNS)
    project_id: Text | None = None


class TableChanges(ColumnChanges):
    title: Title | None = None


@dataclass(frozen=True)
class ColumnView:
    name: str
    type: ColumnType


@dataclass(frozen=True)
class TableView:
    id: str
    title: str
    owner_id: str
    project_id: str | None
    columns: list[ColumnView]
    count: int
    notes: list[str]  # what its import left out, or was in doubt of


@dataclass(frozen=True)
class ListedTable:
    id: str
    title: str
    count: int
    changed_at: datetime


def view_table(table: Table) -> TableView:
    item, columns = table.item, [ColumnView(each.name, each.type) for each in table.columns]
    return TableView(item.id, item.name, item.owner_id, item.project_id, columns, table.sheet.count, table.sheet.notes)


async def create_table(db: Transaction, person: Person, author: Author, fields: NewTable) -> Table:
    check_names([each.name for each in fields.columns])
    sheet = await add_sheet(db, [(each.name, each.type) for each in fields.columns])
    return await publish(db, person, author, fields.title, fields.project_id, sheet.id)


async def publish(
    db: Transaction, person: Person, author: Author, title: str, project_id: str | None, sheet_id: str
) -> Table:
    await jobs.cancel(db, jobs.JobKind.DROP_SHEET, sheet_id)
    sheet, item = await db.get_one(Sheet, sheet_id), await add_item(db, ItemKind.TABLE, title, person.id, project_id)
    db.add(row := DataTable(id=item.id, sheet_id=sheet_id))
    table = Table(item, row, sheet, sheet.columns)
    log(db, table, author, ChangeKind.CREATED, sheet.count, None, sheet_id)
    return table


async def change_table(db: Transaction, person: Person, table_id: str, change: TableChanges) -> Item:
    table = await edit_table(db, person, table_id)
    await change_columns(db, table, Author(person.name), change)
    table.item.name = change.title or table.item.name
    return table.item


async def find_tables(db: Database, reachable: Condition, words: str, limit: int) -> Sequence[ListedTable]:
    """By title, the latest changed first."""
    query = select(Item.id, Item.name, Sheet.count, DataTable.changed_at).select_from(Item).join(DataTable).join(Sheet)
    query = query.where(reachable, contains(Item.name, words)).order_by(col(DataTable.changed_at).desc())
    return [ListedTable(*row) for row in await db.exec(query.limit(limit))]
