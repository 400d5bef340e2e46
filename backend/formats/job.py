"""The launcher that `apart` starts. It forks a process for each job, and ends when the server does.

For each job the server sends it two sockets. The job's process reads the job from the first, and answers there. The
second is the job's leash: when the server closes it, the process is killed. Before that the server may write in it the
names of modules to load, so that later jobs find them loaded.
"""

import gc
import importlib
import os
import pickle
import resource
import select
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn


def main(seconds: int, gigabytes: int) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):  # a service manager sends them to all the server's processes
        signal.signal(each, signal.SIG_IGN)
    gc.set_threshold(100_000)  # rows are many small lists, none of them in a cycle
    limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: gigabytes * 2**30, resource.RLIMIT_CORE: 0}
    server, children = socket.socket(fileno=sys.stdin.fileno()), dict[int, int]()  # each one's pid, by its leash
    try:
        while True:
            for ready in select.select([server.fileno(), *children], [], [])[0]:
                if ready in children:
                    _kill(children.pop(ready))
                    _load_modules(ready)
                elif sockets := socket.recv_fds(server, 1, 2)[1]:
                    channel, leash = sockets
                    children[leash] = os.fork() or _do(channel, [server.fileno(), leash, *children], limits)
                    os.close(channel)
                else:
                    return
    finally:
        for child in children.values():
            _kill(child)


def _kill(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


def _load_modules(leash: int) -> None:
    with os.fdopen(leash) as names:
        for name in names.read().split():
            with suppress(Exception):
                importlib.import_module(name)
    gc.freeze()  # a child that looked through them would copy their memory


def _do(channel: int, inherited: list[int], limits: dict[int, int]) -> NoReturn:
    """Answer with the result or the error, and the modules that were loaded. A process that dies answers nothing."""
    try:
        for each in inherited:
            os.close(each)
        for kind, limit in limits.items():
            with suppress(ValueError):  # macOS refuses some, and a lower limit may hold already
                resource.setrlimit(kind, (limit, limit))
        loaded, server = set(sys.modules), socket.socket(fileno=channel)
        function, arguments, options = pickle.load(server.makefile("rb"))  # noqa: S301 - from the server
        try:
            result, error = function(*arguments, **options), None
        except MemoryError:
            raise
        except Exception as raised:
            result, error = None, raised
        server.sendall(pickle.dumps((result, error, [name for name in sys.modules if name not in loaded])))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
