"""The job of one turn. While the turn waits on a card, the same job is that card's timer."""

import asyncio
from dataclasses import dataclass
from functools import partial

from backend.accounts.tables import Person
from backend.agents.agents import may_use
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.chat_mode.events import end_turn, later_message
from backend.chat_mode.history import history, read_attached
from backend.chat_mode.tables import Turn
from backend.conversations.access import announce, lock_conversation_of
from backend.conversations.cards import add_card, answer_on, end_card
from backend.conversations.messages import add_message
from backend.conversations.tables import Card, CardStatus, Conversation, MessageKind
from backend.conversations.workplace import Workplace, payer_for
from backend.core import events, jobs
from backend.core.database import Transaction, transaction
from backend.core.errors import Conflict, Forbidden, Refusal
from backend.core.prompts import prompt
from backend.core.texts import Language, text
from backend.credits.ledger import has_credits
from backend.credits.tables import Purpose
from backend.loop.assignment import Assignment, Failed, NeedsCard
from backend.loop.loop import work_on
from backend.loop.transcript import Round, open_transcript
from backend.toolbox.catalogue import tools_of

CUT_OFF = "Your reply hit the output limit. Go on exactly where it stopped, without repeating anything."
EMPTY = "Your reply was empty. Answer the person now."
DRAFT_SECONDS = 0.05


@dataclass
class _Draft:
    """Publishes the growing reply, less often as it gets longer, since each event carries all of it."""

    conversation_id: str
    rounds: list[Round]
    streaming: str = ""
    resumes: bool = False  # in a round that raised a card, whose text is a message already
    timer: asyncio.TimerHandle | None = None

    def show(self, streaming: str) -> None:
        self.streaming = streaming
        if not self.timer:
            self.timer = asyncio.get_running_loop().call_later(
                DRAFT_SECONDS * (1 + len(streaming) / 4000), self._publish
            )

    async def keep(self, latest: Round) -> None:
        if not self.resumes:
            self.rounds.append(latest)
        self.streaming, self.resumes = "", False

    def _publish(self) -> None:
        self.timer = None
        events.publish(events.Drafted(self.conversation_id, _written(self.rounds) + self.streaming))


async def reply(lease: jobs.Lease) -> None:
    async with transaction() as db:
        conversation = await lock_conversation_of(db, Turn, lease)
        person, draft = await db.get_one(Person, conversation.person_id), _Draft(conversation.id, [])
        if not (assignment := await _open(db, lease, person, conversation, draft)):
            return
    try:
        outcome, transcript = await work_on(assignment)
    finally:
        if draft.timer:
            draft.timer.cancel()
    async with transaction() as db:
        conversation = await lock_conversation_of(db, Turn, lease)
        stopped, turn = await jobs.finish(db, lease), await db.get_one(Turn, lease.subject_id)
        model = assignment.route.model.name
        if written := _written(transcript.rounds[turn.earlier_rounds :]).strip():
            add_message(db, conversation, MessageKind.TEXT, written, model=model)
        if isinstance(outcome, NeedsCard) and not stopped and not await later_message(db, turn):
            await _raise_card(db, conversation, turn, outcome, model, person.language)
            return
        if not stopped and isinstance(outcome, Failed):
            _post_error(db, conversation, outcome.cause, person.language)
        elif not stopped and not written and not isinstance(outcome, NeedsCard):
            _post_error(db, conversation, Conflict("model_silent", model=model), person.language)
        await end_turn(db, conversation, turn)


async def _open(
    db: Transaction, lease: jobs.Lease, person: Person, conversation: Conversation, draft: _Draft
) -> Assignment[Workplace] | None:
    """None if the turn ends without asking the model."""
    await jobs.fence(db, lease)
    turn, agent = await db.get_one(Turn, lease.subject_id), await db.get_one(Agent, conversation.agent_id)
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
        system = prompt("chat_mode", "chat", agent=agent, language=person.language)
        await open_transcript(db, turn.id, system, await history(db, turn))
    draft.resumes = turn.card_id is not None
    return Assignment(
        lease=lease,
        route=route,
        payer=payer_for(conversation, agent, Purpose.CHAT),
        language=person.language,
        tools=tools_of(agent, person),
        context=Workplace(person, conversation, agent, turn.id, partial(read_attached, conversation.id)),
        if_cut_off=CUT_OFF,
        if_empty=EMPTY,
        answer=await answer_on(db, turn.card_id),
        earlier_rounds=turn.earlier_rounds,
        between_rounds=draft.keep,
        on_text=draft.show,
    )


async def _raise_card(
    db: Transaction, conversation: Conversation, turn: Turn, call: NeedsCard, model: str, language: Language
) -> None:
    card = add_card(db, conversation, turn.id, call)
    turn.card_id, turn.earlier_rounds = card.id, call.rounds
    asking = text("work.chat_needs_approval", language, tool=text(f"tool.{call.tool}", language))
    add_message(db, conversation, MessageKind.APPROVAL, asking, model=model, card_id=card.id)
    await jobs.schedule(db, jobs.JobKind.REPLY, turn.id, card.expires_at)
    announce(db, conversation, events.Part.STATUS)


def _post_error(db: Transaction, conversation: Conversation, cause: Refusal, language: Language) -> None:
    add_message(db, conversation, MessageKind.ERROR, cause.message(language))


def _written(rounds: list[Round]) -> str:
    """A reply that was cut off goes straight on in the next."""
    return "".join(
        each.reply.text + ("" if each.reply.cut_off else "\n\n") for each in rounds if each.reply.text.strip()
    )
