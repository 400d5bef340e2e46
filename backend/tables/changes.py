"""Changing a table. Each change is kept with what it overwrote, so that it can be undone."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, Field
from sqlalchemy.orm import defer
from sqlmodel import col, select

from backend.core import clock, jobs
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.strings import Name, Text, one_line
from backend.formats.sheets import MAX_COLUMNS, MAX_RECORDS
from backend.formats.values import ColumnType, Value, as_text
from backend.loop.tools import Arguments
from backend.sharing.tables import Author
from backend.tables.access import Table, value_for
from backend.tables.storage import REPLACED_DAYS, add_storage_column, sql_of
from backend.tables.tables import ChangeKind, Column, Sheet, TableChange

MAX_BATCH = 5000
MAX_BATCH_CELLS = 50_000
MAX_KEYS = 1000  # columns that a sheet has ever had
SUMMARY_LINES = 5
_WHOLE_SHEET = (ChangeKind.REPLACED, ChangeKind.RETYPED)

Cells = dict[str, Value]  # by column key
Records = dict[int, Cells]  # by number


class NewColumn(Arguments):
    name: Annotated[Name, AfterValidator(lambda name: " ".join(name.split()))]
    type: ColumnType


class Renaming(Arguments):
    column: Text
    name: Name


class ColumnChanges(Arguments):
    add: list[NewColumn] = Field([], max_length=MAX_COLUMNS)
    rename: list[Renaming] = Field([], max_length=MAX_COLUMNS)
    remove: list[Text] = Field([], max_length=MAX_COLUMNS)


@dataclass(frozen=True)
class ChangeView:
    id: str
    at: datetime
    person: str
    agent: str | None
    kind: ChangeKind
    count: int
    summary: list[str]
    is_undo: bool
    undone: bool


def cells_from(table: Table, values: Mapping[str, Value | int]) -> Cells:
    return {(column := table.column(name)).key: value_for(column, value) for name, value in values.items()}


def check_batch(records: int, columns: int) -> None:
    if records > (limit := min(MAX_BATCH, MAX_BATCH_CELLS // max(columns, 1))):
        raise BadInput("batch_too_large", limit=limit)


def check_names(names: Sequence[str]) -> None:
    if not names or len(names) > MAX_COLUMNS:
        raise BadInput("too_many_columns" if names else "no_columns", limit=MAX_COLUMNS)
    if repeated := [name for place, name in enumerate(names) if name in names[:place]]:
        raise Conflict("column_name_taken", name=repeated[0])


async def add_records(db: Transaction, table: Table, author: Author, records: Sequence[Cells]) -> list[int]:
    check_batch(len(records), len(table.columns))
    numbered = dict(enumerate(records, table.sheet.last_number + 1))
    table.sheet.last_number += len(records)
    await _write(db, table, author, {}, numbered)
    return list(numbered)


async def change_records(db: Transaction, table: Table, author: Author, wanted: Records) -> list[int]:
    """Return the numbers of those that were not so already."""
    keys = {key for cells in wanted.values() for key in cells}
    check_batch(len(wanted), len(keys))
    stored = await read_cells(db, table, wanted, keys)
    after = {number: {k: v for k, v in cells.items() if stored[number][k] != v} for number, cells in wanted.items()}
    after = {number: cells for number, cells in after.items() if cells}
    await _write(db, table, author, {n: {key: stored[n][key] for key in cells} for n, cells in after.items()}, after)
    return list(after)


async def delete_records(db: Transaction, table: Table, author: Author, numbers: Collection[int]) -> None:
    check_batch(len(numbers), len(table.columns))
    await _write(db, table, author, await read_cells(db, table, numbers), {})


async def read_cells(db: Database, table: Table, numbers: Collection[int], keys: Collection[str] = ()) -> Records:
    """Without `keys`, all that is stored, a removed column's values included."""
    found = await _find_cells(db, table, numbers, keys)
    if missing := [number for number in numbers if number not in found]:
        raise NotFound("no_such_record", number=missing[0])
    return found


