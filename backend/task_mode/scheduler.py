"""Carrying out the rules' decisions. Everything here runs under the person's lock."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, false, select

from backend.accounts.tables import Person
from backend.conversations.access import Holding, announce
from backend.conversations.cards import close_results
from backend.conversations.messages import add_message
from backend.conversations.tables import Conversation, MessageKind
from backend.core import clock, jobs
from backend.core.database import Transaction
from backend.core.events import Part
from backend.core.jobs import JobKind
from backend.core.prepared import Prepared
from backend.core.rows import Rows
from backend.core.texts import text
from backend.loop.transcript import drop_opening
from backend.push.outbox import push_to
from backend.task_mode import rules
from backend.task_mode.checks import gather_checks, pause_text
from backend.task_mode.rules import Board, PauseWork, StartRun, StartSubtasks
from backend.task_mode.tables import Closing, Goal, GoalStatus, Pause, Run, Status, Subtask, Task

_ITS_TASK = Task, Task.id == Conversation.id
hold_run = Holding(Run, _ITS_TASK)
hold_subtask = Holding(
    Subtask,
    _ITS_TASK,
    (Run, Run.id == Task.run_id),
    (Goal, (col(Goal.conversation_id) == Conversation.id) & (col(Goal.key) == Subtask.goal_key)),
)
_ID = bindparam("id")
_UNFINISHED = Rows(select(Subtask.id).where(Subtask.conversation_id == _ID, col(Subtask.ended_at).is_(None)), Subtask)
_ACTIVE_GOAL = Prepared(select(Goal.key).where(Goal.conversation_id == _ID, Goal.status == GoalStatus.ACTIVE).limit(1))
_WAITING = Rows(
    select(Conversation.id)
    .join(Task)
    .where(Task.person_id == _ID, col(Task.settled) == false(), col(Task.waiting_since).is_not(None))
    .order_by(col(Task.waiting_since)),
    Conversation,
)


@dataclass
class Scheduler:
    """One conversation during one event: load it, apply the event, `settle`."""

    db: Transaction
    conversation: Conversation
    board: Board

    @classmethod
    async def load(cls, db: Transaction, conversation: Conversation) -> "Scheduler":
        task = await db.get_one(Task, conversation.id)
        run = await db.get_one(Run, task.run_id) if task.run_id else None
        if task.id not in db.known:  # under the lock it changes only through this board
            unfinished = await db.load(_UNFINISHED, id=task.id) if task.unfinished_subtasks else []
            db.known[task.id] = cls(db, conversation, Board(task, run, sorted(unfinished, key=lambda each: each.id)))
        return db.known[task.id]

    async def settle(self) -> None:
        """Apply decisions until none is left. A place that this frees goes to those that have waited longest."""
        task = self.board.task
        held_a_turn = task.working or task.waiting_since
        await self._decide()
        if held_a_turn and not task.working:
            for conversation in await self.db.load(_WAITING, id=task.person_id):
                other = await Scheduler.load(self.db, conversation)
                await other._decide()
                if other.board.task.waiting_since:
                    break

    async def _decide(self) -> None:
        board, now, timer = self.board, clock.now(), self.board.task.look_at
        if rules.wants_to_start(board, now):
            checks = await gather_checks(self.db, self.conversation, board, now)
            while decision := rules.decide(board, checks, now):
                await self._apply(decision)
        rules.conclude(board, now)
        board.task.settled = not (board.working or board.subtasks or board.task.due_at or await self._may_be_stalled())
        if board.task.look_at and board.task.look_at != timer:
            await jobs.schedule(self.db, JobKind.LOOK, board.task.id, board.task.look_at)
        elif timer and not board.task.look_at:
            await jobs.cancel(self.db, JobKind.LOOK, board.task.id)
        announce(self.db, self.conversation, Part.STATUS)

    async def _may_be_stalled(self) -> bool:
        return self.board.task.closing is not Closing.WROTE and bool(
            await self.db.ask(_ACTIVE_GOAL, id=self.conversation.id)
        )

    async def _apply(self, decision: rules.Decision) -> None:
        match decision:
            case StartRun():
                self.db.add(run := Run(conversation_id=self.conversation.id))
                rules.start_run(self.board, run, self.conversation.message_count)
                await jobs.schedule(self.db, JobKind.RUN, run.id)
            case StartSubtasks(subtasks):
                for subtask in subtasks:
                    self.set_status(subtask, Status.RUNNING)
                    await jobs.schedule(self.db, JobKind.SUBTASK, subtask.id)
            case PauseWork(reason):
                await self._pause(reason)

    async def brake(self, reason: Pause) -> None:
        """Pause for work that the brake has ended. A pause that is already on writes no second message."""
        if not self.board.task.paused:
            await self._pause(reason)

    async def _pause(self, reason: Pause) -> None:
        rules.pause(self.board.task, reason)
        await self.post(MessageKind.PAUSED, await pause_text(self.db, self.conversation, reason))
        self.board.task.closing = Closing.WROTE

    async def post(self, kind: MessageKind, message: str, **fields: Any) -> None:
        """Write one of the AI's messages, each of which is pushed."""
        add_message(self.db, self.conversation, kind, message, **fields)
        if not self.conversation.deleted:
            await push_to(self.db, self.conversation.person_id, message)

    async def say(self, key: str, **values: object) -> str:
        """A fixed text, in the person's language."""
        return text(key, (await self.db.get_one(Person, self.conversation.person_id)).language, **values)

    def set_status(self, subtask: Subtask, status: Status) -> None:
        subtask.status = status
        announce(self.db, self.conversation, Part.SIDEBAR)

    async def end_subtask(self, subtask: Subtask, status: Status, summary: str, *, wake: bool) -> None:
        subtask.summary, subtask.ended_at = summary, clock.now()
        drop_opening(self.db, subtask.id)
        if subtask.card_id:
            await close_results(self.db, self.conversation.id, subtask.id, stopped=not wake)
        self.set_status(subtask, status)
        self.board.subtasks = [each for each in self.board.subtasks if each is not subtask]
        if wake:
            rules.hear_news(self.board.task, subtask.ended_at)

    def release_subtasks(self) -> None:
        for subtask in self.board.subtasks:
            subtask.held = False
