"""What the person does to a chat, under their lock."""

from sqlmodel import col, func, select, update

from backend.chat_mode.tables import Turn
from backend.conversations.access import announce
from backend.conversations.cards import close_results, end_card
from backend.conversations.tables import Card, CardStatus, Conversation, Message, Role
from backend.core import clock, jobs
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict
from backend.core.events import Part
from backend.core.jobs import JobKind
from backend.loop.transcript import drop_opening


async def hear_message(db: Transaction, conversation: Conversation, message: Message) -> None:
    """A message sent during a reply is answered after it. One sent instead of answering a card ends that card."""
    if not (turn := await open_turn(db, conversation.id)):
        await start_turn(db, conversation, message.number)
    elif await _end_waiting(db, conversation, turn):
        await end_turn(db, conversation, turn)


async def hear_answer(db: Transaction, conversation: Conversation, card: Card) -> None:
    await jobs.schedule(db, JobKind.REPLY, card.work_id)
    announce(db, conversation, Part.STATUS)


async def stop(db: Transaction, conversation: Conversation) -> None:
    """What was sent so far gets no further reply. What is sent from now on does."""
    if turn := await open_turn(db, conversation.id):
        turn.last_read = conversation.message_count
        if await _end_waiting(db, conversation, turn):
            await end_turn(db, conversation, turn)
        else:
            await jobs.flag_stopped(db, [turn.id])
            announce(db, conversation, Part.STATUS)


async def rewind(db: Transaction, conversation: Conversation, message: Message) -> None:
    """Set aside a message and all after it. An approved card stays, since what it did cannot be taken back."""
    if turn := await open_turn(db, conversation.id):
        if not await _end_waiting(db, conversation, turn):
            raise Conflict("still_replying")
        turn.ended_at = clock.now()
    approved = select(Card.id).where(Card.conversation_id == conversation.id, Card.status == CardStatus.APPROVED)
    later = col(Message.conversation_id) == conversation.id, col(Message.number) >= message.number
    await db.exec(
        update(Message).where(*later, func.coalesce(Message.card_id, "").not_in(approved)).values(replaced=True)
    )


async def open_turn(db: Database, conversation_id: str) -> Turn | None:
    return (
        await db.exec(select(Turn).where(Turn.conversation_id == conversation_id, col(Turn.ended_at).is_(None)))
    ).first()


async def end_turn(db: Transaction, conversation: Conversation, turn: Turn, *, stopped: bool = False) -> None:
    drop_opening(db, turn.id)
    if turn.card_id:
        await close_results(db, conversation.id, turn.id, stopped=stopped)
    turn.ended_at = clock.now()
    announce(db, conversation, Part.STATUS)
    if first := await later_message(db, turn):
        await start_turn(db, conversation, first)


async def later_message(db: Database, turn: Turn) -> int | None:
    later = Message.conversation_id == turn.conversation_id, Message.number > turn.last_read, Message.role == Role.USER
    return (await db.exec(select(func.min(Message.number)).where(*later))).one()


async def start_turn(db: Transaction, conversation: Conversation, first_unread: int) -> Turn:
    db.add(
        turn := Turn(conversation_id=conversation.id, first_unread=first_unread, last_read=conversation.message_count)
    )
    await jobs.schedule(db, JobKind.REPLY, turn.id)
    announce(db, conversation, Part.STATUS)
    return turn


async def _end_waiting(db: Transaction, conversation: Conversation, turn: Turn) -> bool:
    """If the turn waits on a card, end that card and its timer."""
    if not turn.card_id or (await db.get_one(Card, turn.card_id)).status is not CardStatus.PENDING:
        return False
    await end_card(db, conversation, turn.card_id, CardStatus.STOPPED)
    await jobs.cancel(db, JobKind.REPLY, turn.id)
    return True
