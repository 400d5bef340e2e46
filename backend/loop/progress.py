"""Storing the steps of one piece of work, and knowing whether it may go on."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from backend.core import jobs
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import Conflict
from backend.core.outages import Outage
from backend.core.settings import settings
from backend.credits.ledger import Cost, charge
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Ending, Finished, Outcome
from backend.loop.transcript import Round, StepKind, Transcript, write_step

log = logging.getLogger(__name__)

DISK_PAUSE_SECONDS = 1


class Abandoned(Conflict):
    """A round or a call was still going on at the end of the grace after the time limit."""

    def __init__(self) -> None:
        super().__init__("abandoned", seconds=f"{settings().task_time_limit_seconds:g}")


class Progress:
    def __init__(
        self, work: Assignment[Any], transcript: Transcript, stopped: bool, deadline: float | None = None
    ) -> None:
        self.work, self.transcript, self.stopped = work, transcript, stopped
        self.deadline = deadline or time.monotonic() + settings().task_time_limit_seconds
        self.concluded = self.called_off = False
        self._in_hand: tuple[int, Json, Cost] | None = None  # a reply that is not stored yet, with its position

    def halt(self) -> Finished | None:
        if self.stopped or self.called_off:
            return Finished(Ending.STOPPED)
        return Finished(Ending.OUT_OF_TIME) if time.monotonic() >= self.deadline else None

    async def is_stopped(self) -> bool:
        async with reading() as db:
            self.stopped = await jobs.is_stopped(db, self.work.lease)
            await self.check_called_off(db)
        return self.stopped or self.called_off

    async def check_called_off(self, db: Database) -> None:
        if self.work.is_called_off and not self.called_off:
            self.called_off = await self.work.is_called_off(db)

    def take_reply(self, body: Json, cost: Cost) -> None:
        """It is stored before anything slow is done: by itself, or in the commit of its quick calls or the ending."""
        self._in_hand = self.transcript.length, body, cost
        self.transcript.take(StepKind.REPLY, body)
        self.show()

    async def write_reply(self, db: Transaction) -> None:
        """Its charge locks the counters, so this comes after a tool's work."""
        if self._in_hand:
            position, body, cost = self._in_hand
            write_step(db, self.transcript.id, position, StepKind.REPLY, body)
            await charge(db, self.work.payer, cost)
            db.after_commit(setattr, self, "_in_hand", None)

    async def store_reply(self) -> None:
        if self._in_hand:
            await self._patiently(self.write_reply)

    async def store(self, kind: StepKind, body: Json) -> None:
        await self.store_with(partial(self.transcript.write, kind=kind, body=body))

    async def store_with(self, write: Callable[[Transaction], Awaitable[None]]) -> None:
        await self.store_reply()
        await self._patiently(write)

    async def _patiently(self, write: Callable[[Transaction], Awaitable[None]]) -> None:
        """On a full disk it waits with the step in hand. Starting afresh would ask, and pay, the model each time."""
        while True:
            try:
                async with self.plain_step() as db:
                    await write(db)
                return
            except Outage as outage:
                if not outage.is_disk_full:  # then the commit may have happened all the same
                    raise
                log.warning("A step waits for room on the disk")
                await asyncio.sleep(DISK_PAUSE_SECONDS)

    async def conclude(self, db: Transaction, outcome: Outcome, rounds: Sequence[Round]) -> None:
        """In a step that holds the lock."""
        await self.write_reply(db)
        if self.work.conclude:
            await self.work.conclude(db, self.work, outcome, rounds)
        db.after_commit(setattr, self, "concluded", True)

    @asynccontextmanager
    async def step(self, *, lock: bool = False, progressed: bool = True) -> AsyncIterator[Transaction]:
        lease = self.work.lease
        async with transaction() as db:
            if lock and self.work.hold:
                await self.work.hold(db, lease)
            self.stopped = await jobs.fence(db, lease, step=progressed and lease.deaths > 0)
            if self.work.answer:  # an approved call, or its next part, may begin in this step
                await self.check_called_off(db)
            yield db
        self.show()

    @asynccontextmanager
    async def plain_step(self) -> AsyncIterator[Transaction]:
        """For one that takes no lock, and goes the same way after a stop."""
        async with transaction() as db:
            jobs.fence_step(db, self.work.lease, partial(setattr, self, "stopped"))
            yield db
        self.show()

    def show(self) -> None:
        if self.work.audience and not self.concluded:
            self.work.audience.hear_step(self.transcript)

    @asynccontextmanager
    async def within_grace(self) -> AsyncIterator[None]:
        limit = asyncio.timeout(self.deadline + settings().task_grace_seconds - time.monotonic())
        try:
            async with limit:
                yield
        except TimeoutError:
            if limit.expired():
                raise Abandoned from None
            raise
