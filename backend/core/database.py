"""Transactions, on the embedded SQLite file or on PostgreSQL."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlmodel import SQLModel
from sqlmodel.ext.asyncio.session import AsyncSession

from backend.core import sqlite as embedded_file
from backend.core.columns import table_of
from backend.core.settings import settings

_JSON: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,  # keeps people's text out of logged errors
}


class Database(AsyncSession):
    """A session that may only be able to read."""

    async def run(self, statement: sa.Executable, parameters: Any = None) -> sa.CursorResult[*tuple[Any, ...]]:
        """Run a Core statement, without the ORM's flush and bookkeeping."""
        return await (await self.connection()).execute(statement, parameters)


class Transaction(Database):
    """A session that writes. What it has to tell others is told after its commit, once each."""

    def __init__(self, engine: AsyncEngine) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.afterwards: dict[tuple[Callable[..., None], tuple[Any, ...]], None] = {}

    def after_commit(self, action: Callable[..., None], *arguments: Any) -> None:
        self.afterwards[action, arguments] = None


@asynccontextmanager
async def transaction() -> AsyncIterator[Transaction]:
    """Never nest two, and never wait for the network inside one: SQLite has one writer."""
    async with Transaction(writer()) as db:
        yield db
        await db.commit()
    for action, arguments in db.afterwards:
        action(*arguments)


def reading() -> Database:
    """Use as `async with reading() as db`. Each statement sees the latest commit."""
    return Database(_reader(), expire_on_commit=False, autoflush=False)


def embedded() -> bool:
    return settings().database_url is None


def upsert(model: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    return (sqlite if embedded() else postgresql).insert(table_of(model))


@cache
def writer() -> AsyncEngine:
    if url := settings().database_url:
        address = sa.make_url(url).set(drivername="postgresql+asyncpg")
        if "sslmode" in address.query:  # libpq's name for what asyncpg calls `ssl`
            address = address.update_query_dict({"ssl": str(address.query["sslmode"])})
        return create_async_engine(address.difference_update_query(["sslmode"]), pool_size=15, max_overflow=0, **_JSON)
    engine = _sqlite(1, "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON")
    event.listen(engine.sync_engine, "begin", lambda connection: connection.exec_driver_sql(embedded_file.BEGIN))
    return engine


@cache
def _reader() -> AsyncEngine:
    return _sqlite(4, "query_only=ON") if embedded() else writer().execution_options(isolation_level="AUTOCOMMIT")


def _sqlite(connections: int, *pragmas: str) -> AsyncEngine:
    return create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=str(sqlite_path())),
        async_creator=lambda: embedded_file.connect(sqlite_path(), *pragmas),
        pool_size=connections,
        max_overflow=0,
        pool_reset_on_return=None,
        **_JSON,
    )


def sqlite_path() -> Path:
    return settings().folder() / "cowork.sqlite3"


async def disconnect() -> None:
    for engine in (_reader, writer):
        if engine.cache_info().currsize:
            await engine().dispose()
            engine.cache_clear()
