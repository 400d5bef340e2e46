"""`python -m backend.migrations NUMBER MESSAGE` drafts the migration that the tables now need."""

import asyncio
import os
import sys
import tempfile
from typing import Any, Literal

import sqlalchemy as sa
from alembic import command

import backend.worker.handlers  # noqa: F401 - defines every table  # pyright: ignore[reportUnusedImport]
from backend.core.connections import disconnect
from backend.core.database import transaction
from backend.migrations import alembic_config, migrate


def _plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A migration names only SQLAlchemy's own types, so it does not change when the code does."""
    if kind == "type" and isinstance(item, sa.Enum):
        return f"sa.String({item.length})"
    if kind == "type" and isinstance(item, sa.TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


def _draft(connection: sa.Connection, number: str, message: str) -> None:
    config = alembic_config(connection)
    config.attributes["render_item"] = _plain_type
    command.revision(config, message, autogenerate=True, rev_id=number)


async def _main(number: str, message: str) -> None:
    await migrate()
    async with transaction() as db:
        await (await db.connection()).run_sync(_draft, number, message)
    await disconnect()


with tempfile.TemporaryDirectory() as folder:
    os.environ["COWORK_DATA_DIR"] = folder
    asyncio.run(_main(*sys.argv[1:]))
