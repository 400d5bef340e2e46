"""Starting and ending the backend in a process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from backend.core import events
from backend.core.database import disconnect
from backend.llm import library
from backend.migrations import migrate


@asynccontextmanager
async def database() -> AsyncIterator[None]:
    try:
        await migrate()
        yield
    finally:
        await disconnect()


@asynccontextmanager
async def services() -> AsyncIterator[None]:
    """What both a web process and a worker need, inside `database`."""
    library.start_loading()
    try:
        async with events.connected():
            yield
    finally:
        await library.close()
