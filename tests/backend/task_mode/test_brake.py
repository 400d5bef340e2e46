import pytest

from backend.chat_mode.queueing import MAX_REPLIES_AT_ONCE
from backend.conversations import titles
from tests.backend.task_mode.scenes import (
    STOPPED,
    end_every_run,
    held,
    kinds,
    look_at_the_clock,
    new_messages,
    next_run,
    own_key,
    set_allowance,
    summaries,
    with_card,
)
from tests.support.model import TITLE, delegate, email, goal
from tests.support.waiting import eventually

NO_CREDITS = "你的點數已經用完了。"


def never_finish(model, kind, credits):
    model.always(kind, lambda each: each.reply(look_at_the_clock(), credits=credits))


@pytest.mark.parametrize(("cap", "rounds"), [(20, 4), (100, 13)], ids=["10 credits over", "a fifth over"])
def test_a_subtask_asks_no_round_past_the_margin_of_the_cap(team, model, settle, cap, rounds):
    never_finish(model, "subtask", 9.99)
    task = team.planned(delegate("A"), agent=team.agent(task_credit_cap=cap))
    settle()
    assert (len(model.of("subtask")), task.subtasks, task.status["paused"]) == (rounds, {"A": "queued"}, "cap")


def test_braked_subtasks_pause_once_and_go_on_from_their_transcripts(team, me, model, settle):
    agent = team.agent(task_credit_cap=1)
    task = team.planned(goal("g"), *(delegate(title, goal="g") for title in "AB"), agent=agent)
    for asked in [model.subtask(title) for title in "AB"]:
        asked.reply(look_at_the_clock(), credits=12)
    settle()
    assert (held(model), task.subtasks, kinds(task)) == ([], {"A": "queued", "B": "queued"}, ["paused"])

    task.send_now()
    assert kinds(task) == ["paused", "paused"]
    me.patch(f"/agents/{agent}", task_credit_cap=100)
    next_run(task, model).end()
    assert [model.subtask(title).errors for title in "AB"] == [[None], [None]]


@pytest.mark.parametrize("allowance", ["weekly_credits", "monthly_credits"])
def test_the_allowance_brakes_all_of_a_persons_tasks_together(team, model, settle, allowance):
    person = team.person(**{allowance: 1})
    tasks = [team.planned(delegate("A"), by=person) for _ in range(3)]
    settle()
    never_finish(model, "subtask", 4)
    settle()
    assert sum(each["credits"] for each in person.all("/usage")) < 1 + 10 + 3 * 4
    assert [(each.status["paused"], each.subtasks) for each in tasks] == [("credits", {"A": "queued"})] * 3


def test_a_cap_that_is_raised_meanwhile_counts_and_so_do_unlimited_credits(team, model):
    person = team.person(unlimited_credits=True, weekly_credits=0)
    agent = team.agent(person, task_credit_cap=1)
    team.planned(delegate("A"), agent=agent, by=person)
    asked = model.subtask("A")
    person.patch(f"/agents/{agent}", task_credit_cap=100)
    asked.reply(look_at_the_clock(), credits=30)
    assert model.subtask("A").errors == [None]


def test_an_expert_with_a_key_is_not_braked(team, me, model, settle):
    expert = team.agent(keys=own_key(me))
    task = team.planned(delegate("A"), delegate("B", expert_id=expert), agent=team.agent(task_credit_cap=1))
    model.subtask("A").reply(look_at_the_clock(), credits=12)
    settle()
    model.subtask("B").reply(look_at_the_clock())
    settle()
    assert task.subtasks == {"A": "queued", "B": "running"}


def test_an_approved_email_goes_once_before_the_brake_however_long_the_pause(team, model, site, settle, mailbox):
    task = with_card(team, delegate("B"), agent=team.agent(tools=["send_email"], task_credit_cap=500))
    end_every_run(model)
    task.answer(task.cards[0], "approve")
    resumed = model.subtask("寄信")
    set_allowance(team, 1)
    resumed.reply(look_at_the_clock(), credits=12)
    settle()
    site.pass_time(2 * 86_400)
    set_allowance(team, 500)
    task.send_now()
    assert (model.subtask("寄信").errors, len(mailbox.messages)) == ([None], 1)


