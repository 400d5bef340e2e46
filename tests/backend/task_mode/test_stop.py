import pytest

from tests.backend.task_mode.scenes import (
    NEVER_STARTED,
    STOPPED,
    end_every_run,
    held,
    kinds,
    new_messages,
    next_run,
    read,
    summaries,
    with_card,
)
from tests.support.model import call, delegate, email, goal, write


def test_a_stop_cancels_the_pending_start_and_its_messages_become_earlier_ones(team, model, site, settle):
    task = team.conversation("first")
    task.stop()
    task.start_now()
    site.pass_time(120)
    settle()
    assert (held(model), task.status["can_stop"], task.written) == ([], False, [])
    assert task.messages[0]["set_aside"] is True
    assert read(next_run(task, model), "Messages")[0] == {
        "from": "person",
        "left_unread_by_a_stop": True,
        "text": "first",
    }


def test_rounds_in_flight_finish_and_nothing_follows_them(team, model, settle, mailbox):
    task = team.planned(goal("g"), *map(delegate, "ABCD"), agent=team.agent(tools=["send_email"]))
    settle()
    task.stop()
    model.subtask("A").say("Answered.")
    model.subtask("B").reply(email(), call("record_output", title="Kept", text="text"))
    model.subtask("C").fail(503)
    settle()
    assert (held(model), task.written, mailbox.messages, task.status["can_stop"]) == ([], [], [], False)
    assert list(task.subtasks.values()) == ["done", "failed", "failed", "failed"]
    assert ([each["title"] for each in task.sidebar["outputs"]], len(task.sidebar["goals"])) == (["Kept"], 1)
    assert summaries(next_run(task, model)) == {"A": "Answered.", "B": STOPPED, "C": STOPPED, "D": NEVER_STARTED}


def test_a_stopped_runs_calls_are_made_but_what_it_delegates_never_starts(team, model, settle):
    task, run = team.started(), model.run()
    task.stop()
    run.reply(goal("g"), delegate("A"), write("need_user", "Which?"))
    settle()
    assert (held(model), kinds(task), len(task.sidebar["goals"])) == ([], ["need_user"], 1)
    assert summaries(next_run(task, model)) == {"A": NEVER_STARTED}


@pytest.mark.parametrize("ending", [lambda run: run.fail(500), lambda run: run.say("Hello.")], ids=["error", "text"])
def test_a_stopped_run_writes_nothing_and_a_message_after_the_stop_waits_for_it(team, model, settle, ending):
    task, run = team.started("first"), model.run()
    task.stop()
    task.send_now("second")
    settle()
    assert held(model) == ["run"]
    ending(run)
    assert (new_messages(model.run()), task.written) == (["second"], [])


def test_a_stopped_subtask_wakes_nobody_even_after_work_has_gone_on(team, model, settle):
    task, subtask = team.planned(delegate("A")), model.subtask("A")
    task.stop()
    next_run(task, model).end(delegate("B"))
    subtask.say("Late.")
    settle()
    assert (held(model), task.subtasks) == (["subtask"], {"A": "done", "B": "running"})
    model.subtask("B").say("b")
    assert summaries(model.run()) == {"A": "Late.", "B": "b"}


def test_a_stop_forgets_a_wake_that_came_during_the_run(team, model, settle):
    task = team.started()
    model.run().reply(delegate("A"))
    model.subtask("A").say("a")
    settle()
    task.stop()
    model.run().end()
    settle()
    assert held(model) == []


def test_a_stop_ends_a_waiting_card(team, me, model, mailbox):
    task = with_card(team)
    task.stop()
    late = me.request("POST", f"/approvals/{task.cards[0]['id']}", json={"decision": "approve"})
    assert (task.cards[0]["status"], late.status_code, kinds(task)) == ("stopped", 409, ["approval"])
    assert (summaries(next_run(task, model)), mailbox.messages) == ({"寄信": STOPPED}, [])


@pytest.mark.parametrize(("others", "status"), [("BCD", "queued"), ("", "running")])
def test_an_approved_step_that_has_not_begun_is_not_taken(team, model, site, settle, mailbox, others, status):
    task = with_card(team, *map(delegate, others))
    end_every_run(model)
    if not others:
        site.stop_worker()
    task.answer(task.cards[0], "approve")
    before = task.subtasks["寄信"]
    task.stop()
    if not others:
        site.start_worker()
    model.always("subtask", lambda each: each.say("Done."))
    settle()
    assert (before, task.cards[0]["status"], mailbox.messages) == (status, "approved", [])
    assert summaries(next_run(task, model))["寄信"] == STOPPED


def test_a_run_stopped_before_it_asked_leaves_its_messages_marked(team, model, site, settle):
    site.stop_worker()
    task = team.started()
    task.stop()
    site.start_worker()
    settle()
    assert (model.of("run"), task.messages[0]["set_aside"], task.status["can_stop"]) == ([], True, False)


def test_a_stop_leaves_paused_work_paused(team, model, settle):
    task = team.planned(delegate("A"), agent=team.agent(task_credit_cap=1), credits=1)
    settle()
    task.stop()
    assert (task.status["paused"], task.subtasks, kinds(task)) == ("cap", {"A": "failed"}, ["paused"])
