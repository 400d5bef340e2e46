from datetime import UTC, datetime, timedelta

import pytest

from backend.task_mode import rules
from backend.task_mode.rules import Board, Checks, PauseWork, StartRun, StartSubtasks, decide
from backend.task_mode.tables import Pause, Run, Status, Subtask, Task

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SOON = NOW + timedelta(seconds=30)
FULL = Checks(free_place=False)
CAPPED = Checks(failing={None: Pause.CAP})


def subtask(status=Status.QUEUED, **fields):
    return Subtask(**{"status": status, "held": False} | fields)


def board(*subtasks, run=None, **task):
    return Board(Task(**task), run, list(subtasks))


@pytest.mark.parametrize(
    ("given", "checks", "decision"),
    [
        pytest.param(board(), CAPPED, None, id="nothing to do is never a pause"),
        pytest.param(board(due_at=SOON), Checks(), None, id="quiet time"),
        pytest.param(board(due_at=NOW), Checks(), StartRun(), id="due"),
        pytest.param(board(due_at=NOW, run=Run()), Checks(), None, id="one run at a time"),
        pytest.param(board(due_at=NOW), FULL, None, id="no place"),
        pytest.param(board(subtask(Status.RUNNING), due_at=NOW), FULL, StartRun(), id="a subtask holds the place"),
        pytest.param(board(due_at=NOW, working=True, news=True), FULL, StartRun(), id="an end keeps the place"),
        pytest.param(board(due_at=NOW, working=True), FULL, None, id="a message does not keep the place"),
        pytest.param(board(due_at=NOW), CAPPED, PauseWork(Pause.CAP), id="a check fails"),
        pytest.param(board(due_at=NOW, paused=Pause.CAP), Checks(), StartRun(), id="a pause ends"),
        pytest.param(board(due_at=NOW, unattended_runs=49), Checks(), StartRun(), id="the fiftieth run"),
        pytest.param(board(due_at=NOW, unattended_runs=50), Checks(), PauseWork(Pause.UNATTENDED), id="one more"),
        pytest.param(board(due_at=NOW, unattended_runs=50, attended=True), Checks(), StartRun(), id="attended"),
        pytest.param(board(subtask(held=True)), Checks(), None, id="its round is not over"),
        pytest.param(board(subtask(answered_at=NOW), paused=Pause.CAP), Checks(), None, id="answered but paused"),
        pytest.param(board(subtask(answered_at=NOW)), FULL, None, id="answered but no place"),
        pytest.param(board(subtask(answered_at=NOW), subtask()), CAPPED, PauseWork(Pause.CAP), id="one holds all"),
        pytest.param(board(subtask(expert_id="gone"), subtask()), CAPPED, PauseWork(Pause.CAP), id="a gone one too"),
    ],
)
def test_what_is_decided(given, checks, decision):
    assert decide(given, checks, NOW) == decision


def test_subtasks_fill_the_free_turns_answered_first_and_before_the_run():
    first, second, answered = subtask(), subtask(), subtask(answered_at=NOW)
    given = board(subtask(Status.RUNNING), subtask(Status.AWAITING_APPROVAL), first, second, answered, due_at=NOW)
    assert decide(given, Checks(), NOW) == StartSubtasks([answered, first])


@pytest.mark.parametrize("unchecked", [subtask(answered_at=NOW), subtask(expert_id="gone")])
def test_an_answered_subtask_and_one_whose_expert_has_gone_start_unchecked(unchecked):
    assert decide(board(unchecked), CAPPED, NOW) == StartSubtasks([unchecked])


def test_news_wakes_paused_work_only_after_a_message_and_until_a_stop():
    task = Task(due_at=SOON)
    rules.pause(task, Pause.CAP)
    rules.hear_news(task, NOW)
    rules.hear_start_now(task, NOW)
    assert task.due_at is None
    rules.hear_message(task, 3, SOON)
    rules.hear_news(task, NOW)
    assert task.due_at == NOW
    rules.hear_stop(task)
    rules.hear_news(task, NOW)
    assert (task.due_at, task.first_unread, task.paused) == (None, None, Pause.CAP)


def test_a_failed_runs_messages_are_unread_again_along_with_later_ones():
    given, run = board(), Run()
    rules.hear_message(given.task, 4, NOW)
    rules.start_run(given, run, 5)
    rules.hear_message(given.task, 6, SOON)
    rules.leave_unread(given.task, run)
    assert (given.task.first_unread, given.task.reread_until, given.task.due_at) == (4, 5, SOON)


def test_the_timer_is_the_earliest_of_the_quiet_time_a_cards_expiry_and_a_minute_without_a_place():
    card = subtask(Status.AWAITING_APPROVAL, card_expires_at=NOW + timedelta(days=1))
    boards = [board(), board(card), board(card, due_at=SOON), board(card, due_at=NOW), board(due_at=NOW, run=Run())]
    for each in boards:
        rules.conclude(each, NOW)
    assert [each.task.look_at for each in boards] == [
        None,
        card.card_expires_at,
        SOON,
        NOW + timedelta(minutes=1),
        None,
    ]
