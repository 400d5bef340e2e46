"""Restoring a backup, into either database, in one transaction: first its own schema and rows, then the migrations."""

import base64
import itertools
import zipfile
import zlib
from datetime import date, datetime
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlmodel import col, update

from backend.conversations.tables import Card, CardStatus
from backend.core.connections import disconnect, embedded
from backend.core.database import Transaction, transaction
from backend.core.errors import BadInput, Conflict
from backend.core.files import file_path, write_files
from backend.core.jobs import Job
from backend.core.secrets import adopt_key, site_mark
from backend.core.settings import settings
from backend.migrations import revision_of, upgrade
from backend.operations.backup import KEY, MANIFEST, Manifest, tables_of
from backend.tables.storage import create_storage

BATCH = 200


async def restore_from(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            async with transaction() as db:
                await _restore(db, archive, Manifest.model_validate_json(archive.read(MANIFEST)))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise BadInput("not_a_backup", detail=type(error).__name__) from None
    finally:
        await disconnect()


async def _restore(db: Transaction, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    await _require_alone(db)
    await _clear_unused(db)
    await upgrade(db, manifest.revision)
    for name, types in manifest.sheets.items():
        await create_storage(db, name, types)
    tables = await tables_of(db)
    await db.run(sa.delete(tables["site"]))  # a migration makes its row
    for name, table in tables.items():
        if await _insert(db, table, archive) != manifest.rows[name]:
            raise ValueError(name)
    if not embedded():  # it alters no table that has checks pending
        await db.run(sa.text("SET CONSTRAINTS ALL IMMEDIATE"))
    await upgrade(db, "head")
    await db.exec(update(Job).values(worker_id=None, token=None))
    await db.exec(update(Card).where(col(Card.status) == CardStatus.APPROVED).values(maybe_done=True))
    await db.exec(update(Card).where(col(Card.status) == CardStatus.PENDING).values(restored=True))
    brings_key = KEY in archive.namelist() and not settings().secret_key
    if not brings_key and site_mark() != manifest.site_mark:
        raise Conflict("backup_key_differs")
    for name in archive.namelist():
        # A file never changes, so one that is there is right. The site that is being moved may still need it.
        if name.startswith("files/") and not file_path(Path(name).name).exists():
            write_files({Path(name).name: archive.read(name)})
    if brings_key:
        adopt_key(archive.read(KEY))


async def _require_alone(db: Transaction) -> None:
    """A running process would go on with its old key. On SQLite the data folder's lock keeps it away."""
    others = "datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
    if not embedded() and (await db.run(sa.text(f"SELECT 1 FROM pg_stat_activity WHERE {others}"))).first():  # noqa: S608
        raise Conflict("database_in_use")


async def _clear_unused(db: Transaction) -> None:
    """A Cowork that was started here but never got an account has left only its empty tables."""
    tables = await tables_of(db)
    if tables and (not await revision_of(db) or (await db.run(sa.select(tables["person"]).limit(1))).first()):
        raise Conflict("database_not_empty")
    if tables:
        await db.run(sa.text(f"DROP {'TABLE' if embedded() else 'INDEX'} IF EXISTS wording_index"))
        await (await db.connection()).run_sync(tables["person"].metadata.drop_all)


async def _insert(db: Transaction, table: sa.Table, archive: zipfile.ZipFile) -> int:
    kinds = {sa.DateTime: datetime.fromisoformat, sa.Date: date.fromisoformat, sa.LargeBinary: base64.b64decode}
    readers = {each.name: read for each in table.c for kind, read in kinds.items() if isinstance(each.type, kind)}

    def row_of(line: bytes) -> dict[str, Any]:
        row = orjson.loads(line)
        return row | {name: read(row[name]) for name, read in readers.items() if row[name]}

    count = 0
    with archive.open(f"tables/{table.name}.jsonl") as lines:
        while rows := [row_of(line) for line in itertools.islice(lines, BATCH)]:
            await db.run(sa.insert(table), rows)
            count += len(rows)
    return count
