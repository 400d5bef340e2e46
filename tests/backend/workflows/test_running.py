import pytest

from backend.core.texts import Language, text
from backend.workflows import running
from backend.workflows.allowance import Allowance
from tests.support.client import Workflow
from tests.support.model import call, email
from tests.support.waiting import eventually

DIAMOND = """
    name: 報告
    inputs: [{name: 主題}, {name: n, type: number, default: 2}]
    steps:
      - {id: both, prompt: "Join {{ steps.a }} and {{ steps.b.score + inputs.n }}"}
      - {id: a, prompt: "First {{ inputs.主題 }}"}
      - {id: b, prompt: Second, fields: [{name: score, type: number}]}
      - id: save
        tool: create_document
        with: {title: "{{ inputs.主題 }}", markdown: "{{ steps.both }}"}
    result: {page: "{{ steps.save.id }}"}
"""
LETTERS = """
    name: 寄信
    inputs: [{name: to, type: list}]
    steps:
      - id: each
        for_each: "{{ inputs.to }}"
        steps:
          - id: send
            tool: send_email
            on_error: continue
            with: {to: "{{ item }}", subject: "No. {{ number }}", body: Hello}
"""


def test_independent_steps_run_side_by_side_and_values_are_never_templates(me, model):
    run = Workflow(me, DIAMOND).run(主題="{{ 7*7 }}")
    first, second = model.take("step", "First {{ 7*7 }}"), model.take("step", "Second")
    assert {each["step"]: each["status"] for each in run.read()["steps"]} == {"a": "running", "b": "running"}
    first.say("{% raw %}", finish_reason="length")
    model.take("step", "First", "output limit").say("{{ inputs.n }}")
    second.reply(call("give_result", score="high"))
    model.take("step", "Second", "mended").say('Here: {"score": 5}')
    model.take("step", "Join {% raw %}{{ inputs.n }} and 7").say("# 報告")
    page = me.get(f"/documents/{run.result['page']}")
    assert (page["title"], page["markdown"]) == ("{{ 7*7 }}", "# 報告")
    assert [each["kind"] for each in run.read()["outputs"]] == ["document"]
    assert ([each["purpose"] for each in me.all("/usage")], me.all("/conversations")) == (["workflow"] * 5, [])


def test_after_a_restart_it_goes_on_with_its_own_version_and_repeats_nothing(site, me, model):
    workflow = Workflow(me, DIAMOND)
    run = workflow.run(主題="x")
    model.take("step", "First").say("A")
    lost = model.take("step", "Second")
    eventually(lambda: [each for each in run.read()["steps"] if each["status"] == "done"])
    site.stop_worker()
    lost.fail(0)
    workflow.save("name: Changed")
    site.start_worker()
    model.take("step", "Second").reply(call("give_result", score=1))
    model.take("step", "Join A and 3").say("Done")
    assert (run.result.keys(), len(model.of("step")), len(me.all("/documents"))) == ({"page"}, 4, 1)


def test_a_condition_takes_one_branch_and_a_for_each_keeps_its_order(me, model):
    run = Workflow(me, """
        name: n
        steps:
          - id: each
            for_each: [1, 2, 3]
            steps:
              - id: odd
                if: "{{ item % 2 == 1 }}"
                then: [{id: ask, prompt: "Item {{ item }}"}]
                else: [{id: count, tool: run_python, with: {code: "print({{ item }} * 10, end='')"}}]
    """).run()  # fmt: skip
    model.take("step", "Item 3").say("three")
    model.take("step", "Item 1").say("one")
    assert run.result == ["one", {"printed": "20"}, "three"]
    assert {each["name"]: each["value"] for each in me.all(f"{run.path}/steps/ask")} == {
        "ask#1": "one",
        "ask#3": "three",
    }


def test_each_action_gets_its_own_card_and_runs_once(me, mailbox):
    run = Workflow(me, LETTERS).run(to=[f"{each}@example.com" for each in "abc"])
    for number, decision in enumerate(["approve", "reject", "approve"], 1):
        card = eventually(lambda: (card := run.card())["arguments"]["subject"] == f"No. {number}" and card)  # noqa: B023
        run.conversation.answer(card, decision)
    assert [list(each) for each in run.result] == [["sent_to"], ["error"], ["sent_to"]]
    assert [each["Subject"] for each in mailbox.messages] == ["No. 1", "No. 3"]


def test_an_answer_reaches_only_the_step_whose_card_it_was(me, model, mailbox):
    steps = "".join(f"\n  - {{id: {each}, prompt: Step {each}, tools: [send_email]}}" for each in "ab")
    run = Workflow(me, f"name: n\nsteps:{steps}").run()
    for each in "ab":
        model.take("step", f"Step {each}").reply(email(subject=each) | {"id": "call_0"})
    run.conversation.answer(run.card(), "approve")
    model.take("step", "Step a", "sent_to").say("Sent.")
    assert (run.card()["arguments"]["subject"], [each["Subject"] for each in mailbox.messages]) == ("b", ["a"])
    run.conversation.stop()
    assert (run.ended()["status"], len(mailbox.messages)) == ("stopped", 1)


