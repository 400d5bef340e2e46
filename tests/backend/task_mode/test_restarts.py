from contextlib import contextmanager

import pytest
from sqlmodel import col, update

from backend.core.jobs import Job, JobKind
from tests.backend.task_mode.scenes import DIED, STOPPED, held, kinds, new_messages, next_run, summaries, with_card
from tests.support.model import delegate, write
from tests.support.waiting import eventually


@pytest.fixture
def worker_away(site, model, settle):
    @contextmanager
    def worker_away():
        settle()
        site.stop_worker()
        for each in model.held:
            each.taken = True
            each.fail(0)
        try:
            yield
        finally:
            site.start_worker()

    return worker_away


def lose_workers(db, kind, deaths):
    """Leave jobs as they are after the last of several workers died holding them."""
    return db.run(update(Job).where(col(Job.kind) == kind).values(worker_id="dead", token="dead", deaths=deaths - 1))


def test_a_run_goes_on_from_its_last_step_and_repeats_nothing(team, model, settle, worker_away):
    task = team.started()
    model.run().reply(delegate("A"), write("need_user", "Which?"))
    interrupted = model.run()
    with worker_away():
        task.send("Meanwhile.")
    resumed = model.run()
    assert resumed.body == interrupted.body
    resumed.end(write("need_user", "Which, again?"))
    model.run().say("Closing words.")
    settle()
    assert (task.written, task.subtasks, held(model)) == ([("need_user", "Which?")], {"A": "running"}, ["subtask"])


def test_timers_that_fell_due_while_no_worker_ran_are_kept(team, model, site, configure, mailbox, worker_away):
    configure(approval_seconds=100)
    asking, quiet = with_card(team), team.conversation("Quiet.")
    with worker_away():
        site.pass_time(100)
    assert (new_messages(model.run("Quiet.")), quiet.written) == (["Quiet."], [])
    model.run("等了 24 小時")
    assert asking.cards[0]["status"] == "expired"


def test_stopped_work_stays_stopped(team, model, settle, worker_away):
    task = team.started()
    model.run().reply(delegate("A"))
    with worker_away():
        task.stop()
    settle()
    assert (held(model), task.written, task.status["can_stop"]) == ([], [], False)
    assert summaries(next_run(task, model)) == {"A": STOPPED}


def test_a_run_outlives_two_dead_workers_and_fails_with_the_third(team, model, site, settle, worker_away):
    task = team.started("first")
    for deaths, rounds in ((2, ["run"]), (3, [])):
        with worker_away():
            site.call(lose_workers, JobKind.RUN, deaths)
        settle()
        assert held(model) == rounds
    assert (kinds(task), DIED in task.written[0][1]) == (["error"], True)
    assert new_messages(next_run(task, model)) == ["first", "One more thing."]


@pytest.mark.parametrize(("stopped", "summary"), [(False, DIED), (True, STOPPED)], ids=["at work", "stopped"])
def test_a_subtask_fails_with_its_third_dead_worker(team, model, site, settle, worker_away, stopped, summary):
    task = team.planned(delegate("A"))
    with worker_away():
        site.call(lose_workers, JobKind.SUBTASK, 3)
        if stopped:
            task.stop()
    settle()
    assert summaries(next_run(task, model) if stopped else model.run()) == {"A": summary}


def test_an_email_whose_outcome_a_restart_left_unknown_is_not_sent_again(team, model, site, mailbox, monkeypatch):
    begun = []

    async def hang(*arguments):
        begun.append(arguments)
        await site.loop.create_future()

    monkeypatch.setattr("backend.connectors.mail_tool.send_mail", hang)
    task = with_card(team)
    task.answer(task.cards[0], "approve")
    run = model.run()
    eventually(lambda: begun)
    site.stop_worker()
    run.fail(0)
    site.start_worker()
    assert "not known whether" in model.subtask("寄信").errors[0]
    assert len(begun) == 1
