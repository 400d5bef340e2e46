"""The `cowork` command with its event loop watched. On SIGUSR1 it refreshes every tab, as it does every 5 minutes."""

import asyncio
import signal

from backend.core import events
from tests.support.watchdog import run_cowork_watched


def refresh_tabs(*_):
    asyncio.get_running_loop().call_soon_threadsafe(events.publish, events.Missed())


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, refresh_tabs)
    run_cowork_watched(counts_collections=True)
