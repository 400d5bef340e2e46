"""Going through a workflow's graph. Each step's end is stored, so after a crash or a card it goes on where it was."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from backend.accounts.tables import Person
from backend.core import clock, jobs
from backend.core.background import cancel
from backend.core.columns import table_of
from backend.core.database import Transaction, reading, transaction
from backend.core.errors import BadInput, Conflict, Refusal
from backend.core.prepared import Prepared
from backend.core.rows import shape_of
from backend.core.strings import one_line
from backend.core.texts import text
from backend.credits.brake import Braked, PastAllowance
from backend.credits.ledger import brake_at_allowance, has_credits
from backend.everyday.groups import AgentTool
from backend.llm.rounds import Route
from backend.loop.assignment import Assignment, NeedsCard
from backend.loop.progress import Progress
from backend.loop.transcript import read_on
from backend.workflows.allowance import Allowance
from backend.workflows.definition import Kind
from backend.workflows.guard import Guard, Halted
from backend.workflows.operations import as_text
from backend.workflows.plan import Given, Plan, Planned
from backend.workflows.processes import render
from backend.workflows.steps import MAX_ITEMS, Leaf
from backend.workflows.tables import StepRun

AT_ONCE = 8

_step_runs = table_of(StepRun)
_END = Prepared(sa.update(_step_runs).where(_step_runs.c.id == sa.bindparam("the_id")), ["value", "error", "ended_at"])


class Waits(Exception):
    def __init__(self, card: NeedsCard) -> None:
        self.card = card


class StepFailed(Exception):
    """Its text names the step and the cause."""


@dataclass(frozen=True)
class _Place:
    values: Mapping[str, Any]  # what templates see
    items: str = ""  # as `#3#1`, in the first item of a for-each that is in the third of another
    tolerated: bool = False  # a step around it goes on after an error


@dataclass(kw_only=True)
class Walk:
    run_id: str
    plan: Plan
    owner: Person
    work: Assignment[Any]  # what all its steps share
    person_id: str  # who runs it
    guard: Guard
    routes: Mapping[str | None, Route]  # by the name that a step gives
    tools_of: Callable[[Planned], Sequence[AgentTool]]
    earlier: Mapping[str, StepRun]
    allowance: Allowance
    at_once: int
    place_of: Callable[[Planned, str], Any]  # a step's `Workplace`, given its transcript's id
    failure: StepFailed | None = None
    places: asyncio.Semaphore = field(init=False)
    rendering: asyncio.Lock = field(default_factory=asyncio.Lock)
    has_asked: bool = field(init=False)  # a model, so the run now goes on until the brake

    async def through(self, inputs: Mapping[str, Any]) -> Any:
        """Return the result, or raise `Waits`, `StepFailed`, `Halted` or a `Refusal`."""
        self.places = asyncio.Semaphore(self.at_once)
        self.has_asked = any(self.plan.by_id[each.step].kind is Kind.MODEL for each in self.earlier.values())
        values = await self._block(self.plan.steps, _Place({"inputs": inputs, "steps": {}}))
        if self.plan.result.written is None:
            return _last(self.plan.steps, values)
        return await self._filled(self.plan.result, {"inputs": inputs, "steps": values})

    async def _filled(self, given: Given, values: Mapping[str, Any]) -> Any:
        """One at a time, so that the person's other runs and pages take turns with this one."""
        if not given.has_templates:
            return given.written
        async with self.rendering:
            if self.failure:
                raise self.failure
            return await render(self.person_id, given, values, self.guard.require_unless_recent)

    async def _block(self, block: Sequence[Planned], outer: _Place) -> dict[str, Any]:
        """Each step starts when those that it needs have ended."""
        values: dict[str, Any] = dict(outer.values["steps"])
        place, waiting = replace(outer, values={**outer.values, "steps": values}), list(block)

        async def do(planned: Planned) -> None:
            values[planned.step.id] = await self._step(planned, place)

        def ready(_running: int, _interrupted: bool) -> list[Coroutine[Any, Any, None]]:
            starting = [each for each in waiting if each.needs <= values.keys()]
            waiting[:] = [each for each in waiting if not each.needs <= values.keys()]
            return [do(each) for each in starting]

        await _side_by_side(ready)
        return values

    async def _for_each(self, block: Sequence[Planned], items: list[Any], outer: _Place) -> list[Any]:
        """Items start in order, and none after one that waits, so the one whose card was answered is the next to go."""
        values, begun = list[Any]([None] * len(items)), 0

        async def do(at: int) -> None:
            own = {**outer.values, "item": items[at], "number": at + 1}
            values[at] = _last(
                block, await self._block(block, replace(outer, values=own, items=f"{outer.items}#{at + 1}"))
            )

        def ready(running: int, interrupted: bool) -> list[Coroutine[Any, Any, None]]:
            nonlocal begun
            first, begun = begun, begun if interrupted else min(len(items), begun + self.at_once - running)
            return [do(at) for at in range(first, begun)]

        await _side_by_side(ready)
        return values

    async def _step(self, planned: Planned, outer: _Place) -> Any:
        if self.failure:
            raise self.failure
        self.allowance.steps -= 1
        self.allowance.check()
        name, goes_on = planned.step.id + outer.items, planned.step.on_error == "continue"
        place = replace(outer, tolerated=outer.tolerated or goes_on)
        step = _Attempt(self, planned, name, self.earlier.get(f"{self.run_id}/{name}"))
        if step.earlier and step.earlier.ended_at and (step.earlier.error or not planned.blocks):
            value, error = step.earlier.value, step.earlier.error
        else:
            value, error = await self._outcome(step, place)
            await step.end(None if planned.blocks else value, error)
        self.allowance.characters -= len(as_text(value))
        self.allowance.check()  # no `on_error` goes past it
        if error is None or goes_on:
            return value if error is None else {"error": error}
        failure = StepFailed(error if planned.blocks and step.failed_inside else self._in_step(name, error))
        if not place.tolerated:
            self.failure = self.failure or failure
        raise failure

    def _in_step(self, name: str, error: str) -> str:
        return text("work.step_failed", self.work.language, step=name, cause=error)

    async def _outcome(self, step: "_Attempt", place: _Place) -> tuple[Any, str | None]:
        try:
            given = await self._filled(step.planned.given, place.values)
            return await (self._branch(step, given, place) if step.planned.blocks else self._leaf(step, given)), None
        except Braked:
            self.allowance.out_of_credits = Conflict("workflow_no_credits", name=self.owner.name)
            return None, self.allowance.out_of_credits.message(self.work.language)
        except Refusal as refusal:
            return None, refusal.message(self.work.language)
        except StepFailed as failure:
            if failure is self.failure and not (step.begun or step.earlier):
                raise  # another step's, and this one never began
            step.failed_inside = True
            return None, str(failure)

    async def _branch(self, step: "_Attempt", given: Any, place: _Place) -> Any:
        blocks = step.planned.blocks
        if step.planned.kind is Kind.CONDITION:
            await step.begin(given)
            block = blocks["then" if given else "else"]
            return _last(block, await self._block(block, place))
        if not isinstance(given, list):
            raise BadInput("for_each_needs_list", value=one_line(as_text(given), 60))
        if len(given) > MAX_ITEMS:
            raise BadInput("for_each_too_many", count=len(given), limit=MAX_ITEMS)
        await step.begin(len(given))
        return await self._for_each(blocks["steps"], given, place)

    async def _leaf(self, step: "_Attempt", given: Any) -> Any:
        wanted, asks = step.planned.step.model, step.planned.kind is Kind.MODEL
        if wanted not in self.routes:
            raise BadInput("unknown_model_name", name=wanted)
        answer = self.work.answer and self.work.answer.within(step.name)
        work = replace(
            self.work, route=self.routes[wanted], context=self.place_of(step.planned, step.id), answer=answer
        )
        leaf = Leaf.of(step.planned, given, work, self.tools_of(step.planned))
        self.allowance.characters -= len(as_text(given))
        async with self.places:
            if self.failure:
                raise self.failure
            transcript = leaf.transcript(step.id)
            await step.begin(given, self._require_credits if asks else None)
            if step.earlier:
                async with reading() as db:
                    await read_on(db, transcript)
            value = await leaf.do(Progress(leaf.work, transcript, stopped=False, deadline=self.guard.deadline))
        if isinstance(value, NeedsCard):
            raise Waits(value.under(step.name))
        return value

    async def _require_credits(self, db: Transaction) -> None:
        if self.has_asked:
            await brake_at_allowance(db, self.owner.id)
        elif not await has_credits(db, self.owner):
            raise PastAllowance
        self.has_asked = True


