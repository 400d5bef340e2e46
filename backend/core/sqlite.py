"""The embedded database's connections."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import aiosqlite

_SLOW = ("DROP TABLE", "DELETE")  # a deletion can cascade to any number of rows
LOCK_SECONDS = 30
LOCK_PAUSE_SECONDS = 0.005


class _Threaded(aiosqlite.Connection):
    async def fetch(self, sql: str, *arguments: Any) -> list[Any]:
        return await self._execute(lambda: self._conn.execute(sql, arguments).fetchall())

    async def begin_writing(self) -> None:
        """A transaction that read and then wrote would fail at once if another process had written in between."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                await self.fetch("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(LOCK_PAUSE_SECONDS)


class _Connection(_Threaded):
    """Only what waits for the disk, or may take long, goes to aiosqlite's thread.

    A statement takes microseconds, and its four trips to that thread and back took a quarter of a round's CPU.
    """

    _in_thread = 0  # stays up after a cancelled wait, so that nothing overtakes what is still running there

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        waits = fn in (self._conn.commit, self._conn.close) or str(args[0] if args else "").lstrip().startswith(_SLOW)
        if not waits and not self._in_thread:
            return fn(*args, **kwargs)
        self._in_thread += 1
        try:
            result = await super()._execute(fn, *args, **kwargs)
        except sqlite3.Error:
            self._in_thread -= 1
            raise
        self._in_thread -= 1
        return result


async def connect(path: Path, *pragmas: str, in_thread: bool = False) -> aiosqlite.Connection:
    def open_file() -> sqlite3.Connection:
        connection = sqlite3.connect(
            path, timeout=LOCK_SECONDS, isolation_level=None, cached_statements=500, check_same_thread=False
        )
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return await (_Threaded if in_thread else _Connection)(open_file, iter_chunk_size=64)
