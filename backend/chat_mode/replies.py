"""The job of one turn. While the turn waits on a card, the same job is that card's timer."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.agents import may_use
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.chat_mode.by_workflow import answering_run, as_reply, caller_of, place_of
from backend.chat_mode.draft import Draft, steps_of, written
from backend.chat_mode.events import end_turn, later_message
from backend.chat_mode.history import history
from backend.chat_mode.queueing import seconds_to_wait
from backend.chat_mode.tables import Turn
from backend.conversations.access import Holding, announce
from backend.conversations.addresses import note_from_item
from backend.conversations.cards import add_card, answer_on, end_card
from backend.conversations.messages import add_message, messages_between
from backend.conversations.tables import Card, CardStatus, Conversation, MessageKind, Mode, Role
from backend.conversations.workplace import Workplace, payer_for
from backend.core import events, jobs
from backend.core.database import Transaction, transaction
from backend.core.errors import Conflict, Forbidden, Refusal
from backend.core.prompts import prompt
from backend.core.texts import Language, text
from backend.credits.ledger import has_credits
from backend.credits.tables import Purpose
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Failed, NeedsCard, Outcome, too_long
from backend.loop.loop import work_on
from backend.loop.transcript import Round, open_transcript, reopen_transcript
from backend.push.outbox import push_to
from backend.sharing.tables import Item
from backend.skills.skills import named_in, skills_that_count
from backend.toolbox.catalogue import kit_of
from backend.toolbox.skill_tools import loaded
from backend.workflows.running import Caller, carry_out
from backend.workflows.runs import end_early, fail_runs, run_called_by
from backend.workflows.tables import WorkflowRun

CUT_OFF = "Your reply hit the output limit. Go on exactly where it stopped, without repeating anything."
EMPTY = "Your reply was empty. Answer the person now."
LEAST_ROOM = 500
_hold = Holding(Turn)


async def reply(lease: jobs.Lease) -> None:
    async with transaction() as db:
        conversation = await _hold(db, lease)
        person, turn = await db.get_one(Person, conversation.person_id), await db.get_one(Turn, lease.subject_id)
        place = place_of(person, conversation, await db.get_one(Agent, conversation.agent_id), turn)
        if (seconds := await seconds_to_wait(db, place, turn)) and not await jobs.fence(db, lease):
            await jobs.postpone(db, lease, seconds)
            return
        try:
            run = await _run_of(db, lease, place, turn)
            work = await caller_of(db, lease, place, turn) if run else await _open(db, lease, place, turn)
        except Refusal as refusal:
            stopped = await jobs.finish(db, lease)
            cause = (Conflict("workflow_stopped") if stopped else refusal).message(person.language)
            if not stopped:
                _post_error(db, conversation, cause)
            elif (run := await run_called_by(db, turn.id)) and not run.ended_at:
                await end_early(db, run, cause, stopped=True)
            await fail_runs(db, conversation.id, turn.id, cause)
            await end_turn(db, conversation, turn, stopped=stopped)
            return
    if isinstance(work, Assignment):
        await _by_model(work, turn)
    elif run:
        await _by_workflow(run, work)


async def _by_workflow(run: WorkflowRun, caller: Caller) -> None:
    outcome, lease, person = await carry_out(run, caller), caller.lease, caller.place.person
    async with transaction() as db:
        conversation = await _hold(db, lease)
        stopped, turn = await jobs.finish(db, lease), await db.get_one(Turn, lease.subject_id)
        name = (await db.get_one(Item, run.workflow_id)).name
        if isinstance(outcome, NeedsCard):
            if not stopped and not await later_message(db, turn):
                await _raise_card(db, conversation, turn, outcome, name, person.language)
                return
        elif outcome.error and not stopped:
            _post_error(db, conversation, outcome.error)
        elif not outcome.error and conversation.mode is Mode.CHAT:
            said = as_reply(outcome.result).strip() or text("work.workflow_done", person.language)
            add_message(db, conversation, MessageKind.TEXT, said, model=name)
        await end_turn(db, conversation, turn, stopped=stopped)


async def _by_model(assignment: Assignment[Workplace], turn: Turn) -> None:
    with closing(Draft(assignment.lease, turn)) as draft:
        await work_on(replace(assignment, audience=draft, hold=_hold, conclude=partial(_conclude, draft)))


async def _conclude(
    draft: Draft, db: Transaction, work: Assignment[Workplace], outcome: Outcome, rounds: Sequence[Round]
) -> None:
    draft.close()
    conversation, language = await db.get_one(Conversation, work.context.conversation.id), work.language
    stopped, turn = await jobs.finish(db, work.lease), await db.get_one(Turn, work.lease.subject_id)
    if not stopped and too_long(outcome) and await _try_with_less(db, work.context, turn):
        return
    model, steps = work.route.model.name, steps_of(rounds)
    said, new_steps = written(rounds[turn.earlier_rounds :]).strip(), steps[turn.earlier_steps :]
    if said or new_steps:
        add_message(db, conversation, MessageKind.TEXT, said, model=model, steps=list(map(asdict, new_steps)))
    if isinstance(outcome, NeedsCard) and not stopped and not await later_message(db, turn):
        turn.earlier_steps = len(steps)
        await _raise_card(db, conversation, turn, outcome, model, language)
        return
    if not stopped and isinstance(outcome, Failed):
        _post_error(db, conversation, outcome.cause.message(language))
    elif not stopped and not said and not isinstance(outcome, NeedsCard):
        _post_error(db, conversation, Conflict("model_silent", model=model).message(language))
    await end_turn(db, conversation, turn, stopped=stopped)


async def _try_with_less(db: Transaction, place: Workplace, turn: Turn) -> bool:
    """The turn goes on with half the history, and its rounds."""
    if turn.room == 0 or not (spare := (await history(db, turn)).spare):
        return False
    half = min(spare, turn.room or spare) // 2
    turn.room = half if half >= LEAST_ROOM else 0
    await reopen_transcript(
        db, turn.id, await _system(db, place.agent, place.person, turn), (await history(db, turn)).messages
    )
    await jobs.schedule(db, jobs.JobKind.REPLY, turn.id)
    return True


async def _system(db: Transaction, agent: Agent, person: Person, turn: Turn) -> str:
    skills, chosen = await skills_that_count(db, agent.item, agent.skills), list[Json]()
    if skills:
        new = await messages_between(db, turn.conversation_id, turn.first_unread, turn.last_read)
        named = named_in(" ".join(each.text for each in new if each.role is Role.USER), skills)
        for skill in named:
            chosen.append(await loaded(db, skill))
            await note_from_item(db, turn.conversation_id, skill.id, chosen[-1])
    return prompt("chat_mode", "chat", agent=agent, language=person.language, skills=skills, chosen=chosen)


async def _known_room(db: Transaction, turn: Turn) -> int | None:
    """A little more than the same model took last time, so that one very long message does not narrow it for good."""
    before = select(Turn).where(Turn.conversation_id == turn.conversation_id, col(Turn.ended_at).is_not(None))
    last = (await db.exec(before.order_by(col(Turn.ended_at).desc()).limit(1))).first()
    return last.room + last.room // 10 if last and last.room and last.model_id == turn.model_id else None


async def _run_of(db: Transaction, lease: jobs.Lease, place: Workplace, turn: Turn) -> WorkflowRun | None:
    """Raise why the turn must end here. None if a model answers it."""
    if lease.exhausted:
        raise Conflict("died")
    if turn.card_id and (await db.get_one(Card, turn.card_id)).status is CardStatus.PENDING:
        await end_card(db, place.conversation, turn.card_id, CardStatus.EXPIRED)
        raise Conflict("card_expired")
    if turn.model_id:
        return None
    if run := await run_called_by(db, turn.id):
        return run
    if not await may_use(db, place.person, place.agent):
        raise Forbidden("agent_closed")
    return await answering_run(db, place, turn) if place.agent.workflow_id else None


async def _open(db: Transaction, lease: jobs.Lease, place: Workplace, turn: Turn) -> Assignment[Workplace]:
    person, conversation, agent = place.person, place.conversation, place.agent
    route = await route_for(
        db, agent, turn.model_id or conversation.model_id, turn.thinking if turn.model_id else conversation.thinking
    )
    if not turn.model_id and route.spends_credits and not await has_credits(db, person):
        raise Forbidden("no_credits")
    if not turn.model_id:
        turn.model_id, turn.thinking = route.model.id, route.thinking
        turn.room = await _known_room(db, turn)
        await open_transcript(db, turn.id, await _system(db, agent, person, turn), (await history(db, turn)).messages)
    return Assignment(
        lease=lease,
        route=route,
        payer=payer_for(conversation, agent, Purpose.CHAT, turn.id),
        language=person.language,
        tools=(await kit_of(db, agent, person)).tools,
        context=place,
        if_cut_off=CUT_OFF,
        if_empty=EMPTY,
        answer=await answer_on(db, turn.card_id),
        earlier_rounds=turn.earlier_rounds,
        edition=0 if turn.room is None else turn.room + 1,
    )


async def _raise_card(
    db: Transaction, conversation: Conversation, turn: Turn, call: NeedsCard, model: str, language: Language
) -> None:
    card = add_card(db, conversation, turn.id, call)
    turn.card_id, turn.earlier_rounds = card.id, call.rounds
    asking = text("work.chat_needs_approval", language, tool=call.label(language))
    add_message(db, conversation, MessageKind.APPROVAL, asking, model=model, card_id=card.id)
    await jobs.schedule(db, jobs.JobKind.REPLY, turn.id, card.expires_at)
    announce(db, conversation, events.Part.STATUS)
    if conversation.mode is Mode.WORKFLOW:
        await push_to(db, conversation.person_id, f"{conversation.title}: {asking}")


def _post_error(db: Transaction, conversation: Conversation, cause: str) -> None:
    if conversation.mode is Mode.CHAT:  # a run by hand shows its own, and has no reply that would settle it
        add_message(db, conversation, MessageKind.ERROR, cause)
