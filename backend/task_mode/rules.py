"""When a task conversation works, as pure functions: no database, no clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from backend.task_mode.tables import Closing, Pause, Run, Status, Subtask, Task

MAX_RUNNING_SUBTASKS = 3
MAX_WORKING_CONVERSATIONS = 5
LOOK_AGAIN = timedelta(seconds=60)


@dataclass
class Board:
    """All that the rules know of one conversation."""

    task: Task
    run: Run | None = None
    subtasks: list[Subtask] = field(default_factory=list[Subtask])  # the unfinished ones, in the order delegated

    def having(self, status: Status) -> list[Subtask]:
        return [subtask for subtask in self.subtasks if subtask.status is status]

    @property
    def working(self) -> bool:
        return self.run is not None or bool(self.having(Status.RUNNING))


@dataclass(frozen=True)
class Checks:
    """What the rules must be told of the world outside the conversation."""

    free_place: bool = True
    # The first of the three checks that fails: for a run or a clone under None, for an expert under its id.
    # An expert that has gone is not here, so its subtask starts unchecked, and fails.
    failing: Mapping[str | None, Pause] = field(default_factory=dict[str | None, Pause])
    max_unattended_runs: int = 50


@dataclass(frozen=True)
class StartSubtasks:
    subtasks: list[Subtask]


@dataclass(frozen=True)
class StartRun:
    pass


@dataclass(frozen=True)
class PauseWork:
    reason: Pause


Decision = StartSubtasks | StartRun | PauseWork


def decide(board: Board, checks: Checks, now: datetime) -> Decision | None:
    """The next thing to do. Subtasks start before the run that the same event wakes."""
    task = board.task
    has_place = board.working or checks.free_place
    if (batch := startable_subtasks(board)) and (has_place or task.working):
        unanswered = (subtask for subtask in batch if not subtask.answered_at)
        reason = next((checks.failing[each.expert_id] for each in unanswered if each.expert_id in checks.failing), None)
        return PauseWork(reason) if reason else StartSubtasks(batch)
    # `task.working` is as the previous event left it: the place is kept, except into a run that only a message woke.
    if run_is_due(board, now) and (has_place or (task.working and task.news)):
        if reason := checks.failing.get(None):
            return PauseWork(reason)
        if not task.attended and task.unattended_runs >= checks.max_unattended_runs:
            return PauseWork(Pause.UNATTENDED)
        return StartRun()
    return None


def startable_subtasks(board: Board) -> list[Subtask]:
    if board.task.paused:
        return []
    queued = [subtask for subtask in board.having(Status.QUEUED) if not subtask.held]
    queued.sort(key=lambda subtask: subtask.answered_at is None)
    return queued[: MAX_RUNNING_SUBTASKS - len(board.having(Status.RUNNING))]


def run_is_due(board: Board, now: datetime) -> bool:
    return board.run is None and is_due(board.task, now)


def is_due(task: Task, now: datetime) -> bool:
    return task.due_at is not None and task.due_at <= now


def wants_to_start(board: Board, now: datetime) -> bool:
    return bool(startable_subtasks(board)) or run_is_due(board, now)


def hear_message(task: Task, number: int, quiet_until: datetime) -> None:
    task.first_unread = task.first_unread or number
    task.due_at, task.attended, task.may_resume = quiet_until, True, True
    if task.closing is Closing.IGNORED:  # that was said of an earlier message
        task.closing = Closing.SILENT


def hear_start_now(task: Task, now: datetime) -> None:
    if task.due_at:
        task.due_at = min(task.due_at, now)


def hear_news(task: Task, now: datetime) -> None:
    """A subtask has ended, or a card was answered."""
    task.news = True
    if task.may_resume or not task.paused:
        task.due_at = min(task.due_at or now, now)


def hear_stop(task: Task) -> None:
    task.due_at = task.first_unread = None
    task.news = task.attended = task.may_resume = False


def pause(task: Task, reason: Pause) -> None:
    task.paused, task.may_resume, task.due_at = reason, False, None


def start_run(board: Board, run: Run, last_message: int) -> None:
    task = board.task
    board.run, task.run_id, task.paused, task.closing = run, run.id, None, None
    task.unattended_runs += 1
    take_unread(task, run, last_message)


def may_take_in_wake(task: Task, run: Run, now: datetime) -> bool:
    """Whether a run that has read nothing yet can stand for the next one too. Ending a pause takes a new run."""
    return is_due(task, now) and not run.stopped and not task.paused


def take_unread(task: Task, run: Run, last_message: int) -> None:
    run.first_unread, run.last_read = run.first_unread or task.first_unread, last_message
    if task.attended:
        task.unattended_runs = 1
    task.due_at = task.first_unread = None
    task.news = task.attended = False


def leave_unread(task: Task, run: Run) -> None:
    """A run failed or was braked. Its messages wait for the next one, but do not start it."""
    if run.first_unread:
        task.first_unread, task.reread_until = run.first_unread, run.last_read


def conclude(board: Board, now: datetime) -> None:
    """Write down what follows from the board, once no decision is left."""
    task, awaiting = board.task, board.having(Status.AWAITING_APPROVAL)
    task.working = board.working
    task.waiting_since = (task.waiting_since or now) if wants_to_start(board, now) else None
    task.unfinished_subtasks, task.open_cards = len(board.subtasks), len(awaiting)
    timers = [
        None if is_due(task, now) else task.due_at,
        now + LOOK_AGAIN if task.waiting_since else None,
        *(subtask.card_expires_at for subtask in awaiting),
    ]
    task.look_at = min((timer for timer in timers if timer), default=None)
