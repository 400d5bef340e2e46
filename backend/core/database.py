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
from backend.core.outages import Outage, outage_of
from backend.core.settings import settings

_JSON: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,  # keeps people's text out of logged errors
}


class Database(AsyncSession):
    """A session that may only be able to read."""

    async def __aexit__(self, type_: Any, value: Any, traceback: Any) -> None:
        try:
            await super().__aexit__(type_, value, traceback)
        except Exception as error:
            raise outage_of(value or error) or error from None
        if outage := outage_of(value):
            raise outage from value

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
async def transaction(*, urgent: bool = False) -> AsyncIterator[Transaction]:
    """Never nest two, and never wait for the network inside one: SQLite has one writer.

    On PostgreSQL an `urgent` one has a connection of its own, so that it does not queue behind a backlog.
    """
    async with Transaction(_urgent_writer() if urgent else writer()) as db:
        yield db
        await db.commit()
    for action, arguments in db.afterwards:
        action(*arguments)


def reading() -> Database:
    """Use as `async with reading() as db`. Each statement sees the latest commit."""
    return Database(_reader(), expire_on_commit=False, autoflush=False)


def scanning() -> Database:
    """As `reading`, for statements that may take long. On SQLite they leave the event loop."""
    return Database(_scanner(), expire_on_commit=False, autoflush=False)


@asynccontextmanager
async def snapshot() -> AsyncIterator[Database]:
    """Reads everything as it was at one moment, while others go on writing."""
    async with scanning() if embedded() else Database(writer()) as db:
        if embedded():
            await db.run(sa.text("BEGIN"))
        else:
            await db.run(sa.text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
            await db.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        yield db


def embedded() -> bool:
    return settings().database_url is None


def upsert(model: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    return (sqlite if embedded() else postgresql).insert(table_of(model))


@cache
def writer() -> AsyncEngine:
    if url := settings().database_url:
        return _postgresql(15, sa.make_url(url))
    engine = _sqlite(1, "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON")
    event.listen(engine.sync_engine, "begin", lambda connection: connection.exec_driver_sql(embedded_file.BEGIN))
    return engine


@cache
def _urgent_writer() -> AsyncEngine:
    return _postgresql(1, sa.make_url(url)) if (url := settings().database_url) else writer()


@cache
def _reader() -> AsyncEngine:
    return _sqlite(4, "query_only=ON") if embedded() else writer().execution_options(isolation_level="AUTOCOMMIT")


@cache
def _scanner() -> AsyncEngine:
    return _sqlite(4, "query_only=ON", in_thread=True) if embedded() else _reader()


def _postgresql(connections: int, address: sa.URL) -> AsyncEngine:
    # A process that is frozen inside a transaction must not keep its locks from the others.
    idle_milliseconds = round(max(settings().lease_seconds / 2, 2) * 1000)
    engine = create_async_engine(
        address.set(drivername="postgresql+asyncpg").difference_update_query(["sslmode"]),
        pool_size=connections,
        max_overflow=0,
        connect_args={
            "ssl": address.query.get("sslmode"),  # libpq's name for it
            "timeout": 10,
            "server_settings": {"idle_in_transaction_session_timeout": str(idle_milliseconds)},
        },
        **_JSON,
    )

    @event.listens_for(engine.sync_engine, "do_connect")
    def _connect(dialect: sa.Dialect, _record: object, arguments: Any, options: Any) -> Any:
        try:
            return dialect.connect(*arguments, **options)
        except Exception as error:
            raise Outage("database_away", str(error)) from error

    return engine


def _sqlite(connections: int, *pragmas: str, in_thread: bool = False) -> AsyncEngine:
    return create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=str(sqlite_path())),
        async_creator=lambda: embedded_file.connect(sqlite_path(), *pragmas, in_thread=in_thread),
        pool_size=connections,
        max_overflow=0,
        pool_reset_on_return=None,
        **_JSON,
    )


def sqlite_path() -> Path:
    return settings().folder() / "cowork.sqlite3"


async def disconnect() -> None:
    for engine in (_scanner, _reader, _urgent_writer, writer):
        if engine.cache_info().currsize:
            await engine().dispose()
            engine.cache_clear()
