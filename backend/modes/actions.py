"""What a person does to a conversation. Each function checks access, and hands on to the conversation's mode."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlmodel import col, select

from backend.accounts.audit import audit
from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.agents.agents import agent_to_start_with, may_use
from backend.agents.tables import Agent
from backend.chat_mode import events as chat_mode
from backend.conversations.access import announce, lock_own_conversation
from backend.conversations.addresses import allow_host
from backend.conversations.attachments import attachments_of
from backend.conversations.cards import CardAnswer, Decision, clear_alerts, end_card
from backend.conversations.messages import Draft, add_own_message, check_draft, sent_before
from backend.conversations.search import set_title
from backend.conversations.tables import Card, CardStatus, Conversation, Message, Mode, Role
from backend.conversations.titles import MAX_LENGTH
from backend.core import clock, jobs
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, Forbidden, NotFound
from backend.core.events import Part
from backend.core.strings import Text, Title, one_line
from backend.core.texts import text
from backend.llm.models import model_named
from backend.llm.rounds import Thinking
from backend.modes.status import Activity, read_status
from backend.task_mode import events as task_mode

_MODES = {Mode.CHAT: chat_mode, Mode.TASK: task_mode, Mode.WORKFLOW: chat_mode}


class NewConversation(Draft):
    agent_id: Text
    mode: Literal[Mode.CHAT, Mode.TASK]
    model: Text | None = None
    thinking: Thinking | None = None
    continues: Text | None = Field(None, description="One's own earlier task, whose background a new task starts with.")


class ConversationChange(BaseModel):
    title: Title | None = None
    model: Text | None = None
    thinking: Thinking | None = None
    pinned: bool | None = None
    read_until: int | None = Field(default=None, description="The `message_count` that the person has seen.")
    dismiss: bool = Field(default=False, description="With `read_until`: take it out of the inbox, unanswered.")


async def start_conversation(db: Transaction, person: Person, fields: NewConversation, key: str | None = None) -> str:
    """Return its id. The same idempotency `key` again returns the same conversation."""
    check_draft(fields)
    await lock_person(db, person.id)
    if earlier := await sent_before(db, person, key, None):
        return earlier.conversation_id
    agent = await agent_to_start_with(db, person, fields.agent_id, task=fields.mode is Mode.TASK)
    if fields.continues:
        await lock_own_conversation(db, person, fields.continues)
    conversation = Conversation(
        person_id=person.id,
        agent_id=agent.id,
        mode=fields.mode,
        title=one_line(fields.text, MAX_LENGTH),
        model_id=await _offered_model_id(db, agent, fields.model),
        thinking=fields.thinking or Thinking.FAST,
    )
    db.add(conversation)
    if fields.continues and fields.mode is Mode.TASK:
        await task_mode.carry_over(db, fields.continues, conversation)
    message = await _deliver(db, conversation, fields, key)
    if not conversation.title:
        conversation.title = one_line((await attachments_of(db, [message]))[message.attachment_ids[0]].name, MAX_LENGTH)
    await jobs.schedule(db, jobs.JobKind.TITLE, conversation.id)
    return conversation.id


async def send_message(
    db: Transaction, person: Person, conversation_id: str, draft: Draft, key: str | None = None
) -> Message:
    check_draft(draft)
    conversation = await lock_own_conversation(db, person, conversation_id)
    if earlier := await sent_before(db, person, key, conversation.id):
        return earlier
    if conversation.mode is Mode.WORKFLOW:
        raise Conflict("run_takes_no_messages")
    await _require_use(db, person, conversation)
    return await _deliver(db, conversation, draft, key)


async def edit_message(
    db: Transaction, person: Person, conversation_id: str, message_id: str, draft: Draft | None = None
) -> Message:
    """Send one's own chat message again, in place of it and all after it. With no `draft`, as it was."""
    conversation = await lock_own_conversation(db, person, conversation_id)
    message = await db.get(Message, message_id)
    if not message or message.conversation_id != conversation.id:
        raise NotFound
    if conversation.mode is not Mode.CHAT or message.role is not Role.USER:
        raise Conflict("not_editable")
    if message.replaced:  # so that a second press does nothing
        raise Conflict("message_replaced")
    kept = message.attachment_ids if not draft or draft.attachment_ids is None else draft.attachment_ids
    check_draft(draft := Draft(text=draft.text if draft else message.text, attachment_ids=kept))
    await _require_use(db, person, conversation)
    await chat_mode.rewind(db, conversation, message)
    return await _deliver(db, conversation, draft, None)


