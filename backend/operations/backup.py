"""A backup is a zip of `manifest.json`, one JSON line for each row, the files, and the generated secret key.

It is read from the database's own schema and not from the code's, so any version can save any data.
"""

import base64
import os
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import orjson
import sqlalchemy as sa
from pydantic import BaseModel

from backend.conversations.search import holds_the_index
from backend.core.connections import disconnect
from backend.core.database import Database, reading, snapshot
from backend.core.errors import Conflict
from backend.core.secrets import key_path, site_mark
from backend.core.settings import settings
from backend.formats.values import ColumnType
from backend.migrations import revision_of
from backend.tables.storage import holds_records

MANIFEST, KEY = "manifest.json", "secret.key"
_NOT_DATA = ("alembic_version", "worker")
_ATTACHMENTS = sa.text("SELECT id FROM attachment")
_TYPES: dict[type, ColumnType] = {str: ColumnType.TEXT, float: ColumnType.NUMBER, bool: ColumnType.BOOLEAN}


class Manifest(BaseModel):
    revision: str
    site_mark: str
    rows: dict[str, int]
    sheets: dict[str, dict[str, ColumnType]] = {}  # the tables of people's records, which no migration makes


async def tables_of(db: Database) -> dict[str, sa.Table]:
    schema = sa.MetaData()
    await (await db.connection()).run_sync(partial(schema.reflect, only=lambda name, _: not holds_the_index(name)))
    return {name: table for name, table in schema.tables.items() if name not in _NOT_DATA}


async def back_up(path: Path) -> None:
    """The file appears only when it is whole, and never replaces another."""
    if path.exists():
        raise FileExistsError(f"{path} exists already.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                await _write(archive)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
        await disconnect()


async def _write(archive: zipfile.ZipFile) -> None:
    async with snapshot() as db:
        if not (revision := await revision_of(db)):
            raise Conflict("nothing_to_back_up")
        tables = await tables_of(db)
        rows = {name: await _write_table(db, table, archive) for name, table in tables.items()}
        needed = set((await db.run(_ATTACHMENTS)).scalars())
    sheets = {
        name: {each.name: _TYPES[each.type.python_type] for each in table.c if not each.primary_key}
        for name, table in tables.items()
        if holds_records(name)
    }
    # After the rows, since a file is whole before any row points to it.
    for file in settings().folder("files").iterdir():
        with suppress(FileNotFoundError):
            archive.write(file, f"files/{file.name}")
    async with reading() as db:
        if needed - set((await db.run(_ATTACHMENTS)).scalars()):  # its files may have gone before they were saved
            raise Conflict("backup_overtaken")
    manifest = Manifest(revision=revision, site_mark=site_mark(), rows=rows, sheets=sheets)
    archive.writestr(MANIFEST, manifest.model_dump_json())
    if not settings().secret_key:
        archive.write(key_path(), KEY)


def _in_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


async def _write_table(db: Database, table: sa.Table, archive: zipfile.ZipFile) -> int:
    count, result = 0, await (await db.connection()).stream(sa.select(table))
    with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as lines:
        async for rows in result.partitions(100):
            options = orjson.OPT_NAIVE_UTC | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
            lines.write(b"".join(orjson.dumps(row._asdict(), _in_base64, options) for row in rows))
            count += len(rows)
    return count
