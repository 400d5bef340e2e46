import json

import pytest

from backend.loop.calls import CUT_OFF_CALL
from tests.support.model import call, delegate


@pytest.fixture
def task(team):
    return team.planned(delegate("寫"), agent=team.agent(tools=["read_document"]))


def test_unsound_calls_get_errors_while_sound_ones_run(task, model):
    def record(arguments):
        return {"id": "same", "function": {"name": "record_output", "arguments": arguments}}

    model.subtask("寫").reply(
        record('{"title": "A'), call("no such"), record("{}"), record('{"title": 1, "text": "\\u0000甲"}')
    )
    second = model.subtask("寫")
    assert [each and each[:12] for each in second.errors] == ["The argument", "You have no ", "Nothing was ", None]
    second.reply(record({"title": "B", "text": "乙"}))
    assert model.subtask("寫").errors == [None]
    assert [(each["title"], each["text"]) for each in task.sidebar["outputs"]] == [("1", "甲"), ("B", "乙")]


def test_a_reply_that_was_cut_off_is_neither_run_nor_a_summary(task, model):
    model.subtask("寫").reply(call("record_output", title="A", text="a"), finish_reason="length")
    second = model.subtask("寫")
    assert (second.errors, task.sidebar["outputs"]) == ([CUT_OFF_CALL], [])
    second.say("Half a summ", finish_reason="length")
    assert "Go on in parts" in model.subtask("寫").body["messages"][-1]["content"]


@pytest.mark.parametrize(("second", "status"), [(None, "failed"), ("Done.", "done")])
def test_an_empty_reply_is_asked_for_once_more(task, model, settle, second, status):
    model.subtask("寫").say(" \x00")
    model.subtask("寫").say(second)
    settle()
    assert task.subtasks == {"寫": status}


def test_a_long_result_is_read_whole_in_parts(task, me, model):
    markdown = '第 "一" 行\n' * 4000
    page = me.post("/documents", title="長", markdown=markdown)["id"]
    me.share(page, {"all_agents": "view"})
    model.subtask("寫").reply(call("read_document", id=page))
    parts = []
    while "next" in (part := (latest := model.subtask("寫")).results[0]):
        parts.append(part["text"])
        latest.reply(call("read_more", id=part["id"], offset=sum(map(len, parts))))
    assert [len(each) for each in parts] == [20_000, 20_000]
    assert json.loads("".join(parts) + part["text"])["markdown"] == markdown

    latest.reply(*(call("read_more", id=each) for each in (page, part["id"] + "9" * 30, part["id"][:-1] + "0")))
    assert [each[:7] for each in model.subtask("寫").errors] == ["Nothing"] * 3


def test_a_streamed_round_is_charged_as_reported(team, me, model, settle):
    chat = team.conversation(mode="chat")
    model.take("chat").say("好", credits=1.5)
    settle()
    assert [each["credits"] for each in me.all("/usage", conversation_id=chat.id, purpose="chat")] == [1.5]
