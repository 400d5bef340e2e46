"""The embedded database's connections."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import aiosqlite

# A transaction that reads and then writes would otherwise fail at once if another process wrote in between.
BEGIN = "BEGIN IMMEDIATE"
_SLOW = (BEGIN, "DROP TABLE")
LOCK_SECONDS = 30


class _Connection(aiosqlite.Connection):
    """Only what waits, for the write lock or the disk, goes to aiosqlite's thread.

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
        connection = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return await (aiosqlite.Connection if in_thread else _Connection)(open_file, iter_chunk_size=64)