async def regenerate(db: Transaction, person: Person, conversation_id: str, reply_id: str) -> Message:
    """Ask again what a reply answered."""
    await lock_own_conversation(db, person, conversation_id)
    reply = await db.get(Message, reply_id)
    if not reply or reply.conversation_id != conversation_id:
        raise NotFound
    asked = select(Message.id).where(Message.conversation_id == conversation_id, Message.role == Role.USER)
    latest = asked.where(Message.number <= reply.number).order_by(col(Message.number).desc()).limit(1)
    return await edit_message(db, person, conversation_id, (await db.exec(latest)).one())


async def _deliver(db: Transaction, conversation: Conversation, draft: Draft, key: str | None) -> Message:
    if conversation.message_count:
        await clear_alerts(db, conversation)
    message = await add_own_message(db, conversation, draft, key)
    await _MODES[conversation.mode].hear_message(db, conversation, message)
    return message


async def change_conversation(
    db: Transaction, person: Person, conversation_id: str, change: ConversationChange
) -> None:
    conversation = await lock_own_conversation(db, person, conversation_id)
    if "model" in change.model_fields_set:
        conversation.model_id = await _offered_model_id(
            db, await db.get_one(Agent, conversation.agent_id), change.model
        )
    if change.title:
        await set_title(db, conversation, change.title)
    if change.pinned is not None:
        conversation.pinned_at = (conversation.pinned_at or clock.now()) if change.pinned else None
    if change.read_until is not None and change.read_until >= conversation.message_count:
        conversation.unread_at = None
        if change.dismiss:
            conversation.asking = None
            await clear_alerts(db, conversation)
        if change.dismiss and conversation.mode is Mode.TASK:
            await task_mode.let_be(db, conversation)
    conversation.thinking = change.thinking or conversation.thinking
    announce(db, conversation, Part.STATUS)


async def start_now(db: Transaction, person: Person, conversation_id: str) -> None:
    conversation = await lock_own_conversation(db, person, conversation_id)
    if conversation.mode is Mode.TASK:
        await task_mode.start_now(db, conversation)


async def go_on(db: Transaction, person: Person, conversation_id: str) -> None:
    """Ask stalled work to go on. Pressed twice, it asks once."""
    await lock_own_conversation(db, person, conversation_id)
    if (await read_status(db, person, conversation_id)).activity is Activity.STALLED:
        await send_message(db, person, conversation_id, Draft(text=text("composer.go_on_message", person.language)))
        await start_now(db, person, conversation_id)


async def stop_work(db: Transaction, person: Person, conversation_id: str) -> None:
    conversation = await lock_own_conversation(db, person, conversation_id)
    await _MODES[conversation.mode].stop(db, conversation)


async def delete_conversation(db: Transaction, person: Person, conversation_id: str) -> None:
    conversation = await lock_own_conversation(db, person, conversation_id)
    await _MODES[conversation.mode].stop(db, conversation)
    conversation.deleted = True
    await jobs.schedule(db, jobs.JobKind.PURGE, conversation.id)
    announce(db, conversation, Part.STATUS)


async def answer_card(db: Transaction, person: Person, card_id: str, answer: CardAnswer) -> Card:
    await lock_person(db, person.id)
    if not (card := await db.get(Card, card_id)):
        raise NotFound
    conversation = await lock_own_conversation(db, person, card.conversation_id)
    if card.status is not CardStatus.PENDING or card.expires_at <= clock.now():
        raise Conflict("card_ended")
    await _require_use(db, person, conversation)
    approved = answer.decision is Decision.APPROVE
    await end_card(db, conversation, card.id, CardStatus.APPROVED if approved else CardStatus.REJECTED)
    if approved and answer.allow_host and "host" in (card.frozen or {}):
        await allow_host(db, conversation.id, card.arguments["url"])
    card.note = "" if approved else answer.note
    audit(db, person, card.status, card.tool, {"card": card.id, "conversation": conversation.id})
    await _MODES[conversation.mode].hear_answer(db, conversation, card)
    return card


async def _require_use(db: Database, person: Person, conversation: Conversation) -> None:
    if not await may_use(db, person, await db.get_one(Agent, conversation.agent_id)):
        raise Forbidden("agent_closed")


async def _offered_model_id(db: Database, agent: Agent, name: str | None) -> str | None:
    if not name:
        return None
    model = await model_named(db, name)
    if not model or model.id not in agent.allowed_model_ids:
        raise BadInput("model_not_offered", name=name)
    return model.id
