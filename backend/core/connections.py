"""Connections to the embedded SQLite file or to PostgreSQL. Each is used both through SQLAlchemy and directly."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from backend.core import sqlite as embedded_file
from backend.core.outages import Outage
from backend.core.settings import settings

WAIT_SECONDS = 30
SCANS_AT_ONCE = 8  # on PostgreSQL, of the 15 connections
_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,  # keeps people's text out of logged errors
    "poolclass": sa.NullPool,
}


class Link:
    """SQLAlchemy believes that it is in one endless transaction. The real ones begin and end here."""

    def __init__(self, connection: AsyncConnection, driver: Any) -> None:
        self.connection, self.driver, self.dialect = connection, driver, connection.dialect
        self.embedded, self.in_transaction, self._transaction = self.dialect.name == "sqlite", False, None

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Sequence[Any]]:
        return await self.driver.fetch(sql, *arguments)

    async def begin(self, *, writing: bool) -> None:
        self.in_transaction = True
        if self.embedded:
            await (self.driver.begin_writing() if writing else self.fetch("BEGIN"))
        else:
            self._transaction = self.driver.transaction(
                **({} if writing else {"isolation": "repeatable_read", "readonly": True})
            )
            await self._transaction.start()

    async def end(self, *, commit: bool) -> None:
        if self.in_transaction:
            ending: Any = self._transaction or self.driver
            await (ending.commit() if commit else ending.rollback())
            self.in_transaction = False

    @property
    def lost(self) -> bool:
        return self.connection.invalidated or (not self.embedded and self.driver.is_closed())

    async def drop(self) -> None:
        with suppress(Exception):
            await self.connection.invalidate()
            await self.connection.close()


class Pool:
    """The link that was used last is used next, since it has the most statements prepared."""

    def __init__(self, engine: AsyncEngine, size: int) -> None:
        self.engine, self.places, self.idle = engine, asyncio.Semaphore(size), list[Link]()

    async def take(self) -> Link:
        if self.places.locked():
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    await self.places.acquire()
            except TimeoutError:
                raise Outage("database_away", "every connection is in use") from None
        else:
            await self.places.acquire()
        try:
            while self.idle:
                if not (link := self.idle.pop()).lost:
                    return link
                await link.drop()
            return await self._connect()
        except BaseException:
            self.places.release()
            raise

    async def _connect(self) -> Link:
        try:
            connection = await self.engine.connect()
            await connection.begin()
            return Link(connection, (await connection.get_raw_connection()).driver_connection)
        except Exception as error:
            if embedded():
                raise
            raise Outage("database_away", str(error)) from error

    def give_back(self, link: Link) -> None:
        self.idle.append(link)
        self.places.release()

    async def clean_up(self, link: Link, *, sound: bool) -> None:
        """For a link that is still in a transaction, or was interrupted in the middle of a statement."""
        try:
            if sound:
                with suppress(Exception):
                    await link.end(commit=False)
                    self.idle.append(link)
                    return
            # After a failover the idle ones are dead too, and each would interrupt a job of its own to show it.
            stale, self.idle = (self.idle, []) if link.lost else ([], self.idle)
            await asyncio.gather(*(each.drop() for each in (link, *stale)))
        finally:
            self.places.release()


def embedded() -> bool:
    return settings().database_url is None


def sqlite_path() -> Path:
    return settings().folder() / "cowork.sqlite3"


@cache
def writers() -> Pool:
    if embedded():
        return _sqlite(1, "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "busy_timeout=0")
    return _postgresql(15)


@cache
def urgent_writers() -> Pool:
    return writers() if embedded() else _postgresql(1)


@cache
def readers() -> Pool:
    return _sqlite(4, "query_only=ON") if embedded() else writers()


@cache
def scanners() -> Pool:
    return _sqlite(SCANS_AT_ONCE, "query_only=ON", in_thread=True) if embedded() else writers()


def _postgresql(size: int) -> Pool:
    address = sa.make_url(settings().database_url or "")
    # A process that is frozen inside a transaction must not keep its locks from the others.
    idle_milliseconds = round(max(settings().lease_seconds / 2, 2) * 1000)
    options = {
        "ssl": address.query.get("sslmode"),  # libpq's name for it
        "timeout": 10,
        "statement_cache_size": 500,
        "max_cached_statement_lifetime": 0,
        "server_settings": {"idle_in_transaction_session_timeout": str(idle_milliseconds)},
    }
    address = address.set(drivername="postgresql+asyncpg").difference_update_query(["sslmode"])
    return Pool(create_async_engine(address, isolation_level="AUTOCOMMIT", connect_args=options, **_OPTIONS), size)


def _sqlite(size: int, *pragmas: str, in_thread: bool = False) -> Pool:
    engine = create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=str(sqlite_path())),
        async_creator=lambda: embedded_file.connect(sqlite_path(), *pragmas, in_thread=in_thread),
        **_OPTIONS,
    )
    return Pool(engine, size)


async def disconnect() -> None:
    for pool in (scanners, readers, urgent_writers, writers):
        while pool.cache_info().currsize and pool().idle:
            await pool().idle.pop().drop()
        pool.cache_clear()
