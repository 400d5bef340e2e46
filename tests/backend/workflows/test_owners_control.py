"""An owner sees and stops other people's runs, and a run ends with its access or its owner's credits."""

import asyncio
import threading

import pytest

from tests.support.client import Workflow
from tests.support.model import call, email
from tests.support.waiting import eventually

ASK = """
    name: n
    inputs: [{name: text, default: x}]
    steps: [{id: ask, prompt: "Ask {{ inputs.text }}", tools: [current_time, create_document, send_email]}]
"""
EACH = f"""
    name: n
    steps:
      - id: each
        on_error: continue
        for_each: {list(range(30))}
        steps: [{{id: ask, prompt: "Item {{{{ item }}}}", on_error: continue}}]
"""


@pytest.fixture
def owner(team):
    return team.person("王擁有")


@pytest.fixture
def lent(owner, me):
    def lent(yaml):
        workflow = Workflow(owner, yaml)
        owner.share(workflow.id, {f"user:{me.id}": "view"})
        return workflow

    return lent


def lent_agent(team, owner, me, **fields):
    owner.share(agent := team.agent(owner, **fields), {f"user:{me.id}": "view"})
    return agent


def stop_latest(workflow):
    workflow.person.post(f"/workflow-runs/{workflow.person.all(f'{workflow.path}/runs')[0]['id']}/stop")


def test_the_owner_sees_who_ran_it_at_what_cost_and_nothing_private(team, owner, me, lent, model, settle):
    workflow, stranger = lent(ASK), team.person()
    run = workflow.run(me, text="Private")
    asked = model.take("step")
    owner.share(workflow.id, {f"user:{each.id}": "view" for each in (me, stranger)})
    assert stranger.all(f"{workflow.path}/runs") == []
    assert stranger.request("POST", f"{run.path}/stop").status_code == 404
    asked.say("Private", credits=3)
    assert (run.result, me.all("/usage")) == ("Private", [])
    [listed] = owner.all(f"{workflow.path}/runs")
    assert (listed["person"], listed["status"], listed["credits"], listed["can_open"]) == ("林怡君", "done", 3, False)
    assert "Private" not in str(listed)
    assert [owner.request("GET", run.path + each).status_code for each in ("", "/steps/ask")] == [404, 404]
    me.delete(run.conversation.path)
    settle()
    assert (owner.all(f"{workflow.path}/runs"), me.all(f"{workflow.path}/runs")) == (
        [listed | {"status": "deleted"}],
        [],
    )


@pytest.mark.parametrize("how", ["stopped", "unshared", "trashed", "owner deactivated", "runner deactivated"])
@pytest.mark.parametrize(("yaml", "in_flight"), [(ASK, 1), (EACH, 8)], ids=["rounds", "items"])
def test_no_round_or_item_begins_after_the_run_was(team, owner, me, lent, model, settle, how, yaml, in_flight):
    workflow = lent(yaml)
    workflow.run(me)
    asked = [model.take("step") for _ in range(in_flight)]
    {
        "stopped": lambda: stop_latest(workflow),
        "unshared": lambda: owner.share(workflow.id, {}),
        "trashed": lambda: owner.delete(workflow.path),
        "owner deactivated": lambda: team.admin.patch(f"/users/{owner.id}", active=False),
        "runner deactivated": lambda: team.admin.patch(f"/users/{me.id}", active=False),
    }[how]()
    for each in asked:
        each.reply(call("current_time")) if yaml == ASK else each.say("Fine.")
    settle()
    assert len(model.of("step")) == in_flight


def test_a_round_that_returns_after_access_ended_does_nothing(owner, me, lent, model, settle):
    (workflow := lent(ASK)).run(me)
    asked = model.take("step")
    owner.share(workflow.id, {})
    asked.reply(call("current_time"), call("create_document", title="t", markdown="m"), credits=2)
    settle()
    [listed] = owner.all(f"{workflow.path}/runs")
    assert (me.all("/documents"), listed["status"], listed["credits"]) == ([], "failed", 2)


def test_a_run_by_hand_is_stopped_while_it_waits_on_a_card(me, lent, model, mailbox):
    run = (workflow := lent(ASK)).run(me)
    model.take("step").reply(email())
    card = run.card()
    stop_latest(workflow)
    eventually(lambda: not run.conversation.status["can_stop"])
    assert (run.read()["status"], run.read()["error"]) == ("stopped", "工作流的擁有者 王擁有 停止了這次執行。")
    assert me.request("POST", f"/approvals/{card['id']}", json={"decision": "approve"}).status_code == 409


@pytest.mark.parametrize("waits", [False, True], ids=["asking", "on a card"])
def test_a_subtask_goes_on_after_its_workflow_is_stopped(team, owner, me, model, at_work, mailbox, waits):
    workflow = Workflow(owner, ASK)
    work = at_work(agent=lent_agent(team, owner, me, tools=[workflow.id]))
    work.round.reply(call(workflow.id))
    asked = model.take("step")
    if waits:
        asked.reply(email())
        eventually(lambda: work.task.cards)
    stop_latest(workflow)
    if not waits:
        asked.reply(call("current_time"))
    assert "王擁有 停止了" in work.results()[0]["error"]
    assert ([each["status"] for each in work.task.cards], len(model.of("step"))) == (["stopped"] * waits, 1)


