import time

from tests.backend.task_mode.scenes import (
    end_every_run,
    held,
    kinds,
    look_at_the_clock,
    new_messages,
    next_run,
    summaries,
    with_card,
)
from tests.support.model import call, delegate, email, goal
from tests.support.waiting import eventually

SECONDS = 1


def outlast_the_limit(asked):
    eventually(lambda: time.monotonic() > asked.at + SECONDS)


def test_a_run_has_twenty_rounds_and_the_calls_of_the_last_are_not_made(team, model, settle):
    model.always("run", lambda each: each.reply(goal(str(len(model.of("run"))))))
    task = team.started()
    settle()
    assert [each.body.get("tool_choice") for each in model.of("run")] == [None] * 19 + ["none"]
    assert (len(task.sidebar["goals"]), task.written) == (19, [])


def test_a_subtask_has_twenty_more_rounds_after_a_card_and_fails_in_the_last_with_its_text(team, model, mailbox):
    task = with_card(team)
    task.answer(task.cards[0], "reject")
    model.run().end()
    for _ in range(19):
        model.subtask("寄信").reply(look_at_the_clock())
    last = model.subtask("寄信")
    last.say("Got this far.")
    assert summaries(model.run())["寄信"].endswith("Got this far.")
    assert (last.body["tool_choice"], task.subtasks) == ("none", {"寄信": "failed"})


def test_no_more_is_delegated_with_fifty_subtasks_unfinished(team, model):
    task = team.started()
    model.run().reply(*(delegate(str(number)) for number in range(51)))
    assert ([bool(error) for error in model.run().errors], len(task.subtasks)) == ([False] * 50 + [True], 50)


def test_past_its_time_a_runs_round_is_used_but_none_follows_and_nothing_is_read_again(team, model, settle, configure):
    configure(task_time_limit_seconds=SECONDS)
    task, run = team.started(), model.run()
    outlast_the_limit(run)
    run.reply(delegate("A"))
    settle()
    assert (held(model), task.written) == (["subtask"], [])
    assert new_messages(next_run(task, model)) == ["One more thing."]


def test_past_its_time_a_subtask_may_still_answer_but_not_go_on_or_raise_a_card(
    team, model, settle, configure, mailbox
):
    task, run = team.started(agent=team.agent(tools=["send_email"])), model.run()
    configure(task_time_limit_seconds=SECONDS)
    run.end(*map(delegate, "AB"))
    answering, calling = model.subtask("A"), model.subtask("B")
    outlast_the_limit(answering)
    outlast_the_limit(calling)
    end_every_run(model)
    answering.say("a")
    calling.reply(email(), call("record_output", title="Kept", text="text"))
    settle()
    assert (task.subtasks, task.cards, len(task.sidebar["outputs"])) == ({"A": "done", "B": "failed"}, [], 1)


def test_a_round_that_outlasts_the_grace_is_an_error_unless_the_run_was_stopped(team, model, settle, configure):
    configure(task_time_limit_seconds=SECONDS, task_grace_seconds=0.5)
    task, first = team.started("first"), model.run()
    stopped, second = team.started(), model.run()
    stopped.stop()
    eventually(lambda: not task.status["can_stop"] and not stopped.status["can_stop"])
    first.fail(0)
    second.fail(0)
    assert (kinds(task), kinds(stopped)) == (["error"], [])
    configure(task_time_limit_seconds=900)
    assert new_messages(next_run(task, model)) == ["first", "One more thing."]


def test_a_subtask_whose_round_outlasts_the_grace_fails(team, model, configure):
    task, run = team.started(), model.run()
    configure(task_time_limit_seconds=SECONDS, task_grace_seconds=0)
    run.end(delegate("A"))
    abandoned = model.subtask("A")
    end_every_run(model)
    assert summaries(model.run()) == {"A": "已經超過 1 秒的時間上限，模型還是沒有回應。"}
    abandoned.fail(0)
    assert task.subtasks == {"A": "failed"}
