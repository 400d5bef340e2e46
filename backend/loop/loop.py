"""Ask, store, run the calls, and again. After a crash or a card, another worker goes on from the transcript."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from backend.accounts.people import lock_person
from backend.core import jobs
from backend.core.database import Transaction, reading, transaction
from backend.core.errors import Conflict, Refusal
from backend.core.outages import Outage
from backend.core.settings import settings
from backend.credits.ledger import Cost, charge
from backend.llm.gateway import ask_patiently, ask_until
from backend.llm.rounds import Call, Json, Request
from backend.loop.assignment import MAX_ROUNDS, Answer, Assignment, Ending, Failed, Finished, NeedsCard, Outcome
from backend.loop.tools import Action, Approved, Tool, ToolError
from backend.loop.transcript import Round, StepKind, Transcript, read_transcript, setup_of, stored

log = logging.getLogger(__name__)

DISK_PAUSE_SECONDS = 1
CUT_OFF_CALL = "Your reply hit the output limit, so this call was not run. Send less at a time, in several calls."
REJECTED = "The person rejected this action, so it was not done. Do not try it again; go on without it."
OUTCOME_UNKNOWN = (
    "This action was begun, but it is not known whether it took effect. It was not repeated. "
    "Do not try it again; say that the person should check."
)
BROKEN = "The tool failed unexpectedly and did nothing."
LAST_ROUND = "This is your last round and you cannot call tools in it. Write what you have done and what is left."


async def work_on(assignment: Assignment[Any]) -> tuple[Outcome, Transcript]:
    definitions = [tool.definition for tool in assignment.tools]
    async with reading() as db:
        setup = setup_of(assignment.route, definitions, assignment.edition)
        transcript = await read_transcript(db, assignment.lease.subject_id, setup)
        stopped = await jobs.is_stopped(db, assignment.lease)
    try:
        return await _Loop(assignment, definitions, transcript, stopped).run(), transcript
    except Refusal as cause:
        return Failed(cause), transcript


class _Loop:
    def __init__(self, work: Assignment[Any], definitions: list[Json], transcript: Transcript, stopped: bool) -> None:
        self.work, self.definitions, self.transcript, self.stopped = work, definitions, transcript, stopped
        self.tools = {tool.name: tool for tool in work.tools}
        self.deadline = time.monotonic() + settings().task_time_limit_seconds

    async def run(self) -> Outcome:
        self._show_progress()
        while True:
            latest = self.transcript.rounds[-1] if self.transcript.rounds else None
            if outcome := (latest and await self._see_through(latest)) or self._halt():
                return outcome
            if latest and self.work.between_rounds:
                await self.work.between_rounds(latest)
            last = len(self.transcript.rounds) - self.work.earlier_rounds + 1 >= MAX_ROUNDS
            if last and latest and not latest.noted:
                await self._note(LAST_ROUND)
            if outcome := self._halt():
                return outcome
            await self._ask(last=last)

    def _halt(self) -> Finished | None:
        if self.stopped:
            return Finished(Ending.STOPPED)
        return Finished(Ending.OUT_OF_TIME) if time.monotonic() >= self.deadline else None

    async def _ask(self, *, last: bool) -> None:
        request = Request(self.transcript.messages, self.definitions, last)
        route, audience = self.work.route, self.work.audience
        asking = partial(ask_patiently, route, request, deadline=self.deadline, stopped=self._is_stopped)
        async with self._within_grace():
            reply, cost = await (
                ask_until(audience.until_stopped(), asking, route, request, audience.hear_text)
                if audience
                else asking()
            )
        await self._store(StepKind.REPLY, {"reply": stored(reply), "setup": self.transcript.setup, "last": last}, cost)

    async def _see_through(self, latest: Round) -> Outcome | None:
        """Do what is left of a round. Return the outcome if it is the final one."""
        reply = latest.reply
        if latest.last:
            return Finished(Ending.OUT_OF_ROUNDS, reply.text)
        if reply.calls:
            return await self._run_calls(latest)
        if reply.cut_off:
            note = self.work.if_cut_off
        elif not reply.empty or not self.work.if_empty:
            return Finished(Ending.ANSWERED, reply.text)
        elif any(earlier.reply.empty and not earlier.reply.cut_off for earlier in self.transcript.rounds[-2:-1]):
            return Finished(Ending.EMPTY)
        else:
            note = self.work.if_empty
        if not latest.noted:
            await self._note(note)
        return None

    async def _run_calls(self, latest: Round) -> Outcome | None:
        for call in latest.open_calls:
            try:
                if card := await self._run_call(call, latest):
                    return card
            except (jobs.LeaseLost, Outage):
                raise
            except Exception as error:
                await self._store_result(call, {"error": self._explain(call, error)})
        ends = any(isinstance(tool := self.tools.get(call.name), Tool) and tool.ends for call in latest.reply.calls)
        return Finished(Ending.ANSWERED, latest.reply.text) if ends and not latest.failed else None

    async def _run_call(self, call: Call, latest: Round) -> NeedsCard | None:
        if latest.reply.cut_off:
            raise ToolError(CUT_OFF_CALL)
        if call.id in latest.begun:
            raise ToolError(OUTCOME_UNKNOWN)
        if not (tool := self.tools.get(call.name)):
            raise ToolError(f"You have no tool named {call.name}. Your tools are: {', '.join(self.tools)}.")
        arguments = tool.read(call)
        if tool.freeze:
            if not (answer := self._approval_of(call)):
                return await self._card_for(tool.freeze, call, arguments)
            arguments = Approved(arguments, answer.frozen)
        if isinstance(tool, Action):
            await self._run_action(tool, call, arguments, latest)
        else:
            await self._run_tool(tool, call, arguments)
        return None

    def _approval_of(self, call: Call) -> Answer | None:
        if not (answer := self.work.answer) or answer.call_id != call.id:
            return None
        if answer.maybe_done:
            raise ToolError(OUTCOME_UNKNOWN)
        if not answer.approved:
            raise ToolError(f"{REJECTED} Their note: {answer.note}" if answer.note else REJECTED)
        return answer

    async def _card_for(self, freeze: Callable[[Any, Any], Awaitable[Json]], call: Call, arguments: Any) -> NeedsCard:
        self.stopped = await self._is_stopped()
        self._refuse_if_ended()
        async with self._preparing():
            frozen = await freeze(self.work.context, arguments)
        shown = arguments.model_dump(mode="json", exclude_unset=True)
        return NeedsCard(call.id, call.name, shown, len(self.transcript.rounds), frozen)

    def _refuse_if_ended(self) -> None:
        if self._halt():
            raise ToolError("The work has ended, so this action was not done.")

    async def _run_tool(self, tool: Tool[Any], call: Call, arguments: Any) -> None:
        if tool.prepare:
            async with self._preparing():
                arguments = await tool.prepare(self.work.context, arguments)
        async with self._step(lock=self.work.locks_person) as db:
            if tool.freeze:
                self._refuse_if_ended()
            result = await tool.run(db, self.work.context, arguments)
            await self.transcript.write(db, StepKind.RESULT, {"call_id": call.id, "result": result})

    async def _run_action(self, action: Action[Any], call: Call, approved: Approved[Any], latest: Round) -> None:
        if not (parts := action.parts(approved.arguments)):
            await self._store_result(call, await self._act(action, call, approved, {}))
            return
        outcomes = latest.parts.setdefault(call.id, {})
        for part in [each for each in parts if each not in outcomes]:
            try:
                await self._act(action, call, replace(approved, part=part), {"part": part, "outcome": OUTCOME_UNKNOWN})
                outcome = "done"
            except ToolError as error:
                outcome = str(error)
            await self._store(StepKind.BEGUN, {"call_id": call.id, "part": part, "outcome": outcome})
        await self._store_result(call, {"results": dict(outcomes)})

    async def _act(self, action: Action[Any], call: Call, approved: Approved[Any], mark: Json) -> Json:
        async with transaction() as db:
            self.stopped = await jobs.fence(db, self.work.lease)
            self._refuse_if_ended()
            prepared = await action.prepare(db, self.work.context, approved)
            await self.transcript.write(db, StepKind.BEGUN, {"call_id": call.id} | mark)
        try:
            async with self._within_grace():
                return await action.act(self.work.context, approved, prepared)
        except ToolError:
            raise
        except Exception:
            log.exception("The action %s failed in %s", call.name, self.transcript.id)
            raise ToolError(OUTCOME_UNKNOWN) from None

    def _explain(self, call: Call, error: Exception) -> str:
        if isinstance(error, ToolError):
            return str(error)
        if isinstance(error, Refusal):
            return error.message(self.work.language)
        log.error("The tool %s failed in %s", call.name, self.transcript.id, exc_info=error)
        return BROKEN

    async def _store_result(self, call: Call, result: Json) -> None:
        await self._store(StepKind.RESULT, {"call_id": call.id, "result": result})

    async def _note(self, note: str) -> None:
        await self._store(StepKind.PROMPT, {"messages": [{"role": "user", "content": note}]})

    async def _store(self, kind: StepKind, body: Json, cost: Cost | None = None) -> None:
        """On a full disk it waits with the step in hand. Starting afresh would ask, and pay, the model each time."""
        while True:
            try:
                async with self._step() as db:
                    await self.transcript.write(db, kind, body)
                    if cost:
                        await charge(db, self.work.payer, cost)
                return
            except Outage as outage:
                if not outage.is_disk_full:  # then the commit may have happened all the same
                    raise
                log.warning("A step waits for room on the disk")
                await asyncio.sleep(DISK_PAUSE_SECONDS)

    @asynccontextmanager
    async def _preparing(self) -> AsyncIterator[None]:
        """A tool's file that does not fit on the disk is that tool's failure: it may never fit."""
        try:
            async with self._within_grace():
                yield
        except Outage as outage:
            raise outage.refusal if outage.is_disk_full else outage from None

    @asynccontextmanager
    async def _step(self, *, lock: bool = False) -> AsyncIterator[Transaction]:
        async with transaction() as db:
            if lock:
                await lock_person(db, self.work.payer.person_id)
            self.stopped = await jobs.fence(db, self.work.lease, step=True)
            yield db
        self._show_progress()

    def _show_progress(self) -> None:
        if self.work.audience:
            self.work.audience.hear_step(self.transcript)

    async def _is_stopped(self) -> bool:
        async with reading() as db:
            return await jobs.is_stopped(db, self.work.lease)

    @asynccontextmanager
    async def _within_grace(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.deadline + settings().task_grace_seconds - time.monotonic()):
                yield
        except TimeoutError:
            raise Conflict("abandoned", seconds=f"{settings().task_time_limit_seconds:g}") from None
