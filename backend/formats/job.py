"""The launcher that `apart` starts. It forks a process for each job, and ends when the server does."""

import gc
import importlib
import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from typing import BinaryIO, NoReturn


def main(seconds: int, gigabytes: int) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):  # a service manager sends them to all the server's processes
        signal.signal(each, signal.SIG_IGN)
    gc.set_threshold(100_000)  # rows are many small lists, none of them in a cycle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # for whatever a library prints
    with suppress(EOFError, BrokenPipeError):
        while True:
            for name in _answer_one(answers, seconds, gigabytes):  # so that later jobs find them loaded
                with suppress(Exception):
                    importlib.import_module(name)
            gc.freeze()  # a child that looked through them would copy their memory


def _answer_one(answers: BinaryIO, seconds: int, gigabytes: int) -> list[str]:
    """Nothing of the job outlives this call, so the next child inherits none of it."""
    answer, modules = _in_a_child(pickle.load(sys.stdin.buffer), seconds, gigabytes)  # noqa: S301 - from the server
    pickle.dump(answer, answers)
    answers.flush()
    return modules


def _in_a_child(job: bytes, seconds: int, gigabytes: int) -> tuple[bytes, list[str]]:
    """Its answer, and the modules that it loaded. Neither if it died."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.close(reading)
        _do(job, os.fdopen(writing, "wb"), {resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: gigabytes * 2**30})
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        try:
            return pickle.load(pipe)  # noqa: S301
        except (EOFError, pickle.UnpicklingError):
            return b"", []
        finally:
            os.waitpid(child, 0)


def _do(job: bytes, pipe: BinaryIO, limits: dict[int, int]) -> NoReturn:
    try:
        for kind, limit in (limits | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError):  # macOS refuses some, and a lower limit may hold already
                resource.setrlimit(kind, (limit, limit))
        loaded = set(sys.modules)
        function, arguments, options = pickle.loads(job)  # noqa: S301 - from the server
        try:
            answer = function(*arguments, **options), None
        except MemoryError:
            raise
        except Exception as error:
            answer = None, error
        pickle.dump((pickle.dumps(answer), [name for name in sys.modules if name not in loaded]), pipe)
        pipe.flush()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
