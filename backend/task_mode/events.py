"""What the person and the timer do to a task conversation, each in one transaction under the person's lock."""

from sqlmodel import col, select, update

from backend.conversations.access import announce, lock_conversation
from backend.conversations.cards import end_card
from backend.conversations.tables import Card, CardStatus, Conversation, Message, Role
from backend.core import clock, jobs
from backend.core.database import Transaction, transaction
from backend.core.events import Part
from backend.core.settings import settings
from backend.task_mode import rules
from backend.task_mode.scheduler import Scheduler
from backend.task_mode.tables import Background, Closing, Status, Task


async def hear_message(db: Transaction, conversation: Conversation, message: Message) -> None:
    if message.number == 1:
        db.add(Task(id=conversation.id, person_id=conversation.person_id))
    scheduler = await Scheduler.load(db, conversation)
    for subtask in scheduler.board.having(Status.AWAITING_APPROVAL):
        (await db.get_one(Card, subtask.card_id)).written_since = True
    rules.hear_message(scheduler.board.task, message.number, clock.after(settings().task_quiet_seconds))
    await scheduler.settle()


async def carry_over(db: Transaction, earlier_id: str, conversation: Conversation) -> None:
    entries = await db.exec(select(Background).where(Background.conversation_id == earlier_id))
    db.add_all(
        [Background.model_validate(each.model_dump(), update={"conversation_id": conversation.id}) for each in entries]
    )


async def start_now(db: Transaction, conversation: Conversation) -> None:
    scheduler = await Scheduler.load(db, conversation)
    rules.hear_start_now(scheduler.board.task, clock.now())
    await scheduler.settle()


async def let_be(db: Transaction, conversation: Conversation) -> None:
    """The person knows that it has stalled, and leaves it so."""
    scheduler = await Scheduler.load(db, conversation)
    if not scheduler.board.run:
        scheduler.board.task.closing = Closing.WROTE
        await scheduler.settle()


async def hear_answer(db: Transaction, conversation: Conversation, card: Card) -> None:
    scheduler = await Scheduler.load(db, conversation)
    subtask = next(each for each in scheduler.board.subtasks if each.id == card.work_id)
    subtask.answered_at, subtask.begun = clock.now(), False
    scheduler.set_status(subtask, Status.QUEUED)
    scheduler.board.task.attended = True
    rules.hear_news(scheduler.board.task, clock.now())
    await scheduler.settle()


async def stop(db: Transaction, conversation: Conversation) -> None:
    scheduler = await Scheduler.load(db, conversation)
    board = scheduler.board
    await _set_aside_unread(scheduler)
    rules.hear_stop(board.task)
    in_flight = [*([board.run] if board.run else []), *board.having(Status.RUNNING)]
    for work in in_flight:
        work.stopped = True
    await jobs.flag_stopped(db, [work.id for work in in_flight])
    for subtask in [each for each in board.subtasks if each.status is not Status.RUNNING]:
        if subtask.card_id:
            await end_card(db, conversation, subtask.card_id, CardStatus.STOPPED)
        summary = await scheduler.say("summary.stopped" if subtask.model_id else "summary.stopped_before_start")
        await scheduler.end_subtask(subtask, Status.FAILED, summary, wake=False)
    await scheduler.settle()


async def _set_aside_unread(scheduler: Scheduler) -> None:
    run = scheduler.board.run
    not_yet_opened = run.first_unread if run and not run.model_id else None
    if first := not_yet_opened or scheduler.board.task.first_unread:
        unread = update(Message).where(col(Message.conversation_id) == scheduler.conversation.id)
        await scheduler.db.exec(
            unread.where(col(Message.number) >= first, col(Message.role) == Role.USER).values(set_aside=True)
        )
        announce(scheduler.db, scheduler.conversation, Part.MESSAGES)


async def look(lease: jobs.Lease) -> None:
    """The conversation's timer: the quiet time is over, a card has expired, or a place may be free."""
    async with transaction() as db:
        conversation = await lock_conversation(db, lease.subject_id)
        await jobs.finish(db, lease)
        if not conversation:
            return
        scheduler = await Scheduler.load(db, conversation)
        scheduler.board.task.look_at = None
        for subtask in scheduler.board.having(Status.AWAITING_APPROVAL):
            if subtask.card_id and subtask.card_expires_at and subtask.card_expires_at <= clock.now():
                await end_card(db, conversation, subtask.card_id, CardStatus.EXPIRED)
                await scheduler.end_subtask(
                    subtask, Status.FAILED, await scheduler.say("summary.card_expired"), wake=True
                )
        await scheduler.settle()
