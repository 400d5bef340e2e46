from tests.support.model import delegate, email, goal, write
from tests.support.waiting import eventually


def inbox(me):
    return [(each["conversation_id"], each["kind"]) for each in me.all("/inbox")]


def test_it_has_all_that_waits_and_nothing_that_does_not(team, me, model, settle, mailbox):
    def planned(*calls, **more):
        task = team.planned(*calls, **more)
        settle()
        return task

    planned(goal("g"), write("goal_done", "好了"))
    stalled = planned(goal("g"))
    asking = planned(
        write("need_user", "哪一天？"), delegate("A"), delegate("B"), agent=team.agent(tools=["send_email"])
    )
    for title in "AB":
        model.subtask(title).reply(email(subject=title))
    settle()
    paused, failed = team.started(agent=team.agent(task_credit_cap=0)), team.conversation(mode="chat")
    model.take("chat").fail(401)
    settle()
    waiting = [(asking.id, kind) for kind in ("approval", "approval", "need_user")]
    assert inbox(me) == [(stalled.id, "stalled"), *waiting, (paused.id, "paused"), (failed.id, "error")]
    assert (me.all("/inbox")[3]["text"], inbox(team.admin)) == ("哪一天？", [])

    for each in (stalled, paused, failed, asking):
        me.patch(each.path, dismiss=True, read_until=each.status["message_count"] - (each is failed))
    assert inbox(me) == [*waiting[:2], (failed.id, "error")]


def test_an_obstacle_does_not_hide_an_unanswered_question(team, me, model, settle):
    task = team.planned(write("need_user", "哪一天？"), write("blocked", "打不開"))
    settle()
    assert [each["text"] for each in me.all("/inbox")] == ["哪一天？", "打不開"]
    task.send_now("週一")
    model.run().end(write("blocked", "還是打不開"))
    settle()
    assert [each["text"] for each in me.all("/inbox")] == ["還是打不開"]


def test_one_talkative_conversation_does_not_hide_another_from_a_search(team, me):
    quiet, talkative = team.conversation(), team.conversation()
    quiet.send("an invoice")
    for _ in range(101):
        talkative.send("another invoice")
    assert [each["id"] for each in me.all("/search", query="invoice")] == [talkative.id, quiet.id]


def test_a_message_is_unread_until_the_person_has_seen_that_very_one(team, me):
    task = team.planned(write("answer", "好"))
    eventually(lambda: task.status["unread"])
    assert [me.patch(task.path, read_until=seen)["unread"] for seen in (1, 2)] == [True, False]


def test_search_finds_own_titles_and_messages_in_both_languages(team, me, settle):
    def found(query, by=me):
        return [each["id"] for each in by.all("/search", query=query)]

    budget, other = (
        team.conversation("…" * 100 + "請整理年度預算表，給 Finance Reviewers 看。100%"),
        team.conversation("預測與計算"),
    )
    team.conversation("別人的預算", by=team.person())
    settle()
    me.patch(other.path, title="尾牙場地")
    for query in ("預算", "年度預算表", "finance 預算", "REVIEWERS", "整理 表", "100%"):
        assert found(query) == [budget.id], query
    assert "年度預算表" in me.all("/search", query="預算")[0]["extract"]
    assert (found("場"), found("季度報告"), found("預算 尾牙"), found('" OR *'), found("預算", team.admin)) == (
        [other.id],
        [budget.id],
        [],
        [],
        [],
    )
    me.delete(budget.path)
    assert found("預算") == []
    settle()
    assert found("計算") == [other.id]
