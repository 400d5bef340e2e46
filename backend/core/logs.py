"""The log is one JSON object a line. It holds ids and kinds, and never a secret or anybody's text."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from backend.core.settings import settings

_context: ContextVar[dict[str, str]] = ContextVar("log context")
_OWN = ("backend", "cowork_app")
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def about(**ids: str) -> None:
    """Put these on every line that the current job or request logs from now on."""
    _context.set(_context.get({}) | ids)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            **_context.get({}),
        }
        if record.name.startswith(_OWN):
            line |= {"event": record.getMessage()} | {
                name: value for name, value in vars(record).items() if name not in _STANDARD
            }
        else:
            # A library fills in whatever it was handling, such as an event's arguments. Its template alone is safe.
            line |= {"event": str(record.msg) if record.args else "", "at": f"{record.module}:{record.lineno}"}
        if record.exc_info and record.exc_info[1]:
            # An error's own text can quote its input, so only its kind and its place are kept.
            frames = traceback.extract_tb(record.exc_info[2])
            line |= {
                "error": type(record.exc_info[1]).__name__,
                "stack": [f"{each.filename}:{each.lineno} {each.name}" for each in frames],
            }
        return orjson.dumps(line, default=str).decode()


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OWN:
        logging.getLogger(name).setLevel(settings().log_level.upper())
    for name in ("engineio.server", "socketio.server"):  # left unset, each adds a plain handler of its own
        logging.getLogger(name).setLevel(logging.ERROR)