async def _find_cells(db: Database, table: Table, numbers: Collection[int], keys: Collection[str] = ()) -> Records:
    sql = _whole(table)
    columns = [each for each in sql.c if each.name != "number" and (each.name in keys or not keys)]
    rows = await db.run(sa.select(sql.c.number, *columns).where(sql.c.number.in_(list(numbers))))
    names = [each.name for each in columns]
    return {number: dict(zip(names, values, strict=True)) for number, *values in rows}


def _whole(table: Table) -> sa.TableClause:
    sql = sql_of(table.sheet, table.columns)
    for key in (f"c{number}" for number in range(table.sheet.keys_used)):
        if key not in sql.c:
            sql.append_column(sa.column(key))
    return sql


async def _write(
    db: Transaction, table: Table, author: Author, before: Records, after: Records, *, is_undo: bool = False
) -> None:
    """With no `before` the records are added, and with no `after` deleted."""
    sql, kind = (
        _whole(table),
        ChangeKind.CHANGED if before and after else ChangeKind.ADDED if after else ChangeKind.DELETED,
    )
    if not before and not after:
        return
    table.sheet.count += len(after) - len(before)
    if table.sheet.count > MAX_RECORDS:
        raise BadInput("too_many_records", limit=MAX_RECORDS)
    alike = defaultdict[tuple[str, ...], list[dict[str, Any]]](list)  # one statement for each set of columns
    for number, cells in after.items():
        alike[tuple(cells)].append(cells | {"the_number" if before else "number": number})
    for rows in alike.values():
        await db.run(
            sa.update(sql).where(sql.c.number == sa.bindparam("the_number")) if before else sa.insert(sql), rows
        )
    if not after:
        await db.run(sa.delete(sql).where(sql.c.number.in_(list(before))))
    summary = list(itertools.islice(_differences(table, before, after), SUMMARY_LINES))
    stored = [[[number, cells] for number, cells in each.items()] for each in (before, after)]
    log(db, table, author, kind, len(after or before), *stored, summary=summary, is_undo=is_undo)


def _differences(table: Table, before: Records, after: Records) -> Iterator[str]:
    for number, cells in (after or before).items():
        shown = [each for each in table.columns if each.key in cells]
        if before and after:
            for each in shown:
                was, now = (one_line(as_text(side[number][each.key]), 40) or "∅" for side in (before, after))
                yield f"#{number} {each.name}: {was} → {now}"
        else:
            yield f"#{number} " + one_line(" · ".join(filter(None, (as_text(cells[each.key]) for each in shown))), 80)


def log(
    db: Transaction, table: Table, author: Author, kind: ChangeKind, count: int, before: Any, after: Any, **more: Any
) -> None:
    about = {"table_id": table.item.id, "sheet_id": table.row.sheet_id, "person": author.person, "agent": author.agent}
    db.add(change := TableChange(**about, kind=kind, count=count, before=before, after=after, **more))
    table.row.changed_at = change.at


async def change_columns(db: Transaction, table: Table, author: Author, changes: ColumnChanges) -> None:
    removed = {table.column(name).key for name in changes.remove}
    names = {table.column(each.column).key: each.name for each in changes.rename}
    kept = [each.model_copy(update={"name": names.get(each.key, each.name)}) for each in table.columns]
    kept = [each for each in kept if each.key not in removed]
    check_names([each.name for each in (*kept, *changes.add)])
    if table.sheet.keys_used + len(changes.add) > MAX_KEYS:
        raise BadInput("too_many_columns_ever", limit=MAX_KEYS)
    added = [await add_storage_column(db, table.sheet, each.name, each.type) for each in changes.add]
    _set_columns(db, table, author, [*kept, *added])