def test_a_stop_fails_a_braked_subtask_as_one_that_had_started(team, me, model, settle):
    task = team.planned(delegate("A"), agent=(agent := team.agent(task_credit_cap=1)))
    model.subtask("A").reply(look_at_the_clock(), credits=12)
    settle()
    task.stop()
    me.patch(f"/agents/{agent}", task_credit_cap=100)
    assert summaries(next_run(task, model)) == {"A": STOPPED}


def test_a_braked_run_pauses_and_its_messages_are_read_again(team, me, model, settle):
    task = team.started("寫報告", agent=(agent := team.agent(task_credit_cap=1)))
    model.run().reply(delegate("A"), credits=12)
    settle()
    assert (held(model), kinds(task), task.subtasks) == ([], ["paused"], {"A": "queued"})
    me.patch(f"/agents/{agent}", task_credit_cap=100)
    assert new_messages(next_run(task, model)) == ["寫報告", "One more thing."]


def test_a_chat_stops_past_the_margin_of_the_allowance_and_keeps_what_it_said(team, model, settle):
    set_allowance(team, 1)
    model.always("chat", lambda each: each.reply(look_at_the_clock(), text="查詢中", credits=4))
    chat = team.conversation(mode="chat")
    settle()
    assert (len(model.of("chat")), chat.written[-1]) == (3, ("error", NO_CREDITS))
    assert "查詢中" in chat.written[0][1]


def test_chats_that_begin_together_cannot_each_spend_the_same_credits(team, model, settle):
    set_allowance(team, 1)
    agent = team.agent()
    chats = [team.conversation(mode="chat", agent=agent) for _ in range(MAX_REPLIES_AT_ONCE + 3)]
    settle()
    assert len(model.of("chat")) == MAX_REPLIES_AT_ONCE
    model.always("chat", lambda each: each.say("好", credits=2))
    eventually(lambda: all(each.written for each in chats))
    assert sorted(kinds(each)[0] for each in chats) == ["error"] * 3 + ["text"] * MAX_REPLIES_AT_ONCE


def test_a_chat_that_waited_is_answered_when_another_ends(team, model, settle):
    agent = team.agent()
    for _ in range(MAX_REPLIES_AT_ONCE):
        team.conversation(mode="chat", agent=agent)
    settle()
    last = team.conversation("最後一個", mode="chat", agent=agent)
    model.take("chat").say("好")
    model.take("chat", "最後一個").say("輪到了")
    assert eventually(lambda: last.written) == [("text", "輪到了")]


def test_chats_that_go_on_after_their_cards_wait_their_turn_too(team, model, settle, mailbox):
    agent, chats = team.agent(tools=["send_email"]), []
    for _ in range(MAX_REPLIES_AT_ONCE + 2):
        chats.append(team.conversation(mode="chat", agent=agent))
        model.take("chat").reply(email())
    settle()
    for chat in chats:
        chat.answer(chat.cards[0], "reject")
    settle()
    assert len(model.held) == MAX_REPLIES_AT_ONCE
    model.always("chat", lambda each: each.say("好"))
    eventually(lambda: all(kinds(each)[-1] == "text" for each in chats))


def test_titles_that_begin_together_cannot_each_spend_the_same_credits(team, model, settle):
    set_allowance(team, 1)
    del model.automatic["title"]
    agent = team.agent()
    for _ in range(titles.MAX_AT_ONCE + 3):
        team.conversation(agent=agent)
    eventually(lambda: len(model.held) >= titles.MAX_AT_ONCE)
    model.always("title", lambda each: each.say(TITLE, credits=2))
    settle()
    assert len(model.of("title")) == titles.MAX_AT_ONCE
