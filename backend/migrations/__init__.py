"""Alembic migrations, which run at every start."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from backend.core.database import embedded, transaction
from backend.core.errors import Conflict

_ADVISORY_LOCK = 0xC0_0C


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


async def migrate() -> None:
    """In one transaction, and one process at a time."""
    async with transaction() as db:
        if not embedded():
            await db.run(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        try:
            await (await db.connection()).run_sync(
                lambda connection: command.upgrade(alembic_config(connection), "head")
            )
        except CommandError as error:
            raise Conflict("newer_data", detail=error) from None
