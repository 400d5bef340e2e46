"""Cards: a call that waits for the person's approval."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from backend.conversations.access import announce
from backend.conversations.tables import Card, CardStatus, Conversation
from backend.core import clock
from backend.core.database import Database, Transaction
from backend.core.events import Part
from backend.core.settings import settings
from backend.core.strings import cleaned
from backend.loop.assignment import Answer, NeedsCard


class Decision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"


class CardAnswer(BaseModel):
    decision: Decision
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), cleaned] = ""
    allow_host: bool = False  # on a card for fetching a page: no further card for its host in this conversation


@dataclass(frozen=True)
class CardView:
    id: str
    tool: str
    arguments: dict[str, Any]
    status: CardStatus
    note: str
    goal_dropped: bool
    written_since: bool
    restored: bool
    frozen: dict[str, Any]


def view_card(card: Card) -> CardView:
    warnings = card.goal_dropped, card.written_since, card.restored
    return CardView(card.id, card.tool, card.arguments, card.status, card.note, *warnings, card.frozen or {})


def add_card(db: Transaction, conversation: Conversation, work_id: str, call: NeedsCard) -> Card:
    card = Card(
        conversation_id=conversation.id,
        work_id=work_id,
        call_id=call.call_id,
        tool=call.tool,
        arguments=call.arguments,
        frozen=call.frozen,
        expires_at=clock.after(settings().approval_seconds),
    )
    db.add(card)
    return card


async def end_card(db: Transaction, conversation: Conversation, card_id: str, status: CardStatus) -> None:
    """The first ending stands."""
    card = await db.get_one(Card, card_id)
    if card.status is CardStatus.PENDING:
        card.status = status
        announce(db, conversation, Part.MESSAGES)


async def answer_on(db: Database, card_id: str | None) -> Answer | None:
    card = await db.get(Card, card_id) if card_id else None
    if not card:
        return None
    return Answer(card.call_id, card.status is CardStatus.APPROVED, card.note, card.maybe_done, card.frozen or {})
