"""Storing and listing messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import bindparam
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.conversations.access import access_conversation, announce
from backend.conversations.attachments import attachments_of, use_attachments
from backend.conversations.cards import CardView, view_card
from backend.conversations.search import index_text
from backend.conversations.tables import Attachment, Card, Conversation, Message, MessageKind, Mode, Role
from backend.core.database import Database, Question, Transaction
from backend.core.errors import BadInput
from backend.core.events import Part, ToolStep
from backend.core.paging import Page, Window
from backend.core.rows import Rows
from backend.core.strings import Text

MAX_CHARACTERS = 100_000
MAX_ATTACHMENTS = 20
_SHOWN_AS_STORED = ("id", "number", "at", "role", "kind", "text", "model", "set_aside", "replaced")


_BETWEEN = Rows(
    select(Message.id)
    .where(
        Message.conversation_id == bindparam("id"), col(Message.number).between(bindparam("first"), bindparam("last"))
    )
    .order_by(col(Message.number)),
    Message,
)


class Draft(BaseModel):
    text: Text = ""
    attachment_ids: list[Text] | None = None


@dataclass(frozen=True)
class AttachmentView:
    id: str
    name: str
    warning: str | None


@dataclass(frozen=True)
class MessageView:
    id: str
    number: int
    at: datetime
    role: Role
    kind: MessageKind
    text: str
    model: str | None
    attachments: list[AttachmentView]
    approval: CardView | None
    set_aside: bool
    steps: list[ToolStep]
    replaced: bool


def view_attachment(attachment: Attachment) -> AttachmentView:
    return AttachmentView(attachment.id, attachment.name, attachment.warning)


def check_draft(draft: Draft) -> None:
    if len(draft.text) > MAX_CHARACTERS:
        raise BadInput("message_too_long", limit=MAX_CHARACTERS)
    if len(draft.attachment_ids or []) > MAX_ATTACHMENTS:
        raise BadInput("too_many_attachments", limit=MAX_ATTACHMENTS)
    if not draft.text.strip() and not draft.attachment_ids:
        raise BadInput("message_empty")


async def add_own_message(db: Transaction, conversation: Conversation, draft: Draft, key: str | None) -> Message:
    attachment_ids = list(dict.fromkeys(draft.attachment_ids or []))
    await use_attachments(db, conversation, attachment_ids)
    fields = {"role": Role.USER, "attachment_ids": attachment_ids, "idempotency_key": key}
    return add_message(db, conversation, MessageKind.TEXT, draft.text, **fields)


def add_message(db: Transaction, conversation: Conversation, kind: MessageKind, text: str, **fields: Any) -> Message:
    """The conversation must have been read under its person's lock."""
    conversation.message_count += 1
    message = Message(
        conversation_id=conversation.id, number=conversation.message_count, kind=kind, text=text, **fields
    )
    conversation.last_message_at = message.at
    conversation.unread_at = None if message.role is Role.USER or conversation.mode is Mode.WORKFLOW else message.at
    index_text(db, conversation, text, message.number)
    if kind in (MessageKind.NEED_USER, MessageKind.BLOCKED, MessageKind.PAUSED):
        conversation.asking = kind
    elif kind is MessageKind.ERROR:  # it may pass by itself, so it must not displace what only the person can settle
        conversation.asking = conversation.asking or kind
    elif message.role is Role.USER or conversation.asking is MessageKind.ERROR:
        conversation.asking = None
    db.add(message)
    announce(db, conversation, Part.MESSAGES)
    return message


async def sent_before(db: Database, person: Person, key: str | None, conversation_id: str | None) -> Message | None:
    """The message with this idempotency key in a conversation or, with None, that started one."""
    if not key:
        return None
    place = Conversation.id == conversation_id if conversation_id else Message.number == 1
    query = select(Message).join(Conversation).where(Conversation.person_id == person.id, ~col(Conversation.deleted))
    return (await db.exec(query.where(Message.idempotency_key == key, place))).first()


def messages_between(db: Database, conversation_id: str, first: int, last: int) -> Question[list[Message]]:
    return db.question(_BETWEEN, list, id=conversation_id, first=first, last=last)


async def list_messages(db: Database, person: Person, conversation_id: str, window: Window) -> Page[MessageView]:
    conversation = await access_conversation(db, person, conversation_id)
    cursor = window.after or "0"
    if not cursor.isdecimal() or len(cursor) > 9:  # noqa: PLR2004
        raise BadInput("bad_cursor")
    last = min(int(cursor) + window.limit, conversation.message_count)
    views = await view_messages(db, await messages_between(db, conversation.id, int(cursor) + 1, last))
    return Page([each for each in views if not each.replaced], str(last) if last < conversation.message_count else None)


async def view_messages(db: Database, messages: Sequence[Message]) -> list[MessageView]:
    attachments, cards = await attachments_of(db, messages), await cards_of(db, messages)
    return [
        MessageView(
            **{name: getattr(message, name) for name in _SHOWN_AS_STORED},
            attachments=[view_attachment(attachments[each]) for each in message.attachment_ids],
            steps=[ToolStep(**each) for each in message.steps or []],  # pyright: ignore[reportArgumentType]
            approval=view_card(card) if (card := cards.get(message.card_id)) else None,
        )
        for message in messages
    ]


async def cards_of(db: Database, messages: Sequence[Message]) -> dict[str | None, Card]:
    ids = [message.card_id for message in messages if message.card_id]
    return {card.id: card for card in await db.exec(select(Card).where(col(Card.id).in_(ids)))} if ids else {}
