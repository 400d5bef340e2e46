"""Ask, store, run the calls, and again. After a crash or a card, another worker goes on from the transcript."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from backend.core import jobs, logs
from backend.core.database import reading
from backend.core.errors import Refusal
from backend.core.fairness import set_current_person
from backend.credits.ledger import brake_at_allowance
from backend.llm.gateway import ask_patiently, ask_until
from backend.llm.rounds import Json, Request
from backend.loop.assignment import MAX_ROUNDS, Assignment, Ending, Failed, Finished, Outcome
from backend.loop.calls import Calls
from backend.loop.progress import Progress
from backend.loop.transcript import Round, StepKind, Transcript, read_on, setup_of, stored

PARTING_SECONDS = 2  # that a worker which is told to end still gives to storing a reply
LAST_ROUND = "This is your last round and you cannot call tools in it. Write what you have done and what is left."


async def work_on(assignment: Assignment[Any]) -> None:
    """Until its `conclude` has been committed."""
    logs.about(conversation_id=assignment.payer.conversation_id)
    set_current_person(assignment.payer.person_id)
    transcript = Transcript(
        assignment.lease.subject_id, setup_of(assignment.route, assignment.definitions, assignment.edition)
    )
    progress = Progress(assignment, transcript, stopped=False)
    if assignment.opening:
        transcript.take(StepKind.PROMPT, assignment.opening)
    else:
        async with reading() as db:
            await read_on(db, transcript)
            progress.stopped = await jobs.is_stopped(db, assignment.lease)
    async with _keeping_the_reply(progress):
        outcome = await _outcome(progress)
        if not progress.concluded:
            async with progress.step(lock=True, progressed=False) as db:
                await progress.conclude(db, outcome, transcript.rounds)


async def go_on(progress: Progress) -> Outcome:
    """For a part of a job, which is not concluded here."""
    async with _keeping_the_reply(progress):
        outcome = await _outcome(progress)
    await progress.store_reply()
    return outcome


@asynccontextmanager
async def _keeping_the_reply(progress: Progress) -> AsyncIterator[None]:
    """One that was paid for outlives the failure of its commit. If that commit did happen, its place is taken."""
    try:
        yield
    except (Exception, asyncio.CancelledError) as error:
        with suppress(Exception):
            async with asyncio.timeout(None if isinstance(error, Exception) else PARTING_SECONDS):
                await progress.store_reply()
        raise


async def _outcome(progress: Progress) -> Outcome:
    try:
        return await _go_round(progress, progress.work.definitions)
    except Refusal as cause:
        return Failed(cause)


async def _go_round(progress: Progress, definitions: list[Json]) -> Outcome:
    work, rounds = progress.work, progress.transcript.rounds
    progress.show()
    while True:
        latest = rounds[-1] if rounds else None
        if outcome := (latest and await _see_through(progress, latest)) or progress.halt():
            return outcome
        if latest and work.between_rounds:
            await work.between_rounds(latest)
        if latest and work.is_called_off:
            await progress.is_stopped()
        if latest:
            await _brake(work)
        last = len(rounds) - work.earlier_rounds + 1 >= MAX_ROUNDS
        if last and latest and not latest.noted:
            await _note(progress, LAST_ROUND)
        if outcome := progress.halt():
            return outcome
        await _ask(progress, Request(progress.transcript.messages, definitions, last, progress.transcript.sent))


async def _brake(work: Assignment[Any]) -> None:
    """Raise `Braked` if a further round would be paid with credits that are too far overspent.

    The first round needs no check, since work starts only while it is within its limits.
    """
    if work.route.spends_credits:
        async with reading() as db:
            await brake_at_allowance(db, work.payer.person_id)
            if work.brake_at_cap:
                await work.brake_at_cap(db, work.payer.conversation_id)


async def _ask(progress: Progress, request: Request) -> None:
    route, audience = progress.work.route, progress.work.audience
    asking = partial(ask_patiently, route, request, deadline=progress.deadline, stopped=progress.is_stopped)
    async with progress.within_grace(), progress.work.around_request():
        if audience:
            reply, cost = await ask_until(audience.until_stopped(), asking, route, request, audience.hear_text)
        else:
            reply, cost = await asking()
    body = {"reply": stored(reply), "setup": progress.transcript.setup, "last": request.last}
    progress.take_reply(body, cost)
    if reply.calls and progress.work.is_called_off:
        async with reading() as db:
            await progress.check_called_off(db)


async def _see_through(progress: Progress, latest: Round) -> Outcome | None:
    """Do what is left of a round. Return the outcome if it is the final one."""
    reply, work = latest.reply, progress.work
    if latest.last:
        return Finished(Ending.OUT_OF_ROUNDS, reply.text)
    if reply.calls and progress.called_off:
        return Finished(Ending.STOPPED)
    if reply.calls:
        calls = Calls(progress, latest)
        return await calls.run() or (Finished(Ending.ANSWERED, reply.text) if calls.end_the_work(latest) else None)
    if reply.cut_off:
        note = work.if_cut_off
    elif not reply.empty or not work.if_empty:
        return Finished(Ending.ANSWERED, reply.text)
    elif any(earlier.reply.empty and not earlier.reply.cut_off for earlier in progress.transcript.rounds[-2:-1]):
        return Finished(Ending.EMPTY)
    else:
        note = work.if_empty
    if not latest.noted:
        await _note(progress, note)
    return None


async def _note(progress: Progress, note: str) -> None:
    await progress.store(StepKind.PROMPT, {"messages": [{"role": "user", "content": note}]})
