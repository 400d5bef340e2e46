"""The job of one subtask, from its start or from a card's answer until it ends, needs a card or is braked."""

from collections.abc import Sequence
from functools import partial

from backend.accounts.tables import Person
from backend.agents.experts import find_expert
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.conversations.cards import add_card, answer_on
from backend.conversations.outputs import RECORD_OUTPUT, add_text_output
from backend.conversations.tables import Conversation, MessageKind
from backend.conversations.workplace import Workplace, payer_for
from backend.core import clock, jobs
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import Conflict
from backend.core.prompts import prompt
from backend.core.settings import settings
from backend.core.texts import Language, text
from backend.credits.tables import Purpose
from backend.llm.pictures import user_message
from backend.llm.rounds import Json
from backend.loop.assignment import MAX_ROUNDS, Assignment, Ending, Failed, Finished, NeedsCard, Outcome
from backend.loop.loop import work_on
from backend.loop.tools import SHOWN_AT_ONCE
from backend.loop.transcript import Round, open_transcript
from backend.sharing.access import find_item
from backend.sharing.consent import may_serve
from backend.task_mode.checks import brake_at_cap, braked_by
from backend.task_mode.inputs import read_input
from backend.task_mode.scheduler import Scheduler, hold_subtask
from backend.task_mode.sidebar import background_of
from backend.task_mode.tables import Background, Goal, GoalStatus, Status, Subtask
from backend.toolbox.catalogue import Kit, kit_of

CUT_OFF = (
    "Your reply hit the output limit, so none of it was delivered. Go on in parts: save long text with "
    "record_output, one part a call, and then finish with a short summary that stands by itself."
)
EMPTY = "Your reply was empty. Go on with the work, or if it is finished, write your summary now as plain text."


async def do_subtask(lease: jobs.Lease) -> None:
    async with transaction() as db:
        conversation = await hold_subtask(db, lease)
        subtask, person = await db.get_one(Subtask, lease.subject_id), await db.get_one(Person, conversation.person_id)
        if reason := await _why_not(db, lease, conversation, subtask, person.language):
            await jobs.finish(db, lease)
            scheduler = await Scheduler.load(db, conversation)
            await scheduler.end_subtask(subtask, Status.FAILED, reason, wake=not subtask.stopped)
            await scheduler.settle()
            return
        assignment = await _begin(db, lease, person, conversation, subtask)
    await work_on(assignment)


async def open_subtask_at_once(db: Transaction, lease: jobs.Lease) -> jobs.Rest | None:
    """Not one with inputs, which may be long files."""
    subtask = await db.get_one(Subtask, lease.subject_id)
    conversation = await db.get_one(Conversation, subtask.conversation_id)
    person = await db.get_one(Person, conversation.person_id)
    if subtask.inputs or await _why_not(db, lease, conversation, subtask, person.language):
        return None
    return partial(work_on, await _begin(db, lease, person, conversation, subtask))


async def _conclude(db: Transaction, work: Assignment[Workplace], outcome: Outcome, _rounds: Sequence[Round]) -> None:
    scheduler = await Scheduler.load(db, await db.get_one(Conversation, work.context.conversation.id))
    await jobs.finish(db, work.lease)
    subtask = await db.get_one(Subtask, work.lease.subject_id)
    if isinstance(outcome, NeedsCard) and not subtask.stopped:
        await _raise_card(scheduler, subtask, outcome, work.route.model.name, work.language)
    elif (limit := braked_by(outcome)) and not subtask.stopped:
        # It keeps its transcript, and goes on from there once it passes the checks that any subtask starts with.
        subtask.begun, subtask.answered_at = False, None
        scheduler.set_status(subtask, Status.QUEUED)
        await scheduler.brake(limit)
    else:
        status, summary = _verdict(outcome, work.language, stopped=subtask.stopped)
        if len(summary) > SHOWN_AT_ONCE:
            add_text_output(db, scheduler.conversation, subtask.title, await work.context.checked(db, summary))
        await scheduler.end_subtask(subtask, status, summary, wake=not subtask.stopped)
    await scheduler.settle()


async def _why_not(
    db: Database, lease: jobs.Lease, conversation: Conversation, subtask: Subtask, language: Language
) -> str | None:
    """The summary of a subtask that must fail without asking the model."""
    if lease.exhausted:
        return text("summary.stopped", language) if subtask.stopped else Conflict("died").message(language)
    if subtask.begun:  # it goes on after a crash, but not with a key that its expert was given for the owner alone
        consent = may_serve(conversation.agent_id, conversation.person_id)
        withheld = subtask.expert_id and not await find_item(db, subtask.expert_id, consent)
        return text("summary.expert_gone", language, name=subtask.assignee) if withheld else None
    if subtask.stopped:
        return text("summary.stopped", language)
    if subtask.expert_id and not await find_expert(
        db, await db.get_one(Agent, conversation.agent_id), subtask.expert_id, person_id=conversation.person_id
    ):
        return text("summary.expert_gone", language, name=subtask.assignee)
    if subtask.answered_at and subtask.answered_at < clock.after(-settings().approval_seconds):
        return text("summary.answer_too_old", language)
    return None


