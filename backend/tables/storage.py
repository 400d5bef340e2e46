"""The SQL tables that hold records. Only generated names ever reach a statement's text."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlmodel import col, delete, select, update

from backend.core import clock, jobs
from backend.core.connections import embedded
from backend.core.database import Transaction, snapshot, transaction
from backend.core.errors import BadInput
from backend.formats.sheets import MAX_RECORDS
from backend.formats.spool import Batch, batch_length, read_batches, write_batch
from backend.formats.values import ColumnType
from backend.tables.tables import STORAGE_PREFIX, Column, DataTable, Sheet

UNPUBLISHED_SECONDS = 3600
REPLACED_DAYS = 30

SQL_TYPES: dict[ColumnType, Any] = {
    ColumnType.TEXT: sa.Text,
    ColumnType.NUMBER: sa.Double,
    ColumnType.DATE: sa.Text,
    ColumnType.BOOLEAN: sa.Boolean,
}


def holds_records(sql_name: str) -> bool:
    return sql_name.startswith(f"{STORAGE_PREFIX}_")


def sql_of(sheet: Sheet, columns: Sequence[Column] | None = None) -> sa.TableClause:
    typed = (sa.column(each.key, SQL_TYPES[each.type]) for each in columns or sheet.columns)
    return sa.table(sheet.id, sa.column("number", sa.Integer), *typed)


async def create_storage(db: Transaction, name: str, types: Mapping[str, ColumnType]) -> None:
    number = sa.Column("number", sa.Integer, primary_key=True, autoincrement=False)
    columns = (sa.Column(key, SQL_TYPES[kind]) for key, kind in types.items())
    await db.run(sa.schema.CreateTable(sa.Table(name, sa.MetaData(), number, *columns)))


async def add_storage_column(db: Transaction, sheet: Sheet, name: str, kind: ColumnType) -> Column:
    column = Column(key=f"c{sheet.keys_used}", name=name, type=kind)
    sheet.keys_used += 1
    sql_type = SQL_TYPES[kind]().compile((await db.connection()).dialect)
    await db.run(sa.text(f"ALTER TABLE {sheet.id} ADD COLUMN {column.key} {sql_type}"))
    return column


async def add_sheet(db: Transaction, named: Sequence[tuple[str, ColumnType]], last_number: int = 0) -> Sheet:
    """It is dropped after a while, unless a table points to it by then."""
    columns = [Column(key=f"c{number}", name=name, type=kind) for number, (name, kind) in enumerate(named)]
    shown = [each.model_dump(mode="json") for each in columns]
    db.add(sheet := Sheet(shown=shown, keys_used=len(columns), last_number=last_number))
    await create_storage(db, sheet.id, {each.key: each.type for each in columns})
    await jobs.schedule(db, jobs.JobKind.DROP_SHEET, sheet.id, clock.after(UNPUBLISHED_SECONDS))
    return sheet


async def load_sheet(
    named: Sequence[tuple[str, ColumnType]], spool: Path, notes: list[str], after: int | None = 0
) -> str:
    """Fill a new sheet, a short transaction at a time, and return its id.

    Its records are numbered from `after` on. With None, each batch begins with their numbers.
    """
    async with transaction() as db:
        sheet = await add_sheet(db, named, after or 0)
        sheet.notes = notes
    keys, count = ["number", *(each.key for each in sheet.columns)], 0
    for batch in read_batches(spool):
        if after is not None:
            batch.insert(0, range(after + count + 1, after + count + 1 + len(batch[0])))
        count += len(batch[0])
        async with transaction() as db:
            await db.exec(update(Sheet).where(col(Sheet.id) == sheet.id).values(count=count, last_number=batch[0][-1]))
            await _copy(db, sheet.id, keys, list(zip(*batch, strict=True)))
    return sheet.id


async def _copy(db: Transaction, name: str, keys: list[str], records: list[tuple[Any, ...]]) -> None:
    connection = await db.connection()
    if embedded():
        await connection.exec_driver_sql(f"INSERT INTO {name} VALUES ({','.join('?' * len(keys))})", records)  # noqa: S608
    else:
        driver: Any = (await connection.get_raw_connection()).driver_connection
        await driver.copy_records_to_table(name, records=records, columns=keys)


async def spool_records(query: sa.Select[*tuple[Any, ...]], spool: Path) -> None:
    """As they were at one moment."""
    count = 0
    with spool.open("wb") as file:
        async with snapshot() as db:
            result = await (await db.connection()).stream(query)
            async for rows in result.partitions(batch_length(len(query.selected_columns)) // 3 + 1):
                if (count := count + len(rows)) > MAX_RECORDS:
                    raise BadInput("too_many_records", limit=MAX_RECORDS)
                batch: Batch = list(zip(*rows, strict=True))
                await asyncio.to_thread(write_batch, file, batch)


async def drop_if_unused(lease: jobs.Lease) -> None:
    async with transaction() as db:
        await jobs.finish(db, lease)
        if not (await db.exec(select(DataTable.id).where(DataTable.sheet_id == lease.subject_id))).first():
            await db.exec(delete(Sheet).where(col(Sheet.id) == lease.subject_id))
            await db.run(sa.schema.DropTable(sa.Table(lease.subject_id, sa.MetaData()), if_exists=True))
