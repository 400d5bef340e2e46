from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.backend.task_mode.scenes import end_every_run, held, new_messages, summaries, with_card
from tests.support.model import delegate, email


def at_once(*actions):
    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(lambda action: action(), actions))


def answering(task, decision):
    path = f"/approvals/{task.cards[0]['id']}"
    return lambda: task.person.request("POST", path, json={"decision": decision}).status_code


def test_of_several_answers_at_once_one_wins(team, settle, mailbox):
    task, decisions = with_card(team), ["approve", "reject"] * 3
    statuses = at_once(*(answering(task, decision) for decision in decisions))
    settle()
    assert sorted(statuses) == [200] + [409] * 5
    assert len(mailbox.messages) == (decisions[statuses.index(200)] == "approve")


def test_an_answer_and_a_stop_at_once_leave_nothing_working(team, model, settle, mailbox):
    task = with_card(team)
    end_every_run(model)
    status, _ = at_once(answering(task, "approve"), task.stop)
    model.always("subtask", lambda each: each.reply(email()))
    settle()
    assert [each["status"] for each in task.cards] == [{200: "approved", 409: "stopped"}[status]]
    assert len(mailbox.messages) <= (status == 200)
    assert (task.subtasks, task.status["can_stop"]) == ({"寄信": "failed"}, False)


def test_eight_conversations_started_at_once_take_five_places(team, model, settle):
    agent = team.agent()
    at_once(*(team.conversation(agent=agent).start_now for _ in range(8)))
    settle()
    assert held(model) == ["run"] * 5
    end_every_run(model)
    settle()
    assert len(model.of("run")) == 8


def test_messages_sent_at_once_are_each_read_as_new_exactly_once(team, model, settle):
    end_every_run(model)
    task = team.conversation("0")
    at_once(*(partial(task.send_now, text) for text in "1234567"))
    settle()
    assert sorted(text for run in model.of("run") for text in new_messages(run)) == list("01234567")
    assert [each["number"] for each in task.messages] == list(range(1, 9))


def test_subtasks_that_end_at_once_start_each_of_the_next_once(team, model, settle):
    task = team.planned(*map(delegate, "ABCDEFG"))
    end_every_run(model)
    at_once(*(partial(model.subtask(title).say, "Done.") for title in "ABC"))
    settle()
    assert (list(task.subtasks.values()), len(model.held)) == (["done"] * 3 + ["running"] * 3 + ["queued"], 3)
    assert list(summaries(model.of("run")[-1]).values())[:3] == ["Done."] * 3