def test_a_stop_lets_the_round_in_flight_end_and_begins_no_step(me, model):
    run = Workflow(me, 'name: n\nsteps: [{id: a, prompt: One}, {id: b, prompt: "{{ steps.a }}"}]').run()
    asked = model.take("step")
    run.conversation.stop()
    asked.say("A")
    assert (run.ended()["status"], [each["step"] for each in run.read()["steps"]]) == ("stopped", ["a"])


def test_a_failure_names_its_step_and_no_further_item_begins(me, model):
    model.always("step", lambda each: each.fail(401) if each.text.endswith("Item 2") else None)
    run = Workflow(me, f"""
        name: n
        steps: [{{id: each, for_each: {list(range(1, 30))}, steps: [{{id: ask, prompt: "Item {{{{ item }}}}"}}]}}]
    """).run()  # fmt: skip
    eventually(lambda: [each for each in run.read()["steps"] if each["failed"]])
    model.always("step", lambda each: each.say("Fine."))
    assert run.ended()["error"].startswith("步驟「ask#2」失敗")
    assert len(model.of("step")) <= 8


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "請填寫「主題」"),
        ({"主題": "x", "n": "many"}, "「n」必須是數字"),
        ({"主題": "x", "other": 1}, "沒有「other」"),
    ],
)
def test_wrong_inputs_start_nothing(me, inputs, cause):
    workflow = Workflow(me, DIAMOND)
    answer = me.request("POST", f"{workflow.path}/runs", json={"inputs": inputs})
    assert (answer.status_code, cause in answer.json()["detail"], me.all(f"{workflow.path}/runs")) == (422, True, [])


def test_a_run_that_is_sent_twice_starts_once(me):
    path = f"{Workflow(me, 'name: n').path}/runs"
    answers = [me.request("POST", path, json={}, headers={"Idempotency-Key": "k"}).json()["id"] for _ in range(2)]
    assert answers == [each["id"] for each in me.all(path)] * 2


def test_a_workflow_that_calls_itself_ends(me, monkeypatch):
    workflow = Workflow(me, "name: n")
    workflow.save(f"name: n\nsteps: [{{id: again, tool: {workflow.id}}}]")
    assert "最多只能 5 層" in workflow.run().ended()["error"]
    monkeypatch.setattr(running, "Allowance", lambda: Allowance(steps=60))
    again = f"[{{id: again, tool: {workflow.id}, on_error: continue}}]"
    workflow.save(f"name: n\nsteps: [{{id: each, on_error: continue, for_each: {[1] * 1000}, steps: {again}}}]")
    assert "一次執行最多做" in workflow.run().ended()["error"]


def test_too_many_items_are_refused_before_the_first(me):
    run = Workflow(me, LETTERS).run(to=["a@example.com"] * 1001)
    assert "1,001 項" in run.ended()["error"]


def test_deleting_a_run_removes_its_steps(me, settle):
    run = Workflow(me, "name: n\nsteps: [{id: now, tool: current_time}]").run()
    assert "weekday" in run.result
    me.delete(run.conversation.path)
    settle()
    assert me.request("GET", run.path).status_code == 404


def test_a_query_gives_all_its_rows_or_fails(me):
    table = me.upload("/tables/import", "\n".join(["n", *map(str, range(1, 1002))]).encode())["id"]
    workflow = Workflow(me, f"""
        name: n
        inputs: [{{name: least, type: number}}]
        steps:
          - id: q
            tool: query_table
            with: {{id: {table}, where: [{{column: n, op: ">=", value: "{{{{ inputs.least }}}}"}}]}}
        result: "{{{{ steps.q.rows | pick('n') | sum }}}}"
    """)  # fmt: skip
    assert workflow.run(least=2).result == sum(range(2, 1002))
    assert "1,001 筆" in workflow.run(least=1).ended()["error"]


def test_an_expired_card_fails_the_run_which_no_admin_can_read(site, team, me, mailbox):
    workflow = Workflow(me, LETTERS)
    assert me.request("POST", f"{workflow.path}/runs", json={"inputs": {"to": [10**30]}}).status_code == 422
    run = workflow.run(to=["a@example.com"])
    run.card()
    assert team.admin.request("GET", f"{run.conversation.path}/messages").status_code == 404
    site.pass_time(86401)
    assert (run.ended()["status"], run.read()["error"]) == ("failed", text("refusal.card_expired", Language.CHINESE))
