import pytest

from backend.loop.outcomes import CallStatus, PartResult, overall_status
from tests.backend.task_mode.scenes import end_every_run, next_run, read, set_allowance, with_card
from tests.support.model import call, email
from tests.support.servers import free_port
from tests.support.waiting import eventually

GOOD, GONE = "a@example.com", "gone@example.com"


def results_on(card):
    return {each["name"]: each["status"] for each in card["results"]}


def failures_in_inbox(person):
    return [each["approval"]["outcome"] for each in person.all("/inbox") if each["kind"] == "error"]


@pytest.mark.parametrize("separately", [False, True])
@pytest.mark.parametrize(("to", "outcome"), [([GOOD], "done"), ([GOOD, GONE], "partial"), ([GONE], "failed")])
def test_a_card_shows_each_recipients_result_and_a_failure_needs_the_person(
    at_work, me, mailbox, separately, to, outcome
):
    work = at_work("send_email")
    [result] = work.answer(work.ask(email(to=to, separately=separately)))
    [card] = work.task.cards
    assert (card["status"], card["outcome"], "error" in result) == ("approved", outcome, outcome == "failed")
    assert results_on(card) == {each: "failed" if each == GONE else "done" for each in to}
    assert ["550 No such user" in each["reason"] for each in card["results"]] == [each == GONE for each in to]
    assert failures_in_inbox(me) == ([] if outcome == "done" else [outcome])


@pytest.mark.parametrize("ending", ["message", "dismiss"])
def test_with_the_mail_server_down_the_failure_outlasts_the_agents_word_until_the_person_acts(
    team, me, model, mailbox, configure, settle, ending
):
    task = with_card(team)
    configure(smtp_url=f"smtp://127.0.0.1:{free_port()}")
    task.answer(task.cards[0], "approve")
    model.run().end()
    model.subtask("寄信").say("已經寄出。")
    run = model.run("已經寄出。")
    assert read(run, "Subtasks")[0]["approvals"][0]["outcome"] == "failed"
    run.end(call("write_message", kind="answer", text="寄好了"))
    settle()
    assert "連不上" in task.cards[0]["results"][0]["reason"]
    assert (failures_in_inbox(me), task.status["attention"]) == (["failed"], "error")

    if ending == "message":
        task.send("再寄一次")
    else:
        me.patch(task.path, read_until=task.status["message_count"], dismiss=True)
    assert (failures_in_inbox(me), task.cards[0]["outcome"]) == ([], "failed")


def approved_during_a_pause(team):
    task = with_card(team)
    set_allowance(team, 0)
    task.send_now()
    assert task.answer(task.cards[0], "approve")["outcome"] == "waiting"
    set_allowance(team, 10)
    return task


def test_an_approved_call_that_never_runs_has_failed(team, me, model, site, settle, mailbox):
    task = approved_during_a_pause(team)
    site.pass_time(86_400)
    next_run(task, model).end()
    end_every_run(model)
    settle()
    assert (task.cards[0]["outcome"], failures_in_inbox(me), mailbox.messages) == ("failed", ["failed"], [])


def test_one_that_the_person_stopped_in_time_has_failed_and_does_not_need_them(team, me, mailbox):
    task = approved_during_a_pause(team)
    task.stop()
    assert (task.cards[0]["outcome"], failures_in_inbox(me)) == ("failed", [])


def test_a_rejected_card_has_no_outcome(team, me, model, mailbox):
    task = with_card(team)
    task.answer(task.cards[0], "reject")
    model.subtask("寄信")
    assert (task.cards[0]["outcome"], failures_in_inbox(me)) == (None, [])


def test_a_chats_card_shows_its_result_too(team, me, model, mailbox):
    chat = team.conversation(mode="chat", agent=team.agent(tools=["send_email"]))
    model.take("chat").reply(email(to=[GOOD, GONE]))
    chat.answer(eventually(lambda: chat.cards)[0], "approve")
    model.take("chat").say("都寄出了。")
    assert (results_on(chat.cards[0]), failures_in_inbox(me)) == ({GOOD: "done", GONE: "failed"}, ["partial"])


@pytest.mark.parametrize(
    ("parts", "whole"),
    [("done waiting", "running"), ("done unknown", "partial"), ("failed unknown", "unknown"), ("failed", "failed")],
)
def test_a_call_is_as_done_as_its_parts(parts, whole):
    assert overall_status([PartResult("", CallStatus(each)) for each in parts.split()]) == whole


def test_copies_that_went_stay_done_when_the_rest_cannot_go(at_work, mailbox, configure):
    async def then_clear_the_mail_settings(*details):
        configure(smtp_url=None)
        return await accept(*details)

    accept, mailbox.handle_DATA, work = mailbox.handle_DATA, then_clear_the_mail_settings, at_work("send_email")
    [result] = work.answer(work.ask(email(to=[GOOD, "b@example.com"], separately=True)))
    assert (result["results"], work.task.cards[0]["outcome"], len(mailbox.messages)) == ({GOOD: "done"}, "partial", 1)
