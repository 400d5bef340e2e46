"""Each file is read or written in a process of its own.

A thread would hold up the event loop, and a file that crashes a parser or eats memory would take the server with it.
A launcher forks that process, since starting Python and loading a library take far longer than a small file.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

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


@asynccontextmanager
async def scratch() -> AsyncIterator[Path]:
    """A folder for what goes to such a process and comes back."""
    try:
        with tempfile.TemporaryDirectory(prefix="cowork-") as folder:
            yield Path(folder)
    except OSError as error:
        raise outage_of(error) or error from None


async def apart(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Call a function in a new process. Cancelling the call kills it."""
    job = pickle.dumps((function, arguments, options))
    async with _slots.slot():
        with _launcher.fork() as (channel, leash):
            try:
                result, error, modules = pickle.loads(await _exchange(channel, job))  # noqa: S301 - from our own process
            except (EOFError, ConnectionError, pickle.UnpicklingError):
                raise BadInput("file_too_heavy", seconds=SECONDS, gigabytes=GIGABYTES) from None
            with suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(leash, " ".join(modules).encode())
    if error:
        raise error
    return result


async def _exchange(channel: socket.socket, job: bytes) -> bytearray:
    loop, answer = asyncio.get_running_loop(), bytearray()
    await loop.sock_sendall(channel, job)
    while part := await loop.sock_recv(channel, 2**18):
        answer += part
    return answer


class _Launcher:
    """The process of `backend.formats.job`. It is started when it is needed, and ended when it has long been idle."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    @contextmanager
    def fork(self) -> Iterator[tuple[socket.socket, socket.socket]]:
        """Yield a new process's channel and leash. It is killed at the end of the block."""
        if not self._process or self._process.poll() is not None:
            self._start()
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end)
        (channel, its_channel), (leash, its_leash) = socket.socketpair(), socket.socketpair()
        with channel, leash:
            with its_channel, its_leash:
                socket.send_fds(self._control, [b"."], [its_channel.fileno(), its_leash.fileno()])
            channel.setblocking(False)
            leash.setblocking(False)
            yield channel, leash

    def _start(self) -> None:
        self._end()
        self._control, its_control = socket.socketpair()
        # -P: the server's current folder has no say in what is imported.
        command = [sys.executable, "-P", "-m", "backend.formats.job", str(SECONDS), str(GIGABYTES)]
        with its_control:
            self._process = subprocess.Popen(  # noqa: S603
                command,
                stdin=its_control.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # it forks, so NumPy must start no threads
                process_group=0,  # nor does a signal for the server reach it, which would pass for the file's fault
            )

    def _end(self) -> None:
        if self._process:
            self._control.close()
            self._process.kill()
            self._process.wait()
            self._process = None


_launcher = _Launcher()
