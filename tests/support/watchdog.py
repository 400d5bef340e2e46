"""Finds code that blocks the event loop. Run as a script, it is the `cowork` command with its loop watched.

It counts the CPU time of the loop's thread, which a busy machine does not inflate as it does the wall clock. So it
does not see a call that blocks without computing, such as `time.sleep`: ruff's ASYNC rules look for those.
"""

import asyncio
import gc
import os
import sys
import threading
import time
import traceback
from collections import Counter
from itertools import takewhile
from pathlib import Path

LIMIT_SECONDS = float(os.environ.get("TEST_LOOP_LIMIT", "0.4"))  # twice what the largest inputs take
SAMPLE_SECONDS = 0.02
LIBRARY_CALLS = 5  # shown of a stack's end
REPORTS = "loop-stalls"  # a file in the served site's folder
_EVENT_LOOP = ("asyncio/runners.py", "asyncio/base_events.py")
_ROOT = Path(__file__).parents[2]
_PRODUCT = (str(_ROOT / "backend"), str(_ROOT / "cowork_app"))
_TESTS, _HARNESS = str(_ROOT / "tests"), (__file__, str(Path(__file__).with_name("backend.py")))


class Watchdog:
    """Create it on the loop. It calls `report` with a description of each turn of the loop that takes too long.

    A timer on the loop notes its thread's CPU time. While that timer is late, another thread samples the loop's stack.
    """

    def __init__(self, report, *, counts_collections=False):
        self.report, self.counts_collections = report, counts_collections
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._clock = time.pthread_getcpuclockid(self._thread)
        self._stacks, self._began, self._collecting_since = Counter(), time.thread_time(), 0
        self._closed = threading.Event()
        gc.callbacks.append(self._discount_collection)
        self._sampler = threading.Thread(target=self._sample, name="watchdog", daemon=True)
        self._sampler.start()
        self._tick()

    def close(self):
        self._closed.set()
        self._sampler.join()
        self._timer.cancel()
        gc.callbacks.remove(self._discount_collection)

    def check(self):
        """End the present turn's measurement. Call it on the loop."""
        spent, stacks = time.thread_time() - self._began, self._stacks.copy()
        self._stacks, self._began = Counter(), time.thread_time()
        if spent <= LIMIT_SECONDS:
            return
        spent -= sum(stacks.pop(stack) for stack in list(stacks) if _is_importing(stack))
        if spent > LIMIT_SECONDS and not _is_a_tests_own(stack := _heaviest(stacks)):
            self.report(f"The event loop was blocked for {spent:.2f} s of CPU, mostly in:\n{_describe(stack)}")

    def _tick(self):
        self.check()
        self._timer = self._loop.call_later(SAMPLE_SECONDS, self._tick)

    def _sample(self):
        before = time.clock_gettime(self._clock)
        while not self._closed.wait(SAMPLE_SECONDS):
            now, frame = time.clock_gettime(self._clock), sys._current_frames()[self._thread]
            if now - self._began > SAMPLE_SECONDS:
                # Weighted by CPU time, since a long call into C keeps the GIL and so gets only one sample.
                self._stacks[_stack_of(frame)] += now - before
            before, frame = now, None  # a frame would keep its locals alive

    def _discount_collection(self, phase, _details):
        """A full garbage collection falls on whichever code happens to be running."""
        if self.counts_collections or threading.get_ident() != self._thread:
            return
        if phase == "start":
            self._collecting_since = time.thread_time()
        else:
            self._began += time.thread_time() - self._collecting_since


def _stack_of(frame):
    """The file, line and function of each call since the event loop's own, outermost first."""
    calls = ((each.f_code.co_filename, line, each.f_code.co_name) for each, line in traceback.walk_stack(frame))
    return tuple(takewhile(lambda call: not call[0].endswith(_EVENT_LOOP), calls))[::-1]


def _own_calls(stack):
    return tuple(call for call in stack if call[0].startswith((*_PRODUCT, _TESTS)) and call[0] not in _HARNESS)


def _is_importing(stack):
    """An import is not counted: it happens once in a process, in whichever test comes first."""
    return any(function == "_find_and_load" for *_, function in stack)


def _heaviest(stacks):
    """The heaviest sample of the project's line that took the most time, with whatever it called."""
    by_line = Counter()
    for stack, seconds in stacks.items():
        by_line[_own_calls(stack)] += seconds
    return max(stacks, key=lambda stack: (by_line[_own_calls(stack)], stacks[stack]), default=())


def _is_a_tests_own(stack):
    """A test may fill the database on the loop, in one go."""
    return any(file.startswith(_TESTS) for file, *_ in _own_calls(stack)[:1])


def _describe(stack):
    shown = dict.fromkeys([*_own_calls(stack), *stack[-LIBRARY_CALLS:]])
    return "\n".join(f"  {file}:{line} in {function}" for file, line, function in shown)


def run_cowork_watched(**options):
    import uvicorn  # noqa: PLC0415

    from cowork_app.cli import main  # noqa: PLC0415

    reports, main_loop = Path(REPORTS).absolute(), uvicorn.Server.main_loop

    def report(stall):
        with reports.open("a") as file:
            file.write(f"{stall}\n\n")

    async def watched(server):
        watchdog = Watchdog(report, **options)
        try:
            await main_loop(server)
        finally:
            watchdog.close()

    uvicorn.Server.main_loop = watched
    main()


if __name__ == "__main__":
    run_cowork_watched()
