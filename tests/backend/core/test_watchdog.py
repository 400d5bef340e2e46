"""The tests' own check that nothing blocks the event loop."""

import asyncio
import time

from backend.core.strings import clean_json
from tests.support.watchdog import LIMIT_SECONDS


class SlowList(list):
    """Makes the product's code that reads it compute for so many seconds."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __iter__(self):
        until = time.thread_time() + self.seconds
        while time.thread_time() < until:
            pass
        return super().__iter__()


def test_code_that_blocks_the_loop_is_reported_by_name(site):
    site.loop.call_soon_threadsafe(clean_json, SlowList(LIMIT_SECONDS + 0.1))
    [stall] = site.take_stalls()
    assert "backend/core/strings.py" in stall
    assert "in clean_json" in stall


def test_neither_work_in_pieces_nor_waiting_for_the_processor_is_reported(site):
    async def in_pieces():
        for _ in range(10):
            site.loop.call_soon(clean_json, SlowList(LIMIT_SECONDS / 8))
            await asyncio.sleep(0)

    site.run(in_pieces())
    site.loop.call_soon_threadsafe(time.sleep, LIMIT_SECONDS + 0.1)  # as when other processes have every core
    assert site.take_stalls() == []
