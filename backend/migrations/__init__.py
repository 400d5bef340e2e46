"""Alembic migrations, which run at every start."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError

from backend.conversations.search import holds_the_index
from backend.core.connections import embedded
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import Conflict
from backend.tables.storage import holds_records

_ADVISORY_LOCK = 0xC0_0C


def of_the_schema(name: str | None, kind: str, _parents: object) -> bool:
    """The SQL tables of people's records are data, and the search index is each database's own."""
    return not (kind == "table" and holds_records(name or "")) and not holds_the_index(name or "")


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


async def migrate() -> None:
    async with transaction() as db:
        await upgrade(db, "head")


async def upgrade(db: Transaction, revision: str) -> None:
    """In the caller's transaction, and one process at a time."""
    if not embedded():
        await db.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
        await db.run(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    try:
        await (await db.connection()).run_sync(lambda connection: command.upgrade(alembic_config(connection), revision))
    except CommandError as error:
        raise Conflict("newer_data", detail=error) from None


async def revision_of(db: Database) -> str | None:
    connection = await db.connection()
    return await connection.run_sync(lambda plain: MigrationContext.configure(plain).get_current_revision())


async def is_current(db: Database) -> bool:
    return await revision_of(db) == ScriptDirectory(Path(__file__).parent).get_current_head()
