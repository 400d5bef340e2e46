"""Each file is read or written in a process of its own.

A thread would hold up the event loop, and a file that crashes a parser or eats memory would take the server with it.
A launcher forks that process, since starting Python and loading a library take far longer than a small file.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from backend.core.errors import BadInput
from backend.core.fairness import FairLimiter
from backend.core.outages import outage_of

SECONDS = 300
GIGABYTES = 2
AT_ONCE = 4
IDLE_SECONDS = 3600

P = ParamSpec("P")
T = TypeVar("T")

_slots = FairLimiter(AT_ONCE, per_person=AT_ONCE // 2)
_idle: dict[subprocess.Popen[bytes], asyncio.TimerHandle] = {}  # launchers, each with the timer that ends it


@asynccontextmanager
async def scratch() -> AsyncIterator[Path]:
    """A folder for what goes to such a process and comes back."""
    try:
        with tempfile.TemporaryDirectory(prefix="cowork-") as folder:
            yield Path(folder)
    except OSError as error:
        raise outage_of(error) or error from None


async def apart(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    job = pickle.dumps((function, arguments, options))
    async with _slots.slot():
        launcher = _take_launcher()
        try:
            answer = await asyncio.to_thread(_ask, launcher, job)
        except BaseException:
            _end(launcher)
            raise
        _idle[launcher] = asyncio.get_running_loop().call_later(IDLE_SECONDS, _end, launcher)
    if not answer:
        raise BadInput("file_too_heavy", seconds=SECONDS, gigabytes=GIGABYTES)
    result, error = pickle.loads(answer)  # noqa: S301 - our own process wrote it
    if error:
        raise error
    return result


def _take_launcher() -> subprocess.Popen[bytes]:
    """The one that was used last has the most libraries loaded."""
    while _idle:
        launcher, timer = _idle.popitem()
        timer.cancel()
        if launcher.poll() is None:
            return launcher
    # -P: the server's current folder has no say in what is imported.
    command = [sys.executable, "-P", "-m", "backend.formats.job", str(SECONDS), str(GIGABYTES)]
    return subprocess.Popen(  # noqa: S603
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # it forks, so NumPy must start no threads
        process_group=0,  # nor does a signal for the server reach it, which would pass for the file's fault
    )


def _ask(launcher: Any, job: bytes) -> bytes:
    """Empty if the job's process or the launcher died."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        pickle.dump(job, launcher.stdin)
        launcher.stdin.flush()
        return pickle.load(launcher.stdout)  # noqa: S301
    launcher.kill()
    launcher.wait()
    return b""


def _end(launcher: subprocess.Popen[bytes]) -> None:
    _idle.pop(launcher, None)
    if launcher.poll() is None:
        with suppress(OSError):
            os.killpg(launcher.pid, signal.SIGKILL)
        launcher.wait()
