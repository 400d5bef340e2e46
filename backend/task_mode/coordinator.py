"""The job of one run."""

from collections.abc import Iterable, Sequence
from functools import partial

from sqlmodel import col, update

from backend.accounts.tables import Person
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.conversations.access import announce
from backend.conversations.tables import Conversation, MessageKind
from backend.conversations.workplace import payer_for
from backend.core import clock, jobs
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import Conflict
from backend.core.events import Part
from backend.core.prompts import prompt
from backend.credits.tables import Purpose
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Ending, Failed, Finished, Outcome, too_long
from backend.loop.loop import work_on
from backend.loop.transcript import Round, drop_opening, open_transcript, reopen_transcript
from backend.task_mode import rules
from backend.task_mode.briefing import MAX_CUTS, brief
from backend.task_mode.checks import brake_at_cap, braked_by
from backend.task_mode.scheduler import Scheduler, hold_run
from backend.task_mode.sidebar_tools import COORDINATOR_TOOLS, DELEGATE, SIDEBAR_WRITERS, WRITE_MESSAGE, RunPlace
from backend.task_mode.tables import Closing, Run, Status, Subtask, Task
from backend.toolbox.catalogue import described_tools

CUT_OFF = "Your reply hit the output limit and was not used. Go on in smaller parts, with shorter calls."
TOOLS_NAMED = 300


async def coordinate(lease: jobs.Lease) -> None:
    async with transaction() as db:
        conversation = await hold_run(db, lease)
        run = await db.get_one(Run, lease.subject_id)
        if lease.exhausted:
            await _end(db, lease, Failed(Conflict("died")), [], None)
            return
        assignment = await _open(db, lease, conversation, run)
    await work_on(assignment)


async def open_run_at_once(db: Transaction, lease: jobs.Lease) -> jobs.Rest | None:
    """Not beside running subtasks: one that ends meanwhile is then read by this run, and needs none of its own."""
    run = await db.get_one(Run, lease.subject_id)
    scheduler = await Scheduler.load(db, await db.get_one(Conversation, run.conversation_id))
    if run.stopped or scheduler.board.having(Status.RUNNING):
        return None
    return partial(work_on, await _open(db, lease, scheduler.conversation, run))


async def _open(db: Transaction, lease: jobs.Lease, conversation: Conversation, run: Run) -> Assignment[RunPlace]:
    person, agent = await db.get_one(Person, conversation.person_id), await db.get_one(Agent, conversation.agent_id)
    opening = None
    if run.model_id:
        route = await route_for(db, agent, run.model_id, run.thinking)
    else:
        route = await route_for(db, agent, conversation.model_id, conversation.thinking)
        task = await db.get_one(Task, conversation.id)
        if rules.may_take_in_wake(task, run, clock.now()):
            rules.take_unread(task, run, conversation.message_count)
            announce(db, conversation, Part.STATUS)
        opening = await open_transcript(db, run.id, *await _opening(db, person, agent, task, run))
        run.model_id, run.thinking = route.model.id, route.thinking
    place = RunPlace(person, conversation, agent, run.id, _no_inputs, run, route.model.name)
    return Assignment(
        lease=lease,
        route=route,
        payer=payer_for(conversation, agent, Purpose.TASK, run.id),
        language=person.language,
        tools=COORDINATOR_TOOLS,
        context=place,
        if_cut_off=CUT_OFF,
        brake_at_cap=brake_at_cap,
        hold=hold_run,
        conclude=_conclude,
        locks_person=True,
        opening=None if run.stopped else opening,
        edition=run.cuts or 0,
        between_rounds=partial(_start_delegated, lease, place),
    )


async def _opening(db: Transaction, person: Person, agent: Agent, task: Task, run: Run) -> tuple[str, list[Json]]:
    system = prompt(
        "task_mode",
        "coordinator",
        agent=agent,
        clone_tools=["current_time", *await described_tools(db, agent, person, TOOLS_NAMED)],
    )
    return system, [{"role": "user", "content": "" if run.stopped else await brief(db, person, task, run)}]