@pytest.mark.parametrize("waits", [False, True], ids=["asking", "on a card"])
def test_a_chat_goes_on_after_the_workflow_that_it_called_is_stopped(team, owner, me, model, mailbox, waits):
    workflow = Workflow(owner, ASK)
    chat = team.conversation(agent=lent_agent(team, owner, me, tools=[workflow.id]), mode="chat")
    model.take("chat").reply(call(workflow.id))
    asked = model.take("step")
    if waits:
        asked.reply(email())
        eventually(lambda: chat.cards)
    stop_latest(workflow)
    if not waits:
        asked.reply(email())
    (told := model.take("chat")).say("It was stopped.")
    assert "王擁有 停止了" in told.results[0]["error"]
    eventually(lambda: ("text", "It was stopped.") in chat.written)
    assert ([each["status"] for each in chat.cards], mailbox.messages) == (["stopped"] * waits, [])
    assert [each["status"] for each in owner.all(f"{workflow.path}/runs")] == ["stopped"]


@pytest.mark.parametrize("how", ["stopped", "unshared"])
def test_the_remaining_recipients_get_nothing_after_the_run_was(owner, me, lent, model, mailbox, settle, how):
    async def hold(*details):
        accepted = await accept(*details)
        await asyncio.to_thread(released.wait, 60)
        return accepted

    released, accept, mailbox.handle_DATA = threading.Event(), mailbox.handle_DATA, hold
    run = (workflow := lent(ASK)).run(me)
    model.take("step").reply(email(to=["a@example.com", "b@example.com"], separately=True))
    run.conversation.answer(run.card(), "approve")
    eventually(lambda: mailbox.messages)
    me.post(f"{run.path}/stop") if how == "stopped" else owner.share(workflow.id, {})
    released.set()
    settle()
    assert mailbox.recipients == [["a@example.com"]]
    assert [each["status"] for each in run.conversation.cards[0]["results"]] == ["done", "failed"]


def test_a_card_approved_after_access_ended_sends_nothing_and_says_so(team, owner, me, model, mailbox):
    workflow = Workflow(owner, ASK)
    chat = team.conversation(agent=lent_agent(team, owner, me, tools=[workflow.id]), mode="chat")
    model.take("chat").reply(call(workflow.id))
    model.take("step").reply(email())
    [card] = eventually(lambda: chat.cards)
    owner.delete(workflow.path)
    chat.answer(card, "approve")
    model.take("chat").say("It is gone.")
    eventually(lambda: chat.cards[0]["outcome"] == "failed")
    assert (mailbox.messages, me.all("/inbox") != []) == ([], True)


def test_an_answering_run_is_stopped_or_loses_its_agent_and_the_chat_says_so(team, owner, me, model):
    workflow = Workflow(owner, ASK)
    chat = team.conversation(agent=(agent := lent_agent(team, owner, me, workflow_id=workflow.id)), mode="chat")
    asked = model.take("step")
    stop_latest(workflow)
    asked.reply(call("current_time"))
    assert "王擁有 停止了" in eventually(lambda: chat.written)[0][1]
    chat.send("Again")
    asked = model.take("step", "Again")
    owner.share(agent, {})
    asked.reply(call("current_time"))
    assert "已經不開放給你" in eventually(lambda: chat.written[1:])[0][1]


def test_stopping_a_called_run_leaves_its_caller_and_its_neighbours_card(me, lent, model, mailbox):
    first, second = lent(ASK), lent(ASK)
    run = Workflow(me, f"""
        name: n
        steps:
          - {{id: a, tool: {first.id}, with: {{text: A}}, on_error: continue}}
          - {{id: b, tool: {second.id}, with: {{text: B}}, on_error: continue}}
        result: done
    """).run()  # fmt: skip
    for each in "AB":
        model.take("step", f"Ask {each}").reply(email(subject=each))
    card = run.card()
    stop_latest(second)
    assert (card["arguments"]["subject"], run.card()) == ("A", card)
    stop_latest(first)
    assert (run.result, mailbox.messages) == ("done", [])


def test_stopping_a_run_stops_those_that_it_called(owner, me, lent, model, settle):
    inner = Workflow(owner, ASK)
    (outer := lent(f"name: n\nsteps: [{{id: a, tool: {inner.id}}}]")).run(me)
    asked = model.take("step")
    stop_latest(outer)
    asked.reply(call("current_time"))
    settle()
    assert ([each["status"] for each in owner.all(f"{inner.path}/runs")], len(model.of("step"))) == (["stopped"], 1)


@pytest.mark.parametrize(
    ("yaml", "credits", "most"),
    [(ASK.replace("tools:", "on_error: continue, tools:"), 4, 3), (EACH, 2, 14)],
    ids=["rounds", "items"],
)
def test_a_run_ends_at_the_brake_whatever_on_error_says(team, owner, me, lent, model, yaml, credits, most):
    team.admin.patch(f"/users/{owner.id}", weekly_credits=1)
    model.always(
        "step",
        lambda each: each.reply(*([call("current_time")] if each.tools else []), text="Fine.", credits=credits),
    )
    workflow = lent(yaml)
    assert "王擁有 點數已經用完" in workflow.run(me).ended()["error"]
    assert 11 / credits < (rounds := len(model.of("step"))) <= most
    assert "王擁有 點數已經用完" in workflow.run(me).ended()["error"]
    assert len(model.of("step")) == rounds


def test_a_persons_runs_have_few_rounds_under_way_on_one_owners_credits(team, owner, me, lent, model):
    team.admin.patch(f"/users/{owner.id}", weekly_credits=1)
    workflow = lent(EACH)
    runs = [workflow.run(me) for _ in range(5)]
    eventually(lambda: all(each.read()["steps"][1:] and each.read()["steps"][1]["runs"] == 8 for each in runs))
    model.always("step", lambda each: each.say("Fine.", credits=12))
    assert {each.ended()["status"] for each in runs} == {"failed"}
    assert len(model.of("step")) <= 24  # of 40. A request may begin just before the last one is charged
