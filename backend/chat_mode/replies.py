"""The job of one turn. While the turn waits on a card, the same job is that card's timer."""

from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.agents import may_use
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.chat_mode.draft import Draft, steps_of, written
from backend.chat_mode.events import end_turn, later_message
from backend.chat_mode.history import history, read_attached
from backend.chat_mode.tables import Turn
from backend.conversations.access import announce, lock_conversation_of
from backend.conversations.addresses import note_from_item
from backend.conversations.cards import add_card, answer_on, end_card
from backend.conversations.messages import add_message, messages_between
from backend.conversations.tables import Card, CardStatus, Conversation, MessageKind, Role
from backend.conversations.workplace import Workplace, payer_for
from backend.core import events, jobs
from backend.core.database import Transaction, transaction
from backend.core.errors import Conflict, Forbidden, Refusal
from backend.core.prompts import prompt
from backend.core.texts import Language, text
from backend.credits.ledger import has_credits
from backend.credits.tables import Purpose
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Failed, NeedsCard, too_long
from backend.loop.loop import work_on
from backend.loop.transcript import open_transcript, reopen_transcript
from backend.skills.skills import named_in, skills_that_count
from backend.toolbox.catalogue import kit_of
from backend.toolbox.skill_tools import loaded

CUT_OFF = "Your reply hit the output limit. Go on exactly where it stopped, without repeating anything."
EMPTY = "Your reply was empty. Answer the person now."
LEAST_ROOM = 500


async def reply(lease: jobs.Lease) -> None:
    async with transaction() as db:
        conversation = await lock_conversation_of(db, Turn, lease)
        person, turn = await db.get_one(Person, conversation.person_id), await db.get_one(Turn, lease.subject_id)
        if not (assignment := await _open(db, lease, person, conversation, turn)):
            return
    with closing(Draft(lease, turn)) as draft:
        outcome, transcript = await work_on(replace(assignment, audience=draft))
    async with transaction() as db:
        conversation = await lock_conversation_of(db, Turn, lease)
        stopped, turn = await jobs.finish(db, lease), await db.get_one(Turn, lease.subject_id)
        if not stopped and too_long(outcome) and await _try_with_less(db, assignment.context, turn):
            return
        model, steps = assignment.route.model.name, steps_of(transcript.rounds)
        said, new_steps = written(transcript.rounds[turn.earlier_rounds :]).strip(), steps[turn.earlier_steps :]
        if said or new_steps:
            add_message(db, conversation, MessageKind.TEXT, said, model=model, steps=list(map(asdict, new_steps)))
        if isinstance(outcome, NeedsCard) and not stopped and not await later_message(db, turn):
            turn.earlier_steps = len(steps)
            await _raise_card(db, conversation, turn, outcome, model, person.language)
            return
        if not stopped and isinstance(outcome, Failed):
            _post_error(db, conversation, outcome.cause, person.language)
        elif not stopped and not said and not isinstance(outcome, NeedsCard):
            _post_error(db, conversation, Conflict("model_silent", model=model), person.language)
        await end_turn(db, conversation, turn)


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


async def _open(
    db: Transaction, lease: jobs.Lease, person: Person, conversation: Conversation, turn: Turn
) -> Assignment[Workplace] | None:
    """None if the turn ends without asking the model."""
    await jobs.fence(db, lease)
    agent = await db.get_one(Agent, conversation.agent_id)
    route = await route_for(
        db, agent, turn.model_id or conversation.model_id, turn.thinking if turn.model_id else conversation.thinking
    )
    refusal = None
    if lease.exhausted:
        refusal = Conflict("died")
    elif turn.card_id and (await db.get_one(Card, turn.card_id)).status is CardStatus.PENDING:
        await end_card(db, conversation, turn.card_id, CardStatus.EXPIRED)
        refusal = Conflict("card_expired")
    elif not turn.model_id and not await may_use(db, person, agent):
        refusal = Forbidden("agent_closed")
    elif not turn.model_id and route.spends_credits and not await has_credits(db, person):
        refusal = Forbidden("no_credits")
    if refusal:
        await jobs.finish(db, lease)
        _post_error(db, conversation, refusal, person.language)
        await end_turn(db, conversation, turn)
        return None
    if not turn.model_id:
        turn.model_id, turn.thinking = route.model.id, route.thinking
        turn.room = await _known_room(db, turn)
        await open_transcript(db, turn.id, await _system(db, agent, person, turn), (await history(db, turn)).messages)
    return Assignment(
        lease=lease,
        route=route,
        payer=payer_for(conversation, agent, Purpose.CHAT),
        language=person.language,
        tools=(await kit_of(db, agent, person)).tools,
        context=Workplace(person, conversation, agent, turn.id, partial(read_attached, conversation.id)),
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


def _post_error(db: Transaction, conversation: Conversation, cause: Refusal, language: Language) -> None:
    add_message(db, conversation, MessageKind.ERROR, cause.message(language))
