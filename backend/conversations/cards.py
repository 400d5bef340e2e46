"""Cards: a call that waits for the person's approval."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints
from sqlmodel import col, select, update

from backend.conversations.access import announce
from backend.conversations.tables import Card, CardStatus, Conversation
from backend.core import clock
from backend.core.database import Database, Transaction
from backend.core.events import Part
from backend.core.settings import settings
from backend.core.strings import cleaned, shorten
from backend.loop.assignment import Answer, NeedsCard
from backend.loop.outcomes import CallStatus, PartResult, overall_status

REASON_LENGTH = 500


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
    outcome: CallStatus | None  # of an approved card
    results: list[PartResult]

    @property
    def may_change(self) -> bool:
        return self.status is CardStatus.PENDING or bool(self.outcome and not self.outcome.is_final)


def view_card(card: Card) -> CardView:
    warnings = card.goal_dropped, card.written_since, card.restored
    results = _results_of(card)
    outcome = overall_status(results) if results else None
    return CardView(
        card.id, card.tool, card.arguments, card.status, card.note, *warnings, card.frozen or {}, outcome, results
    )


def _results_of(card: Card) -> list[PartResult]:
    return [PartResult(each["name"], CallStatus(each["status"]), each["reason"]) for each in card.results or []]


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
        if status is CardStatus.APPROVED:
            card.results = [asdict(PartResult("", CallStatus.WAITING))]
        announce(db, conversation, Part.MESSAGES)


async def answer_on(db: Database, card_id: str | None) -> Answer | None:
    card = await db.get(Card, card_id) if card_id else None
    if not card:
        return None
    approved, report = card.status is CardStatus.APPROVED, partial(_record_results, card.id)
    return Answer(card.call_id, approved, report, card.note, card.maybe_done, card.frozen or {})


async def _record_results(card_id: str, db: Transaction, results: Sequence[PartResult], *, quiet: bool) -> None:
    card = await db.get_one(Card, card_id)
    conversation, outcome = await db.get_one(Conversation, card.conversation_id), overall_status(results)
    card.results = [asdict(each) | {"reason": shorten(each.reason, REASON_LENGTH)} for each in results]
    if outcome.went_wrong and not quiet:
        card.alerts_person_id = conversation.person_id
        announce(db, conversation, Part.STATUS)
    announce(db, conversation, Part.MESSAGES)


async def close_results(db: Transaction, conversation_id: str, work_id: str, *, stopped: bool) -> None:
    """Give an outcome to each approved card of a subtask or turn that ends before its call has one."""
    approved = Card.conversation_id == conversation_id, Card.work_id == work_id, Card.status == CardStatus.APPROVED
    for card in (await db.exec(select(Card).where(*approved))).all():
        if view_card(card).may_change:
            results = [each.when_work_ends(maybe_done=card.maybe_done) for each in _results_of(card)]
            await _record_results(card.id, db, results, quiet=stopped and overall_status(results) is CallStatus.FAILED)


async def clear_alerts(db: Transaction, conversation: Conversation) -> None:
    """Take a conversation's failed calls off the list of what needs its person."""
    its_own = col(Card.alerts_person_id) == conversation.person_id, col(Card.conversation_id) == conversation.id
    await db.exec(update(Card).where(*its_own).values(alerts_person_id=None))
