"""「需要你」: what waits for a person, with enough of it to be answered on the spot."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy.orm import aliased
from sqlmodel import col, func, select

from backend.conversations.cards import CardView, view_card
from backend.conversations.tables import Card, CardStatus, Conversation, Message, MessageKind, Mode, Role
from backend.core.database import Database
from backend.modes.status import ConversationView

TEXT_CHARACTERS = 3000


@dataclass(frozen=True)
class Waiting:
    conversation_id: str
    kind: str  # `approval`, `need_user`, `blocked`, `paused`, `error` or `stalled`
    title: str
    mode: Mode
    message_count: int
    at: datetime
    text: str = ""
    by_model: bool = False  # so its text is Markdown
    approval: CardView | None = None  # with the kind `error`, a card whose approved call went wrong

    @property
    def key(self) -> str:
        return self.approval.id if self.approval else f"{self.conversation_id} {self.kind}"


async def what_waits(db: Database, conversations: Sequence[ConversationView]) -> list[Waiting]:
    """Return each card that waits or whose call went wrong, and each conversation's question and latest obstacle."""
    if not (views := {each.id: each for each in conversations if each.attention}):
        return []
    found, text = defaultdict[str, list[Waiting]](list), func.substr(Message.text, 1, TEXT_CHARACTERS)

    def about(message_in: str, kind: str, at: datetime) -> tuple[str, str, str, Mode, int, datetime]:
        return message_in, kind, views[message_in].title, views[message_in].mode, views[message_in].message_count, at

    cards = select(Card, Message.at, text).where(
        col(Card.conversation_id).in_(views),
        (col(Card.status) == CardStatus.PENDING) | col(Card.alerts_person_id).is_not(None),
    )
    its_message = Message.conversation_id == Card.conversation_id, Message.card_id == Card.id
    for card, at, words in await db.exec(cards.where(*its_message).order_by(Card.id)):
        kind = MessageKind.ERROR if card.alerts_person_id else MessageKind.APPROVAL
        found[card.conversation_id].append(
            Waiting(*about(card.conversation_id, kind, at), words, approval=view_card(card))
        )
    other = aliased(Message)

    def latest(condition: Any) -> Any:
        numbers = select(other.number).where(other.conversation_id == Conversation.id, condition)
        return numbers.order_by(col(other.number).desc()).limit(1).correlate(Conversation).scalar_subquery()

    question = latest((col(other.kind) == MessageKind.NEED_USER) | (col(other.role) == Role.USER))
    asked = (
        select(Message.conversation_id, Message.kind, Message.at, text)
        .add_columns(col(Message.model))
        .join(Conversation)
        .where(col(Conversation.id).in_(views), col(Conversation.asking).is_not(None), col(Message.role) != Role.USER)
        .where(col(Message.number).in_([question, latest(other.kind == Conversation.asking)]))
    )
    for its_id, kind, at, words, model in await db.run(asked.order_by(col(Message.number))):
        found[its_id].append(Waiting(*about(its_id, kind, at), words, bool(model)))
    for each in views.values():
        if each.attention == "stalled":
            found[each.id].append(Waiting(*about(each.id, "stalled", each.last_message_at)))
    return [entry for its_id in views for entry in found[its_id]]


async def keep_in_place(db: Database, shown: Sequence[Waiting], current: Sequence[Waiting]) -> list[Waiting]:
    """Update a list that the person is looking at, so that no entry slides under their pointer.

    Entries keep their order, new ones go last, and a card that has been answered stays to show what comes of it.
    """
    fresh = {each.key: each for each in current}
    answered = {each.key: each for each in shown if each.kind == MessageKind.APPROVAL and each.key not in fresh}
    if answered:
        cards = select(Card).join(Conversation).where(col(Card.id).in_(answered), ~col(Conversation.deleted))
        fresh |= {card.id: replace(answered[card.id], approval=view_card(card)) for card in await db.exec(cards)}
    return [fresh[key] for key in dict.fromkeys([*(each.key for each in shown), *fresh]) if key in fresh]
