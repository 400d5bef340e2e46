import pytest

from tests.backend.task_mode.scenes import end_every_run, held, lent_agent, next_run, read, summaries, with_card
from tests.support.model import call, delegate, email, goal

pytestmark = pytest.mark.usefixtures("mailbox")


def try_answer(person, card, decision="approve"):
    return person.request("POST", f"/approvals/{card['id']}", json={"decision": decision}).status_code


def test_a_card_holds_only_its_own_subtask_and_frees_its_turn(team, model, mailbox):
    task = with_card(team, *map(delegate, "BCD"))
    message = task.messages[-1]
    assert (message["text"], message["model"]) == ("子任務「寄信」要先經過你同意：寄送 Email。", team.default_model)
    assert message["approval"]["arguments"] == {"to": ["buyer@example.com"], "subject": "報價", "body": "請見報價。"}
    assert list(task.subtasks.values()) == ["awaiting_approval", "running", "running", "running"]
    assert (held(model), mailbox.messages) == (["subtask"] * 3, [])


@pytest.mark.parametrize(("decision", "status", "sent"), [("approve", "approved", 1), ("reject", "rejected", 0)])
def test_an_answer_resumes_the_subtask_and_wakes_a_run_that_reads_it(team, me, model, mailbox, decision, status, sent):
    task = with_card(team)
    assert task.answer(task.cards[0], decision)["status"] == status
    assert read(model.run(), "Messages")[-1]["approval"]["status"] == status
    assert (model.subtask("寄信").errors.count(None), len(mailbox.messages)) == (sent, sent)
    assert (try_answer(me, task.cards[0]), task.cards[0]["status"]) == (409, status)


def test_each_gated_call_of_a_round_gets_its_own_card_and_every_call_runs_once(team, model, settle, mailbox):
    task = team.planned(delegate("A"), agent=team.agent(tools=["send_email"]))
    end_every_run(model)
    before, after = (call("record_output", title=title, text="text") for title in ("before", "after"))
    model.subtask("A").reply(before, email(subject="1"), email(to=["no address"]), email(subject="2"), after)
    for number, decision in enumerate(["reject", "approve"]):
        settle()
        assert (len(task.cards), len(task.sidebar["outputs"])) == (number + 1, 1)
        task.answer(task.cards[number], decision)
    assert [bool(error) for error in model.subtask("A").errors] == [False, True, True, False, False]
    assert ([each["Subject"] for each in mailbox.messages], len(task.sidebar["outputs"])) == (["2"], 2)


def test_an_answered_subtask_waits_for_a_turn_ahead_of_those_delegated_before_it(team, model, settle, mailbox):
    task = with_card(team, *map(delegate, "BCDE"))
    end_every_run(model)
    task.answer(task.cards[0], "approve")
    settle()
    assert (task.subtasks["寄信"], mailbox.messages) == ("queued", [])
    model.subtask("B").say("b")
    settle()
    assert (task.subtasks["寄信"], task.subtasks["E"], len(mailbox.messages)) == ("running", "queued", 1)


def test_a_card_warns_of_a_later_message_and_a_dropped_goal_and_can_still_be_answered(team, model, settle, mailbox):
    task = team.planned(goal("g"), delegate("A", goal="g"), agent=team.agent(tools=["send_email"]))
    model.subtask("A").reply(email())
    settle()
    assert (task.cards[0]["written_since"], task.cards[0]["goal_dropped"]) == (False, False)
    next_run(task, model).end(goal("g", status="dropped"))
    settle()
    assert (task.cards[0]["written_since"], task.cards[0]["goal_dropped"]) == (True, True)
    task.answer(task.cards[0], "approve")
    assert (model.subtask("A").errors, len(mailbox.messages)) == ([None], 1)


def test_a_card_expires_after_a_day_and_the_agent_is_told(team, me, model, site, settle, mailbox):
    task = with_card(team)
    site.pass_time(86_400 - 60)
    settle()
    assert task.cards[0]["status"] == "pending"
    site.pass_time(60)
    assert try_answer(me, task.cards[0]) == 409
    assert summaries(model.run()) == {"寄信": "等了 24 小時沒有人回答，這一步沒有執行。"}
    assert (task.cards[0]["status"], task.subtasks, mailbox.messages) == ("expired", {"寄信": "failed"}, [])


def test_only_its_person_answers_a_card_and_only_while_they_may_use_the_agent(team, me):
    agent, lend = lent_agent(team, tools=["send_email"])
    card = with_card(team, agent=agent).cards[0]
    lend(False)
    assert [try_answer(person, card) for person in (me, team.admin, team.person())] == [403, 403, 404]
    lend(True)
    assert try_answer(me, card) == 200


@pytest.mark.parametrize("still_offered", [True, False])
def test_a_subtask_resumes_with_the_model_it_had_while_that_is_offered(team, me, model, still_offered):
    first, chosen, default = team.default_model, team.add_model(), team.add_model()
    agent = team.agent(tools=["send_email"], allowed_models=[first, chosen])
    task = with_card(team, agent=agent)
    me.patch(task.path, model=chosen)
    me.patch(f"/agents/{agent}", default_model=default, allowed_models=[chosen, default] + [first] * still_offered)
    task.answer(task.cards[0], "reject")
    assert model.subtask("寄信").model == (first if still_offered else default)


def test_a_subtask_resumes_with_the_thinking_that_the_conversation_has_now(team, me, model):
    thinker = team.add_model(litellm_model="openai/o3")
    task = with_card(team, agent=team.agent(default_model=thinker, tools=["send_email"]), thinking="deep")
    me.patch(task.path, thinking="fast")
    task.answer(task.cards[0], "reject")
    model.subtask("寄信")
    assert [each.body["reasoning_effort"] for each in model.of("subtask")] == ["high", "low"]
