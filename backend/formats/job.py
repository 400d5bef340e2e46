"""The process that `apart` starts. It does one job, or ends without one when the server does."""

import gc
import os
import pickle
import resource
import signal
import sys
from contextlib import redirect_stdout, suppress

import backend.formats.sheets  # noqa: F401 - ready before the job comes  # pyright: ignore[reportUnusedImport]


def main(seconds: int, gigabytes: int) -> None:
    for kind, limit in {resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: gigabytes * 2**30}.items():
        with suppress(ValueError):  # macOS refuses some, and a lower limit may hold already
            resource.setrlimit(kind, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for each in (signal.SIGINT, signal.SIGTERM):  # meant for the server, which would take this end for the file's fault
        signal.signal(each, signal.SIG_IGN)
    gc.set_threshold(100_000)  # rows are many small lists, none of them in a cycle
    function, arguments, options = pickle.load(sys.stdin.buffer)  # noqa: S301 - from the server
    try:
        with redirect_stdout(sys.stderr):
            answer = function(*arguments, **options), None
    except MemoryError:
        raise
    except Exception as error:
        answer = None, error
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # freeing every object first would only keep the server waiting


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