def _set_columns(
    db: Transaction, table: Table, author: Author, columns: list[Column], *, is_undo: bool = False
) -> None:
    was, now = ({each.key: each.name for each in side} for side in (table.columns, columns))
    summary = [f"{was.get(key, '∅')} → {now.get(key, '∅')}" for key in was | now if was.get(key) != now.get(key)]
    before, table.sheet.shown = table.sheet.shown, [each.model_dump(mode="json") for each in columns]
    if summary:
        stored = len(summary), before, table.sheet.shown
        log(db, table, author, ChangeKind.COLUMNS, *stored, summary=summary[:SUMMARY_LINES], is_undo=is_undo)


async def replace_sheet(
    db: Transaction, table: Table, author: Author, sheet_id: str, kind: ChangeKind = ChangeKind.REPLACED, **more: Any
) -> None:
    await jobs.cancel(db, jobs.JobKind.DROP_SHEET, sheet_id)
    if not (sheet := await db.get(Sheet, sheet_id)):
        raise Conflict("undo_too_late", days=REPLACED_DAYS)
    await jobs.schedule(db, jobs.JobKind.DROP_SHEET, table.sheet.id, clock.after(REPLACED_DAYS * 86400))
    table.row.sheet_id, sheet.last_number = sheet.id, max(sheet.last_number, table.sheet.last_number)
    log(db, table, author, kind, sheet.count, table.sheet.id, sheet.id, **more)


async def undo(db: Transaction, table: Table, author: Author, change_id: str) -> None:
    """It is refused if it would overwrite a later change. It is a change itself, and so can be undone."""
    change = await db.get(TableChange, change_id)
    if not change or change.table_id != table.item.id:
        raise NotFound
    if change.undone or change.kind is ChangeKind.CREATED:
        raise Conflict("nothing_to_undo")
    if change.sheet_id != table.sheet.id or (change.kind is ChangeKind.COLUMNS and change.after != table.sheet.shown):
        raise Conflict("changed_since")
    if _hides_later_work(change) and await _worked_on_since(db, change):
        raise Conflict("changed_since")
    change.undone, is_undo = True, not change.is_undo  # undoing an undo does the thing again
    if change.kind in _WHOLE_SHEET:
        await replace_sheet(db, table, author, change.before, change.kind, summary=change.summary, is_undo=is_undo)
    elif change.kind is ChangeKind.COLUMNS:
        _set_columns(db, table, author, [Column.model_validate(each) for each in change.before], is_undo=is_undo)
    else:
        before, after = dict(change.before), dict(change.after)
        stored = await _find_cells(db, table, after or before, {key for each in before.values() for key in each})
        if stored.keys() != after.keys() or any(
            _differs(stored[n], cells, whole=not before) for n, cells in after.items()
        ):
            raise Conflict("changed_since")
        await _write(db, table, author, after, before, is_undo=is_undo)


def _hides_later_work(change: TableChange) -> bool:
    if change.kind is ChangeKind.COLUMNS:
        return bool({each["key"] for each in change.after} - {each["key"] for each in change.before})
    return change.kind in _WHOLE_SHEET


async def _worked_on_since(db: Database, change: TableChange) -> bool:
    later = select(TableChange.id).where(TableChange.table_id == change.table_id, TableChange.id > change.id)
    return (
        await db.exec(later.where(~col(TableChange.undone), ~col(TableChange.is_undo)).limit(1))
    ).first() is not None


def _differs(stored: Cells, written: Cells, *, whole: bool) -> bool:
    return any(stored[key] != written.get(key) for key in (stored if whole else written))


async def latest_changes(db: Database, table: Table, limit: int) -> list[ChangeView]:
    query = select(TableChange).options(defer(TableChange.before), defer(TableChange.after))
    rows = await db.exec(
        query.where(TableChange.table_id == table.item.id).order_by(col(TableChange.id).desc()).limit(limit)
    )
    return [ChangeView(**{name: getattr(each, name) for name in ChangeView.__annotations__}) for each in rows]