async def _begin(
    db: Transaction, lease: jobs.Lease, person: Person, conversation: Conversation, subtask: Subtask
) -> Assignment[Workplace]:
    agent = await db.get_one(Agent, subtask.expert_id or conversation.agent_id)
    kit, opening = await kit_of(db, agent, person), None
    wanted = subtask.model_id or (None if subtask.expert_id else conversation.model_id)
    route = await route_for(db, agent, wanted, subtask.thinking if subtask.begun else conversation.thinking)
    answer = await answer_on(db, subtask.card_id)
    if not subtask.model_id:
        opening, subtask.started_at = await _open(db, person, agent, kit, subtask), clock.now()
    subtask.begun, subtask.model_id, subtask.thinking = True, route.model.id, route.thinking
    return Assignment(
        lease=lease,
        route=route,
        payer=payer_for(conversation, agent, Purpose.TASK, subtask.id),
        language=person.language,
        tools=[RECORD_OUTPUT, *kit.tools],
        context=Workplace(person, conversation, agent, subtask.id, partial(_read_own_input, subtask)),
        if_cut_off=CUT_OFF,
        if_empty=EMPTY,
        answer=answer,
        brake_at_cap=brake_at_cap,
        hold=hold_subtask,
        conclude=_conclude,
        opening=opening,
        earlier_rounds=subtask.earlier_rounds,
    )


async def _open(db: Transaction, person: Person, agent: Agent, kit: Kit, subtask: Subtask) -> Json:
    inputs = [await read_input(db, subtask.conversation_id, input_id) for input_id in subtask.inputs]
    if (same_for_all := (Background, subtask.conversation_id)) not in db.known:
        db.known[same_for_all] = await background_of(db, subtask.conversation_id)
    brief = prompt(
        "task_mode",
        "brief",
        subtask=subtask,
        goal=await _goal_of(db, subtask),
        background=db.known[same_for_all],
        inputs=[{"name": each.name} | each.part for each in inputs if each],
        language=person.language,
    )
    pictures = [picture for each in inputs if each for picture in each.pictures]
    system = prompt("task_mode", "subtask", agent=agent, skills=kit.skills)
    return await open_transcript(db, subtask.id, system, [user_message(brief, pictures)])


async def _goal_of(db: Database, subtask: Subtask) -> Goal | None:
    which = {"conversation_id": subtask.conversation_id, "key": subtask.goal_key}
    return await db.get(Goal, which) if subtask.goal_key else None


async def _read_own_input(subtask: Subtask, db: Database, input_id: str, offset: int) -> Json | None:
    found = await read_input(db, subtask.conversation_id, input_id, offset) if input_id in subtask.inputs else None
    return found and found.part


async def _raise_card(scheduler: Scheduler, subtask: Subtask, call: NeedsCard, model: str, language: Language) -> None:
    card = add_card(scheduler.db, scheduler.conversation, subtask.id, call)
    goal = await _goal_of(scheduler.db, subtask)
    card.goal_dropped = goal is not None and goal.status is GoalStatus.DROPPED
    subtask.card_id, subtask.card_expires_at = card.id, card.expires_at
    subtask.answered_at, subtask.earlier_rounds = None, call.rounds
    scheduler.set_status(subtask, Status.AWAITING_APPROVAL)
    asking = await scheduler.say("work.needs_approval", subtask=subtask.title, tool=call.label(language))
    await scheduler.post(MessageKind.APPROVAL, asking, model=model, card_id=card.id)


def _verdict(outcome: Outcome, language: Language, *, stopped: bool) -> tuple[Status, str]:
    match outcome:
        case Finished(Ending.ANSWERED, answer):
            return Status.DONE, answer
        case Finished(Ending.OUT_OF_ROUNDS, so_far):
            summary = f"{text('summary.out_of_rounds', language, rounds=MAX_ROUNDS)}\n\n{so_far}".strip()
        case Failed(cause) if not stopped:
            summary = cause.message(language)
        case Finished(Ending.OUT_OF_TIME) if not stopped:
            summary = text("summary.out_of_time", language, seconds=f"{settings().task_time_limit_seconds:g}")
        case Finished(Ending.EMPTY) if not stopped:
            summary = text("summary.empty", language)
        case _:
            summary = text("summary.stopped", language)
    return Status.FAILED, summary
