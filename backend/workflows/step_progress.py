"""How a run's guard and its owner's credits hold back the agent loop inside a step."""

import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from backend.core.database import Transaction, reading
from backend.core.fairness import FairLimiter
from backend.credits.ledger import Cost, brake_at_allowance
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Ending, Finished
from backend.loop.progress import Progress
from backend.loop.transcript import Transcript
from backend.workflows.guard import Guard, Halted

REQUESTS_AT_ONCE = 8
WAITED_SECONDS = 0.005

# By the person who runs and the owner who pays. The brake cannot see a round before it has come back, and one person's
# runs, with those that they call, could otherwise have hundreds under way.
_requests = FairLimiter(sys.maxsize, per_person=REQUESTS_AT_ONCE)


class StepProgress(Progress):
    """The loop's progress, which also halts when the run's guard refuses."""

    def __init__(self, work: Assignment[Any], transcript: Transcript, guard: Guard) -> None:
        super().__init__(replace(work, between_rounds=self._check), transcript, stopped=False, deadline=guard.deadline)
        self.guard, self._calls_unchecked = guard, False

    async def _check(self, _latest: object = None) -> None:
        async with reading() as db:
            await self.guard.refresh(db)

    def halt(self) -> Finished | None:
        return Finished(Ending.STOPPED) if self.guard.refusal else super().halt()

    async def is_stopped(self) -> bool:
        await self._check()
        return await super().is_stopped() or bool(self.guard.refusal)

    @asynccontextmanager
    async def step(self, *, lock: bool = False, progressed: bool = True) -> AsyncIterator[Transaction]:
        """The loop asks `halt` inside this before each part of an approved action, such as each letter."""
        async with super().step(lock=lock, progressed=progressed) as db:
            if self.work.answer:
                await self.guard.refresh(db)
            yield db

    def take_reply(self, body: Json, cost: Cost) -> None:
        super().take_reply(body, cost)
        self._calls_unchecked = bool(self.transcript.rounds[-1].reply.calls)

    async def store_reply(self) -> None:
        """The loop does this before any call that has an effect, and access may have ended during the round."""
        await super().store_reply()
        if self._calls_unchecked:
            self._calls_unchecked = False
            await self._check()
            if self.guard.refusal:
                raise Halted

    @asynccontextmanager
    async def within_grace(self) -> AsyncIterator[None]:
        """The loop asks the model inside this, and prepares calls. Only a request waits for a slot."""
        rounds, queued_at = self.transcript.rounds, time.monotonic()
        async with super().within_grace(), AsyncExitStack() as stack:
            if not (rounds and rounds[-1].open_calls):
                payer_id = self.work.payer.person_id
                await stack.enter_async_context(_requests.slot(f"{self.work.context.person.id} {payer_id}"))
                if time.monotonic() - queued_at > WAITED_SECONDS:
                    async with reading() as db:
                        await self.guard.require(db)
                        await brake_at_allowance(db, payer_id)
            yield