async def _conclude(db: Transaction, work: Assignment[RunPlace], outcome: Outcome, rounds: Sequence[Round]) -> None:
    if not (too_long(outcome) and await _try_with_less(db, work.context)):
        await _end(db, work.lease, outcome, rounds, work.context.model)


async def _try_with_less(db: Transaction, place: RunPlace) -> bool:
    """With shorter summaries, outputs and earlier messages. Otherwise every later run would be refused as well."""
    run = await db.get_one(Run, place.run.id)
    if run.stopped or run.cuts == MAX_CUTS:
        return False
    run.cuts, task = (run.cuts or 0) + 1, await db.get_one(Task, run.conversation_id)
    await reopen_transcript(db, run.id, *await _opening(db, place.person, place.agent, task, run))
    await jobs.schedule(db, jobs.JobKind.RUN, run.id)
    return True


async def _no_inputs(_db: Database, _input_id: str, _offset: int) -> None:
    return None


async def _start_delegated(lease: jobs.Lease, place: RunPlace, latest: Round) -> None:
    if DELEGATE.name in _tools_used([latest]):
        async with transaction() as db:
            await hold_run(db, lease)
            scheduler = await place.scheduler(db)
            scheduler.release_subtasks()
            await scheduler.settle()


async def _end(
    db: Transaction, lease: jobs.Lease, outcome: Outcome, rounds: Sequence[Round], model: str | None
) -> None:
    await jobs.finish(db, lease)
    run = await db.get_one(Run, lease.subject_id)
    scheduler = await Scheduler.load(db, await db.get_one(Conversation, run.conversation_id))
    drop_opening(db, run.id)
    board, used = scheduler.board, _tools_used(rounds)
    closing = Closing.WROTE if WRITE_MESSAGE.name in used else Closing.SILENT
    if isinstance(outcome, Failed) and not run.stopped:
        if limit := braked_by(outcome):
            await scheduler.brake(limit)
        else:
            await _fail(scheduler, run, outcome)
        await _leave_unread(scheduler, run)
        closing = Closing.WROTE
    elif run.first_unread and not run.stopped and not used & {WRITE_MESSAGE.name, DELEGATE.name}:
        if text := _closing_text(outcome, rounds):
            await scheduler.post(MessageKind.ANSWER, text, model=model)
            closing = Closing.WROTE
        elif not used & {tool.name for tool in SIDEBAR_WRITERS}:
            closing = Closing.IGNORED
    run.ended_at, board.run, board.task.run_id, board.task.closing = clock.now(), None, None, closing
    scheduler.release_subtasks()
    await scheduler.settle()


async def _fail(scheduler: Scheduler, run: Run, failed: Failed) -> None:
    person = await scheduler.db.get_one(Person, scheduler.conversation.person_id)
    await scheduler.post(
        MessageKind.ERROR, await scheduler.say("work.run_failed", cause=failed.cause.message(person.language))
    )
    run.failed = True


async def _leave_unread(scheduler: Scheduler, run: Run) -> None:
    """The next run reads again the messages and the subtasks' ends that this one was shown as new."""
    rules.leave_unread(scheduler.board.task, run)
    shown = col(Subtask.conversation_id) == run.conversation_id, col(Subtask.read_by) == run.id
    await scheduler.db.exec(update(Subtask).where(*shown).values(read_by=None))


def _closing_text(outcome: Outcome, rounds: Sequence[Round]) -> str:
    closed = isinstance(outcome, Finished) and outcome.ending in (Ending.ANSWERED, Ending.OUT_OF_ROUNDS)
    return rounds[-1].reply.text.strip() if closed and not rounds[-1].reply.cut_off else ""


def _tools_used(rounds: Iterable[Round]) -> set[str]:
    """The names of the calls that succeeded."""
    return {
        call.name
        for each in rounds
        for call in each.reply.calls
        if "error" not in each.results.get(call.id, {"error": ""})
    }
