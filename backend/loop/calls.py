"""Running a round's calls. Their results are stored in order, though neighbours that only read overlap."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from backend.core import jobs
from backend.core.background import cancel
from backend.core.database import Transaction
from backend.core.errors import Refusal
from backend.core.outages import Outage
from backend.llm.rounds import Call, Json
from backend.loop.assignment import Answer, Ending, Finished, NeedsCard
from backend.loop.outcomes import (
    DONE,
    OUTCOME_UNKNOWN,
    WORK_ENDED,
    CallStatus,
    PartResult,
    overall_status,
    results_of_whole,
    results_so_far,
)
from backend.loop.progress import Abandoned, Progress
from backend.loop.tools import USE_TOOL, Action, Approved, Procedure, Tool, ToolError, unwrapped
from backend.loop.transcript import Round, StepKind

log = logging.getLogger(__name__)

SIDE_BY_SIDE = 8

CUT_OFF_CALL = "Your reply hit the output limit, so this call was not run. Send less at a time, in several calls."
REJECTED = "The person rejected this action, so it was not done. Do not try it again; go on without it."
BROKEN = "The tool failed unexpectedly and did nothing."
NO_PART_DONE = "It was not confirmed for any of them: see `results`."
_RUNNING = (PartResult("", CallStatus.RUNNING),)


@dataclass(frozen=True)
class _Ready:
    tool: Tool[Any] | Action[Any] | Procedure
    given: Any  # what its `run` or `act` takes
    by_card: bool


class Calls:
    def __init__(self, progress: Progress, latest: Round) -> None:
        self.progress, self.latest, self.work = progress, latest, progress.work
        self.tools = {tool.name: tool for tool in self.work.tools}

    async def run(self) -> NeedsCard | None:
        calls = [unwrapped(each) if USE_TOOL.name in self.tools else each for each in self.latest.open_calls]
        # Several reads would note their addresses in any order, and so could deadlock with another subtask's.
        first = calls if self.work.locks_person else calls[:1]
        if first and all(map(self._is_quick, first)) and await self._run_in_one_commit(first):
            calls = calls[len(first) :]
        await self.progress.store_reply()
        for overlap, neighbours in itertools.groupby(calls, self._overlaps):
            while group := list(itertools.islice(neighbours, SIDE_BY_SIDE if overlap else 1)):
                if card := await self._run_group(group):
                    return card
        return None

    def _is_quick(self, call: Call) -> bool:
        """A coordinator's, or one that only reads our own rows."""
        tool = self.tools.get(call.name)
        return (
            isinstance(tool, Tool) and (tool.only_reads or self.work.locks_person) and not (tool.prepare or tool.freeze)
        )

    async def _run_in_one_commit(self, calls: list[Call]) -> bool:
        """With the reply, and any ending. If a call is refused, none of this has happened."""
        progress, done = self.progress, replace(self.latest, results=dict(self.latest.results))
        try:
            ready: list[Any] = [await self._check(call) for call in calls]
            async with progress.step(lock=True) if self.work.locks_person else progress.plain_step() as db:
                for call, each in zip(calls, ready, strict=True):
                    done.results[call.id] = await self._run_tool(db, call, each.tool, each.given)
                if self.work.locks_person and self.end_the_work(done):
                    rounds = [*progress.transcript.rounds[:-1], done]
                    await progress.conclude(db, Finished(Ending.ANSWERED, done.reply.text), rounds)
                else:
                    await progress.write_reply(db)
        except Exception as error:
            if isinstance(error, jobs.LeaseLost) or (isinstance(error, Outage) and not error.is_disk_full):
                raise
            if not isinstance(error, ToolError | Refusal | Outage):
                log.warning("Calls failed together, and are run one by one", exc_info=True)
            return False
        return True

    async def _run_tool(self, db: Transaction, call: Call, tool: Tool[Any], given: Any) -> Json:
        result = await tool.run(db, self.work.context, given)
        await self._write(db, call, StepKind.RESULT, {"result": result}, results_of_whole(result))
        return result

    async def _write(
        self, db: Transaction, call: Call, kind: StepKind, body: Json, results: Sequence[PartResult]
    ) -> None:
        """Write a step of a call. If the call was approved, its card shows `results` from the same commit on."""
        await self.progress.transcript.write(db, kind, {"call_id": call.id} | body)
        if (answer := self.work.answer) and answer.call_id == call.id and answer.approved:
            stopped_in_time = self.progress.stopped and overall_status(results) is CallStatus.FAILED
            await answer.report(db, results, quiet=stopped_in_time or self._overlaps(call))

    def end_the_work(self, done: Round) -> bool:
        tools = (self.tools.get(call.name) for call in done.reply.calls)
        return any(isinstance(tool, Tool) and tool.ends for tool in tools) and not done.failed

    def _overlaps(self, call: Call) -> bool:
        return isinstance(tool := self.tools.get(call.name), Tool) and tool.only_reads

    async def _run_group(self, calls: list[Call]) -> NeedsCard | None:
        """A call begins once those before it are known to need no card, since its result would be thrown away."""
        cleared = [asyncio.Event() for _ in calls]
        ahead = [
            asyncio.create_task(self._get_ready(call, cleared[place + 1], cleared[place]))
            for place, call in enumerate(calls[1:])
        ]
        try:
            for call, ready in zip(calls, [self._get_ready(calls[0], cleared[0]), *ahead], strict=True):
                if card := await self._finish(call, ready):
                    return card
        finally:
            if ahead:
                await cancel(ahead)
        return None

    async def _get_ready(
        self, call: Call, cleared: asyncio.Event, turn: asyncio.Event | None = None
    ) -> _Ready | NeedsCard:
        if turn:
            await turn.wait()
        try:
            checked = await self._check(call)
        except Exception:
            cleared.set()
            raise
        if isinstance(checked, NeedsCard):
            return checked
        cleared.set()
        return await self._prepare(call, checked)

    async def _check(self, call: Call) -> _Ready | NeedsCard:
        if self.latest.reply.cut_off:
            raise ToolError(CUT_OFF_CALL)
        if call.id in self.latest.begun:
            raise ToolError(OUTCOME_UNKNOWN)
        if not (tool := self.tools.get(call.name)):
            listed = ", ".join(name for name, each in self.tools.items() if each.listed)
            raise ToolError(f"You have no tool named {call.name}. Your tools are: {listed}.")
        given, answer = tool.read(call), self._approval_of(call)
        if tool.freeze:
            if not answer and (card := await self._card_for(call, tool.freeze(self.work.context, given), given)):
                return replace(card, frozen=card.frozen | ({"label": tool.label} if tool.label else {}))
            given = Approved(given, answer.frozen if answer else {})
        return _Ready(tool, given, bool(answer))

    async def _prepare(self, call: Call, checked: _Ready) -> _Ready:
        if not (isinstance(tool := checked.tool, Tool) and tool.prepare):
            return checked
        if checked.by_card or tool.once:
            async with self.progress.step() as db:
                self._refuse_if_ended(by_card=checked.by_card)
                await self._write(db, call, StepKind.BEGUN, {}, _RUNNING)
        try:
            async with self._preparing():  # it has begun, so a stop no longer holds it back
                return _Ready(tool, await tool.prepare(self.work.context, checked.given), by_card=False)
        except Exception as error:
            certain = isinstance(error, ToolError | Refusal | Outage) and not isinstance(error, Abandoned)
            if certain or not tool.once:
                raise
            log.warning("The outcome of %s in %s is unknown", call.name, self.progress.transcript.id, exc_info=True)
            raise ToolError(OUTCOME_UNKNOWN) from None

    async def _finish(self, call: Call, getting_ready: Awaitable[_Ready | NeedsCard]) -> NeedsCard | None:
        try:
            match await getting_ready:
                case NeedsCard() as card:
                    return card
                case _Ready(Action() as action, approved):
                    result = await self._run_action(action, call, approved)
                    answers = action.by_recipient(approved.arguments, result).items()
                    await self._store_result(call, result, [PartResult.from_answer(*each) for each in answers])
                case _Ready(Procedure() as procedure, given):
                    answer = self.work.answer and self.work.answer.within(call.id)
                    if isinstance(result := await procedure.perform(self.progress, call, given, answer), NeedsCard):
                        return replace(result.under(call.id), rounds=len(self.progress.transcript.rounds))
                    await self._store_result(call, result)
                case _Ready(Tool() as tool, given, by_card):
                    plain = tool.only_reads and not by_card
                    async with (
                        self.progress.plain_step() if plain else self.progress.step(lock=self.work.locks_person) as db
                    ):
                        self._refuse_if_ended(by_card=by_card)
                        await self._run_tool(db, call, tool, given)
        except (jobs.LeaseLost, Outage):
            raise
        except Exception as error:
            await self._store_failure(call, {"error": self._explain(call, error)})
        return None

    async def _store_failure(self, call: Call, failure: Json) -> None:
        """Parts that were tried before the failure keep their results, so that nobody sends them again."""
        tried = self.latest.parts.get(call.id, {})
        results = [*results_so_far(list(tried), tried), *results_of_whole(failure)]
        await self._store_result(call, failure | ({"results": dict(tried)} if tried else {}), results)

    def _approval_of(self, call: Call) -> Answer | None:
        if not (answer := self.work.answer) or answer.call_id != call.id:
            return None
        if answer.maybe_done:
            raise ToolError(OUTCOME_UNKNOWN)
        if not answer.approved:
            raise ToolError(f"{REJECTED} Their note: {answer.note}" if answer.note else REJECTED)
        return answer

    async def _card_for(self, call: Call, freezing: Awaitable[Json | None], arguments: Any) -> NeedsCard | None:
        async with self._preparing():
            if (frozen := await freezing) is None:
                return None
        await self.progress.is_stopped()
        self._refuse_if_ended(by_card=True)
        shown = arguments.model_dump(mode="json", exclude_unset=True)
        return NeedsCard(call.id, call.name, shown, len(self.progress.transcript.rounds), frozen)

    def _refuse_if_ended(self, *, by_card: bool) -> None:
        """After a stop or the time limit a round's calls still run, except those that need approval."""
        if by_card and self.progress.halt():
            raise ToolError(WORK_ENDED)

    async def _run_action(self, action: Action[Any], call: Call, approved: Approved[Any]) -> Json:
        if not (parts := action.parts(approved.arguments)):
            try:
                return await self._act(action, call, approved, {}, _RUNNING)
            except ToolError as error:
                return {"error": str(error)}
        answers = self.latest.parts.setdefault(call.id, {})
        for part in [each for each in parts if each not in answers]:
            mark, so_far = {"part": part, "outcome": OUTCOME_UNKNOWN}, results_so_far(parts, answers, running=part)
            try:
                await self._act(action, call, replace(approved, part=part), mark, so_far)
                answer = DONE
            except ToolError as error:
                answer = str(error)
            so_far = results_so_far(parts, answers | {part: answer})
            await self._store(call, StepKind.BEGUN, mark | {"outcome": answer}, so_far)
        return {"results": dict(answers)} | ({} if DONE in answers.values() else {"error": NO_PART_DONE})

    async def _act(
        self, action: Action[Any], call: Call, approved: Approved[Any], mark: Json, so_far: Sequence[PartResult]
    ) -> Json:
        async with self.progress.step() as db:
            self._refuse_if_ended(by_card=True)
            prepared = await action.prepare(db, self.work.context, approved)
            await self._write(db, call, StepKind.BEGUN, mark, so_far)
        try:
            async with self.progress.within_grace():
                return await action.act(self.work.context, approved, prepared)
        except ToolError:
            raise
        except Exception:
            log.exception("The action %s failed in %s", call.name, self.progress.transcript.id)
            raise ToolError(OUTCOME_UNKNOWN) from None

    def _explain(self, call: Call, error: Exception) -> str:
        if isinstance(error, ToolError):
            return str(error)
        if isinstance(error, Refusal):
            return error.message(self.work.language)
        log.error("The tool %s failed in %s", call.name, self.progress.transcript.id, exc_info=error)
        return BROKEN

    async def _store_result(self, call: Call, result: Json, results: Sequence[PartResult] = ()) -> None:
        await self._store(call, StepKind.RESULT, {"result": result}, results or results_of_whole(result))

    async def _store(self, call: Call, kind: StepKind, body: Json, results: Sequence[PartResult]) -> None:
        await self.progress.store_with(partial(self._write, call=call, kind=kind, body=body, results=results))

    @asynccontextmanager
    async def _preparing(self) -> AsyncIterator[None]:
        """A tool's file that does not fit on the disk is that tool's failure: it may never fit."""
        try:
            async with self.progress.within_grace():
                yield
        except Outage as outage:
            raise outage.refusal if outage.is_disk_full else outage from None
