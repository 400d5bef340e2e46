"""Each file is read or written in a process of its own.

A thread would hold up the event loop, and a file that crashes a parser or eats memory would take the server with it.
"""

import asyncio
import pickle
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar

from backend.core.errors import BadInput
from backend.core.outages import outage_of

SECONDS = 300
GIGABYTES = 2
AT_ONCE = 4

P = ParamSpec("P")
T = TypeVar("T")

_places = asyncio.Semaphore(AT_ONCE)
_spare: list[subprocess.Popen[bytes]] = []  # started ahead, since Python's start takes longer than a small file


@asynccontextmanager
async def scratch() -> AsyncIterator[Path]:
    """A folder for what goes to such a process and comes back."""
    try:
        with tempfile.TemporaryDirectory(prefix="cowork-") as folder:
            yield Path(folder)
    except OSError as error:
        raise outage_of(error) or error from None


async def apart(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    async with _places:
        process = _spare.pop() if _spare and _spare[-1].poll() is None else _start()
        try:
            job = pickle.dumps((function, arguments, options))
            answer, _ = await asyncio.to_thread(process.communicate, job)
        finally:
            process.kill()
            _spare[:] = [each for each in _spare if each.poll() is None] or [_start()]
    if process.returncode:
        raise BadInput("file_too_heavy", seconds=SECONDS, gigabytes=GIGABYTES)
    result, error = pickle.loads(answer)  # noqa: S301 - our own process wrote it
    if error:
        raise error
    return result


def _start() -> subprocess.Popen[bytes]:
    # -P: the server's current folder has no say in what is imported.
    command = [sys.executable, "-P", "-m", "backend.formats.job", str(SECONDS), str(GIGABYTES)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)  # noqa: S603
