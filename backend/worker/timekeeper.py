"""Nudges jobs when they fall due, and again while nobody holds them. Any number may run."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from datetime import datetime

from backend.core import clock, events, jobs
from backend.core.broker import nudge
from backend.core.database import reading
from backend.core.outages import Outage
from backend.core.settings import settings

log = logging.getLogger(__name__)

BACKLOG_PAUSE_SECONDS = 0.02


class Timekeeper:
    def __init__(self) -> None:
        self.longest_sleep = settings().lease_seconds / 2
        self.alarm = asyncio.Event()
        self.wakes_at = clock.now()
        self.nudged: dict[tuple[jobs.JobKind, str, datetime], float] = {}

    async def run(self) -> None:
        with events.listening(self._hear):
            while True:
                self.alarm.clear()
                self.wakes_at = clock.after(self.longest_sleep)
                try:
                    await self._nudge_due()
                except Outage as outage:
                    log.warning("The timekeeper could not read the jobs: %s", outage.refusal.key)
                except Exception:
                    log.exception("The timekeeper could not read the jobs")
                with suppress(TimeoutError):
                    async with asyncio.timeout((self.wakes_at - clock.now()).total_seconds() + 0.001):
                        await self.alarm.wait()

    def _hear(self, event: events.Event) -> None:
        if isinstance(event, events.TimerSet):
            if event.due_at < self.wakes_at:
                self.alarm.set()
        elif isinstance(event, events.Missed):
            self.alarm.set()

    async def _nudge_due(self) -> None:
        now, moment = clock.now(), time.monotonic()
        async with reading() as db:
            due, following = await jobs.unclaimed(db, now), await jobs.next_due(db, now)
            bulk, backlog = await jobs.next_in_bulk(db, now)
        due += bulk
        self.wakes_at = min(self.wakes_at, following or self.wakes_at)
        if backlog:
            self.wakes_at = min(self.wakes_at, clock.after(BACKLOG_PAUSE_SECONDS))
        # A job that waits in a full queue is not nudged at every waking. One that is set again is a new job.
        self.nudged = {job: at for job in due if (at := self.nudged.get(job, -math.inf)) > moment - self.longest_sleep}
        for job in due:
            if job not in self.nudged:
                self.nudged[job] = moment
                nudge(*job[:2])