@dataclass
class _Attempt:
    """The row of one step."""

    walk: Walk
    planned: Planned
    name: str
    earlier: StepRun | None
    begun: bool = False
    failed_inside: bool = False

    @property
    def id(self) -> str:
        return f"{self.walk.run_id}/{self.name}"

    async def begin(self, given: Any, check: Callable[[Transaction], Awaitable[None]] | None = None) -> None:
        if self.earlier and self.earlier.ended_at:
            return
        async with transaction() as db:
            await self.walk.guard.require(db)
            if not self.earlier:
                if check:
                    await check(db)
                self._insert(db, given)
        self.begun = True

    async def end(self, value: Any, error: str | None) -> None:
        if self.earlier and self.earlier.ended_at:
            return
        async with transaction() as db:
            jobs.fence_step(db, self.walk.work.lease, lambda _: None)
            if not self.begun and not self.earlier:
                self._insert(db, None)
            db.write(_END, self.id, the_id=self.id, value=value, error=error, ended_at=clock.now())

    def _insert(self, db: Transaction, given: Any) -> None:
        row = {"id": self.id, "run_id": self.walk.run_id, "step": self.planned.step.id, "given": given}
        db.write(
            shape_of(StepRun).insert, self.id, **row, started_at=clock.now(), value=None, error=None, ended_at=None
        )


def _last(block: Sequence[Planned], values: Mapping[str, Any]) -> Any:
    return values[block[-1].step.id] if block else None


async def _side_by_side(ready: Callable[[int, bool], Iterable[Coroutine[Any, Any, None]]]) -> None:
    """Run what `ready` gives, asking it again at each end. Whatever has begun is seen through before raising.

    It is told how many are running, and whether one has failed or waits. A failure outranks a card.
    """
    tasks: list[asyncio.Task[None]] = []
    running: set[asyncio.Task[None]] = set()
    interrupted = False
    try:
        while True:
            tasks += (starting := [asyncio.create_task(each) for each in ready(len(running), interrupted)])
            if not (running := running | set(starting)):
                break
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for error in filter(None, [each.exception() for each in done]):
                if not isinstance(error, Waits | StepFailed | Halted | Refusal):
                    raise error
                interrupted = True
    finally:
        if running:
            await cancel(running)
    if errors := [error for each in tasks if (error := each.exception())]:
        raise min(errors, key=lambda error: (not isinstance(error, Halted), isinstance(error, Waits)))
