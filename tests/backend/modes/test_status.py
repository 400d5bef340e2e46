import json

import pytest

from tests.backend.task_mode.scenes import with_card
from tests.support.client import Conversation
from tests.support.model import call, delegate, goal, write


def standing(task):
    status = task.status
    return status["activity"], status["attention"], status["can_start_now"], status["can_stop"]


def test_the_status_follows_the_work(team, model, settle, mailbox):
    task = with_card(team)
    assert standing(task) == ("needs_approval", "approval", False, True)
    task.stop()
    assert standing(task) == ("idle", None, False, False)
    task.send()
    assert standing(task) == ("quiet", None, True, True)
    task.start_now()
    assert standing(task) == ("working", None, False, True)
    model.run().fail(400)
    settle()
    assert standing(task) == ("idle", "error", False, False)


@pytest.mark.parametrize(
    ("calls", "activity", "attention"),
    [
        ([], "ignored", None),
        ([call("record_output", title="Note", text="text")], "idle", None),
        ([goal("g")], "stalled", "stalled"),
        ([goal("g"), write("need_user", "Which?")], "idle", "need_user"),
        ([goal("g"), write("blocked", "Stuck.")], "idle", "blocked"),
        ([goal("g"), write("goal_done", "Done.")], "idle", None),
    ],
)
def test_how_a_run_leaves_the_person_until_they_write_again(team, settle, calls, activity, attention):
    task = team.planned(*calls)
    settle()
    assert standing(task) == (activity, attention, False, False)
    task.send()
    assert standing(task) == ("quiet", None, True, True)


def test_a_message_that_a_stop_set_aside_is_not_said_to_have_been_ignored(team, settle):
    task = team.planned()
    settle()
    task.send()
    task.stop()
    assert task.status["activity"] == "idle"


def test_a_pause_waits_for_the_person(team):
    assert standing(team.started(agent=team.agent(task_credit_cap=0))) == ("paused", "paused", False, False)


def test_a_question_still_waits_after_an_error_has_passed(team, model, settle):
    task = team.planned(delegate("A"), delegate("B"), write("need_user", "Which?"))
    model.subtask("A").say("a")
    model.run().fail(400)
    model.subtask("B").say("b")
    model.run().end(write("answer", "Both ended."))
    settle()
    assert task.status["attention"] == "need_user"


def test_a_super_admin_reads_the_messages_and_nothing_else_and_others_nothing(team, model, settle):
    task = team.planned(goal("g"), delegate("A"))
    settle()
    seen, stranger = Conversation(team.admin, task.id), team.person()
    assert (seen.messages, standing(seen)) == (task.messages, ("idle", None, False, False))
    assert seen.sidebar == {"goals": [], "subtasks": [], "outputs": [], "background": []}
    for method, path in [
        ("POST", "/messages"),
        ("POST", "/start-now"),
        ("POST", "/stop"),
        ("PATCH", ""),
        ("DELETE", ""),
    ]:
        tried = [each.request(method, task.path + path, json={"text": "x"}) for each in (team.admin, stranger)]
        assert [each.status_code for each in tried] == [403, 404]
    paths = ["", "/messages", "/sidebar", "/events"]
    assert [stranger.request("GET", task.path + path).status_code for path in paths] == [404] * 4
    assert task.subtasks == {"A": "running"}


def test_events_name_what_changed_in_that_conversation_and_a_super_admin_hears_only_of_messages(team, me, model, site):
    task, run = team.started(), model.run()

    def parts_until_a_message(response):
        parts = set()
        for line in response.iter_lines():
            if line.startswith("data:"):
                event = json.loads(line.removeprefix("data:"))
                assert event["conversation_id"] == task.id
                parts.add(event["part"])
                if "messages" in parts:
                    return parts
        return None

    url = f"{site.url}/api/v1{task.path}/events"
    with (
        site.http.stream("GET", url, headers=me.headers) as mine,
        site.http.stream("GET", url, headers=team.admin.headers) as admins,
    ):
        team.conversation()
        run.end(delegate("A"), write("need_user", "Which?"))
        assert parts_until_a_message(mine) == {"sidebar", "status", "messages"}
        assert parts_until_a_message(admins) == {"messages"}
