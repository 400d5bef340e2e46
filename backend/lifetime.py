"""Starting and ending the backend in a process."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager

from filelock import FileLock, Timeout

from backend.connectors.mcp import pool
from backend.core import events
from backend.core.connections import disconnect
from backend.core.errors import Conflict
from backend.core.settings import settings
from backend.llm import library
from backend.migrations import migrate

# For `asyncio.to_thread`. Its default is 6 on 2 cores, which one person's web searches or exports could all hold.
THREADS = 64


@contextmanager
def alone() -> Iterator[None]:
    """Hold the data folder, which one `serve` or `restore` may use at a time. The lock ends with the process."""
    try:
        lock = FileLock(settings().folder() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict("folder_in_use", folder=settings().data_dir) from None
    with lock:
        yield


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
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    library.start_loading()
    try:
        async with events.connected():
            yield
    finally:
        await pool.close_all()
        await library.close()
