"""Storage that is away or full. It is nobody's fault, so work waits for it and is never failed by it."""

import errno
import sqlite3

from sqlalchemy import exc

from backend.core.errors import Refusal

# PostgreSQL's classes of lost connections, deadlocks, lacking resources and shutdowns, and its idle time-out.
_PASSING_STATES = ("08", "40", "53", "57", "25P03")
_DISK_FULL_STATE = "53100"
_SQLITE = {sqlite3.SQLITE_FULL: "disk_full", sqlite3.SQLITE_IOERR: "disk_full", sqlite3.SQLITE_BUSY: "database_away"}


class Unavailable(Refusal):
    status = 503


class Outage(Exception):
    """Not a refusal itself, since a refusal ends the work that meets it. `detail` is for the operator."""

    def __init__(self, key: str, detail: str = "") -> None:
        super().__init__(key)
        self.refusal, self.detail, self.is_disk_full = Unavailable(key), detail, key == "disk_full"


def outage_of(error: BaseException | None) -> Outage | None:
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    state = str(getattr(cause, "sqlstate", ""))
    if state == _DISK_FULL_STATE or (
        isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    ):
        return Outage("disk_full")
    if key := _SQLITE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF):
        return Outage(key, str(cause))
    lost = isinstance(error, exc.DBAPIError) and error.connection_invalidated
    if (
        lost
        or state.startswith(_PASSING_STATES)
        or isinstance(error, ConnectionError | exc.TimeoutError | exc.InterfaceError)
    ):
        return Outage("database_away")
    return None
