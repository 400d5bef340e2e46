from tests.backend.task_mode.scenes import (
    end_every_run,
    held,
    kinds,
    lent_agent,
    new_messages,
    next_run,
    own_key,
    read,
    set_allowance,
    summaries,
    with_card,
)
from tests.support.model import delegate, goal

NO_ACCESS = "你已經不能使用這個 AI Agent，工作先暫停。請它的擁有者把它分享給你之後，再傳一則訊息讓工作繼續。"
NO_CREDITS = "你的點數已經用完了。工作先暫停，點數恢復之後再傳一則訊息讓工作繼續。"


def test_access_is_checked_first_then_credits_then_the_cap_and_the_messages_are_kept(team, me, model):
    agent, lend = lent_agent(team, task_credit_cap=0)
    set_allowance(team, 0)
    task = team.conversation("1", agent=agent)
    lend(False)
    task.start_now()
    assert me.request("POST", f"{task.path}/messages", json={"text": "refused"}).status_code == 403
    lend(True)
    task.send_now("2")
    set_allowance(team, 10)
    task.send_now("3")
    assert task.written[:2] == [("paused", NO_ACCESS), ("paused", NO_CREDITS)]
    assert (task.status["paused"], {each["model"] for each in task.messages}) == ("cap", {None})
    me.patch(f"/agents/{agent}", task_credit_cap=1)
    task.send_now("4")
    assert (new_messages(model.run()), task.status["paused"]) == (["1", "2", "3", "4"], None)


def test_work_goes_past_the_cap_then_pauses_until_it_is_raised_and_a_message_comes(team, me, model, site, settle):
    agent = team.agent(task_credit_cap=1.5)
    task = team.started(agent=agent)
    settle()
    model.run().reply(goal("g"), credits=2)
    model.run().end(delegate("A"), credits=0.094)
    settle()
    task.send_now()
    text = (
        "這段任務對話已經用了 2.1 點，達到這個 AI Agent 的任務模式點數上限 1.5 點，工作先暫停。可以編輯這個 AI Agent "
        "的人可以在它的「基本」分頁提高「任務模式點數上限」，之後再傳一則訊息讓工作繼續。"
    )
    assert (task.written, task.status["credits_used"]) == ([("paused", text)] * 2, 2.104)
    me.patch(f"/agents/{agent}", task_credit_cap=5)
    task.start_now()
    site.pass_time(120)
    task.send()
    settle()
    assert (held(model), task.subtasks) == ([], {"A": "queued"})
    task.start_now()
    settle()
    assert held(model) == ["run", "subtask"]


def test_a_key_needs_no_credits_and_counts_nothing_but_the_cap_is_still_checked(team, me, model, settle):
    set_allowance(team, 0)
    agent = team.agent(keys=own_key(me), task_credit_cap=1)
    task = team.planned(delegate("A"), agent=agent, credits=5)
    settle()
    assert (task.subtasks, task.status["credits_used"]) == ({"A": "running"}, 0)
    me.patch(f"/agents/{agent}", task_credit_cap=0)
    task.send_now()
    assert task.status["paused"] == "cap"


def test_unlimited_credits_lift_the_allowance_but_not_the_cap(team, model, settle):
    task = team.planned(delegate("A"), by=team.person(unlimited_credits=True, weekly_credits=0), credits=50)
    settle()
    assert task.status["paused"] == "cap"


def test_during_a_pause_work_in_progress_finishes_and_neither_wakes_nor_pauses_again(team, model, site, settle):
    task = team.planned(*map(delegate, "ABCD"))
    settle()
    task.send("Sent before the pause.")
    set_allowance(team, 0)
    model.subtask("A").say("a")
    settle()
    set_allowance(team, 10)
    model.subtask("B").say("b")
    site.pass_time(120)
    settle()
    assert (list(task.subtasks.values()), kinds(task)) == (["done", "done", "running", "queued"], ["paused"])
    assert (held(model), task.status["can_start_now"]) == (["subtask"], False)
    task.send("Sent after it.")
    model.subtask("C").say("c")
    assert new_messages(model.run()) == ["Sent before the pause.", "Sent after it."]
    assert task.subtasks["D"] == "running"


def test_an_answered_subtask_resumes_unchecked_while_the_run_that_it_wakes_pauses(team, model, settle, mailbox):
    task = with_card(team)
    set_allowance(team, 0)
    task.answer(task.cards[0], "approve")
    settle()
    assert (held(model), task.status["paused"], len(mailbox.messages)) == (["subtask"], "credits", 1)


def answered_during_a_pause(team):
    task = with_card(team)
    set_allowance(team, 0)
    task.send_now()
    task.answer(task.cards[0], "approve")
    set_allowance(team, 10)
    return task


def test_an_answer_during_a_pause_is_kept_until_work_goes_on(team, model, settle, mailbox):
    task = answered_during_a_pause(team)
    settle()
    assert (held(model), task.subtasks, mailbox.messages) == ([], {"寄信": "queued"}, [])
    assert read(next_run(task, model), "Messages")[1]["approval"]["status"] == "approved"
    assert (model.subtask("寄信").errors, len(mailbox.messages)) == ([None], 1)


def test_an_answer_that_has_waited_a_day_fails_its_subtask(team, model, site, settle, mailbox):
    task = answered_during_a_pause(team)
    site.pass_time(86_400)
    end_every_run(model)
    task.send_now()
    settle()
    assert summaries(model.of("run")[-1]) == {
        "寄信": "這一步已經回答了，可是接著做所需要的紀錄已經不在，這一步沒有執行。"
    }
    assert (task.cards[0]["status"], mailbox.messages) == ("approved", [])


def test_work_without_the_person_pauses_after_so_many_runs_and_a_message_counts_afresh(team, model, settle, configure):
    configure(task_unattended_runs=2)
    model.always("run", lambda each: each.end(delegate("Again")))
    model.always("subtask", lambda each: each.say("Done."))
    task = team.started()
    settle()
    assert task.written == [("paused", "AI Agent 已經連續工作 2 次，工作先暫停。再傳一則訊息讓工作繼續。")]
    task.send_now()
    settle()
    assert (len(model.of("run")), task.status["paused"]) == (4, "unattended")
