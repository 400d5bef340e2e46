import pytest

from backend.task_mode import scheduler
from tests.backend.task_mode.scenes import held, kinds, new_messages, next_run, read, summaries, with_card
from tests.support.model import call, delegate, goal, write


def refused(run):
    return [error is not None for error in run.errors]


def test_each_kind_of_message_is_written_once_a_run_and_names_its_model(team, model, settle):
    task, three = team.started(), ["need_user", "blocked", "answer"]
    model.run().end(*(write(kind, "text") for kind in three * 2))
    run = model.run()
    assert refused(run) == [False] * 3 + [True] * 3 + [False]
    run.end()
    next_run(task, model).end(write("answer", "again"))
    settle()
    assert kinds(task) == [*three, "answer"]
    assert {each["model"] for each in task.messages if each["role"] == "assistant"} == {team.default_model}


def test_a_goal_is_not_done_while_one_of_its_subtasks_is_unfinished(team, model):
    task = team.started()
    model.run().reply(goal("g"), delegate("A", goal="g"), write("goal_done", "Done."))
    assert refused(model.run()) == [False, False, True]
    assert (task.written, task.sidebar["goals"][0]["status"]) == ([], "active")


def test_a_done_goal_is_announced_again_only_after_it_was_reopened(team, model):
    task, done = team.started(), lambda text: write("goal_done", text, goal="g")
    model.run().reply(goal("g"), done("1"), goal("g", "Renamed"), done("2"), goal("g", status="active"), done("3"))
    model.run()
    assert task.written == [("goal_done", "1"), ("goal_done", "3")]
    assert task.sidebar["goals"] == [{"key": "g", "title": "A goal", "status": "done"}]


def test_a_goal_becomes_done_only_by_a_message_that_leaves_no_doubt_which(team, model):
    task = team.started()
    model.run().reply(goal("a"), goal("b"), goal("a", status="done"), write("goal_done", "Which?"))
    assert refused(model.run()) == [False, False, True, True]
    assert [each["status"] for each in task.sidebar["goals"]] == ["active", "active"]


def test_background_is_changed_and_removed_by_key(team, model):
    task = team.started()
    first = [{"key": key, "kind": "fact", "text": "old"} for key in "ab"]
    changed = {"key": "a", "kind": "decision", "text": "new"}
    model.run().reply(call("set_background", items=first), call("set_background", items=[changed], remove=["b"]))
    model.run()
    assert task.sidebar["background"] == [changed]


@pytest.mark.parametrize(
    ("calls", "written"),
    [
        ([], [("answer", "Closing words.")]),
        ([goal("g")], [("answer", "Closing words.")]),
        ([delegate("A")], []),
        ([write("need_user", "Which?")], [("need_user", "Which?")]),
    ],
)
def test_closing_text_is_posted_only_when_the_person_would_be_left_unanswered(team, model, settle, calls, written):
    task = team.started()
    model.run().end(*calls, text="Closing words.")
    settle()
    assert task.written == written


def test_closing_text_is_not_posted_by_a_run_that_read_no_message(team, model, settle):
    task = team.planned(delegate("A"))
    model.subtask("A").say("Done.")
    model.run().say("Thinking aloud.")
    settle()
    assert task.written == []


def test_every_message_of_the_ai_is_pushed(team, me, model, settle, mailbox, monkeypatch):
    pushed = []

    async def push_to(_db, person_id, message):
        pushed.append((person_id, message))

    monkeypatch.setattr(scheduler, "push_to", push_to)
    agent = team.agent(tools=["send_email"])
    task = with_card(team, write("need_user", "Which?"), agent=agent)
    next_run(task, model).fail(401)
    settle()
    me.patch(f"/agents/{agent}", task_credit_cap=0)
    task.send_now()
    assert kinds(task) == ["need_user", "approval", "error", "paused"]
    assert pushed == [(me.id, text) for _, text in task.written]


def test_a_failed_run_writes_one_error_and_its_messages_wait_for_a_new_wake(team, model, site, settle):
    task = team.started("first")
    model.run().reply(write("blocked", "Stuck."))
    model.run().fail(401)
    settle()
    task.start_now()
    site.pass_time(120)
    settle()
    assert (held(model), kinds(task), task.status["can_stop"]) == ([], ["blocked", "error"], False)
    assert ("不接受這把 API 金鑰" in task.messages[-1]["text"], task.messages[-1]["model"]) == (True, None)
    run = next_run(task, model)
    assert new_messages(run) == ["first", "One more thing."]
    assert [each["text"] for each in read(run, "Messages") if each.get("read_before_an_error")] == ["first"]


def test_what_a_failed_run_delegated_goes_on_and_wakes_a_run_that_reads_its_messages_again(team, model):
    team.started("first")
    model.run().reply(delegate("A"))
    model.run().fail(400)
    model.subtask("A").say("Done.")
    run = model.run()
    assert (new_messages(run), summaries(run)) == (["first"], {"A": "Done."})


def test_a_summary_is_still_new_after_the_run_that_read_it_failed(team, model, settle):
    task = team.planned(delegate("A"))
    model.subtask("A").say("Done.")
    model.run().fail(400)
    settle()
    assert read(next_run(task, model), "Subtasks")[0]["new"] is True


def test_a_passing_failure_is_tried_again_without_a_word(team, model, settle):
    task = team.started()
    model.run().fail(503)
    model.run().say("Hello.")
    settle()
    assert task.written == [("answer", "Hello.")]
