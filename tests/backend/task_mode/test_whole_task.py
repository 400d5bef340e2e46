from tests.support.model import TITLE, call, delegate, email, goal, write


def test_a_task_goes_from_a_message_to_a_done_goal(team, model, site, settle):
    task = team.conversation("整理第三季的銷售")
    site.pass_time(29)
    settle()
    assert model.held == []

    site.pass_time(1)
    model.run("整理第三季的銷售").end(goal("report", "銷售報告"), delegate("撰寫", goal="report"))
    model.subtask("撰寫").reply(call("record_output", title="報告", text="營收成長 12%"))
    model.subtask("撰寫").say("報告寫好了")
    model.run("報告寫好了").end(write("goal_done", "完成了"))
    settle()

    assert task.written == [("goal_done", "完成了")]
    assert task.sidebar["goals"] == [{"key": "report", "title": "銷售報告", "status": "done"}]
    assert [each["text"] for each in task.sidebar["outputs"]] == ["營收成長 12%"]
    assert (task.status["title"], task.status["can_stop"], task.status["credits_used"]) == (TITLE, False, 0.05)


def test_an_approved_email_goes_once_although_the_worker_restarts(team, model, site, settle, mailbox):
    task = team.planned(delegate("寄信"), agent=team.agent(tools=["send_email"]))
    model.subtask("寄信").reply(email())
    settle()
    model.always("run", lambda each: each.end())
    task.answer(task.cards[0], "approve")
    interrupted = model.subtask("寄信")

    site.stop_worker()
    interrupted.fail(0)
    site.start_worker()
    resumed = model.subtask("寄信")
    assert resumed.body == interrupted.body
    resumed.say("寄出了")
    settle()

    assert (task.subtasks, [each["Subject"] for each in mailbox.messages]) == ({"寄信": "done"}, ["報價"])
