import os
import time

PATIENCE = float(os.environ.get("TEST_PATIENCE", "60"))


def eventually(probe, seconds=PATIENCE):
    """Return the first true value of `probe()`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.005)
    return value
