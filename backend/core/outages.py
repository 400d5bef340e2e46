"""Storage that is away or full. It is nobody's fault, so work waits for it and is never failed by it."""

import errno
import sqlite3

from sqlalchemy import exc

from backend.core.errors import Refusal

_BUSY_STATES = ("40", "53")  # PostgreSQL's classes of deadlocks and of lacking resources
_CUT_OFF_STATES = ("08", "57", "25P03")  # lost connections, cancellations and shutdowns, and the idle time-out
_DISK_FULL_STATE = "53100"
_SQLITE = {sqlite3.SQLITE_FULL: "disk_full", sqlite3.SQLITE_IOERR: "disk_full", sqlite3.SQLITE_BUSY: "database_away"}


class Unavailable(Refusal):
    status = 503


class Outage(Exception):
    """Not a refusal itself, since a refusal ends the work that meets it. `detail` is for the operator."""

    def __init__(self, key: str, detail: str = "") -> None:
        super().__init__(key)
        self.refusal, self.detail, self.is_disk_full = Unavailable(key), detail, key == "disk_full"


class ConnectionLost(Outage):
    """A connection broke while in use. Either the database went away, or it cut off work that took too long."""

    def __init__(self) -> None:
        super().__init__("database_away")


def outage_of(error: BaseException | None) -> Outage | None:
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    state = str(getattr(cause, "sqlstate", ""))
    if state == _DISK_FULL_STATE or (
        isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    ):
        return Outage("disk_full")
    if key := _SQLITE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF):
        return Outage(key, str(cause))
    if state.startswith(_BUSY_STATES) or isinstance(error, exc.TimeoutError):
        return Outage("database_away")
    lost = isinstance(error, exc.DBAPIError) and error.connection_invalidated
    if lost or state.startswith(_CUT_OFF_STATES) or isinstance(error, ConnectionError | exc.InterfaceError):
        return ConnectionLost()
    return None
