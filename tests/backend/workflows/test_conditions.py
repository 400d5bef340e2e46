"""Conditions take only yes or no, and numbers compare as numbers however they were typed."""

import pytest
from sqlmodel import update

from backend.agents.tables import Agent, InstructionsVersion
from backend.core.errors import BadInput
from backend.core.texts import Language
from backend.workflows.authorship import summarize
from backend.workflows.plan import plan_of
from backend.workflows.templates import filled
from backend.workflows.workflows import latest_summary
from tests.support.client import Workflow

START = """
name: n
inputs: [{name: text, default: "false"}, {name: n, type: number, default: 1}, {name: all, type: list, optional: true}]
steps:
  - {id: page, tool: read_document, with: {id: none}, on_error: continue}
"""
VALUES = {
    "typed": ["900", "1,200", "85"],
    "codes": ["120", "007", "85"],
    "text": "false",
    "failed": {"error": "Gone"},
    "nothing": None,
    "each": ["yes", {"error": "Gone"}],
    "days": ["2027/1/5", "2027/10/1", "2027/2/1"],
}


def deciding(condition, name="decide"):
    return f'  - {{id: {name}, if: "{{{{ {condition} }}}}", then: [{{id: {name}_refund, tool: current_time}}]}}\n'


def test_a_condition_whose_type_is_known_is_checked_when_saving(me):
    me.patch("/me", language="en")
    wrong = {
        deciding("inputs.text"): "“inputs.text” is a text",
        deciding("not inputs.text | trim"): "is a text",
        deciding("inputs.n and true"): "is a number",
        deciding("false or inputs.all"): "is a list",
        deciding("steps.page"): "is a set of fields",
        deciding("inputs.text | default(false)"): "is a text",
        deciding("steps.ask") + "  - {id: ask, prompt: x}": "“steps.ask” is a text",
        deciding("steps.ask.ok") + "  - {id: ask, prompt: x, fields: [{name: ok}]}": "is a text",
        '  - {id: a, prompt: "{% if inputs.text %}x{% endif %}"}': "is a text",
        '  - {id: a, prompt: "{% if false %}x{% elif inputs.n %}y{% endif %}"}': "is a number",
        'result: "{{ 1 if inputs.text else 2 }}"': "is a text",
    }
    for more, cause in wrong.items():
        answer = me.request("POST", "/workflows", json={"yaml": START + more})
        assert answer.status_code == 422, more
        assert (cause in answer.json()["detail"], "ine 6:" in answer.json()["detail"]) == (True, True), answer.text


def test_a_failed_step_takes_neither_branch(me):
    for condition in ("steps.page.ok", "steps.page != 'no'", "steps.page | length > 0", "steps.page.ok is not none"):
        ended = Workflow(me, START + deciding(condition)).run().ended()
        assert (ended["status"], [each["step"] for each in ended["steps"]]) == ("failed", ["page", "decide"])
    assert "weekday" in Workflow(me, START + deciding("steps.page.error is defined")).run().result


def test_a_workflow_saved_with_such_conditions_fails_clearly_and_is_mended_one_at_a_time(site, me):
    workflow, old = Workflow(me, START), START + deciding("inputs.text") + deciding("inputs.n", "other")

    async def as_an_earlier_release_stored_it(db):
        summary = await latest_summary(db, workflow.id)
        summary.named = summarize(summary.id, plan_of(old), None, me.id, [me.id]).named
        await db.exec(update(Agent).where(Agent.id == workflow.id).values(instructions=old))
        await db.exec(update(InstructionsVersion).where(InstructionsVersion.id == summary.id).values(instructions=old))

    site.call(as_an_earlier_release_stored_it)
    assert "條件只接受「是」或「否」，但「false」是文字" in workflow.run().ended()["error"]
    workflow.save(old.replace("inputs.text }}", "inputs.text == 'true' }}"))
    assert "「1」是數字" in workflow.run().ended()["error"]


def test_numbers_typed_into_a_list_compare_as_numbers(me):
    workflow = Workflow(me, 'name: n\ninputs: [{name: all, type: list}]\nresult: "{{ inputs.all | max }}"')
    assert workflow.run(all=["900", "1200", "85"]).result == 1200


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ typed | min }} {{ typed | max }} {{ typed | sum }} {{ typed[0] * 2 }}", "85 1200 2185 1800"),
        ("{{ typed | sort }}", ["85", "900", "1,200"]),
        ("{{ codes | sort(reverse=true) | join(' ') }} {{ codes | min }}", "120 85 007 007"),
        ("{{ ['b', 'a'] | min }} {{ '2027-01-02' < '2027-10-01' }}", "a true"),
        ("{{ typed[2] < typed[0] < typed[1] and typed[0] == 900 and 85 in typed and typed[0] > 100 }}", True),
        ("{{ codes[1] == 7 or 7 in codes or '1.10' == '1.1' }}", False),
        ("{% for each in typed if each > 100 %}{{ each }};{% endfor %}", "900;1,200;"),
        ("{{ failed.ok | default(false) or nothing == true or not (failed.error is defined) }}", False),
        ("{{ days | max }} {{ days | sort | join(' ') }}", "2027/10/1 2027/1/5 2027/2/1 2027/10/1"),
        ("{{ '2027-02-01' > days[0] and nothing is none and text is string and typed.gone is not defined }}", True),
        ("{{ 'al' in text and 'x' not in text }} {{ failed }}", 'true {"error":"Gone"}'),
    ],
)
def test_values_compare_as_a_person_means_them(template, value):
    assert filled(template, VALUES) == value


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ not text }}", "“false” is a text"),
        ("{{ true and text }}", "is a text"),
        ("{{ text != false }}", "is a text"),
        ("{{ 1 if failed }}", "step that failed (Gone)"),
        ("{{ 'no' not in failed }}", "step that failed"),
        ("{% for each in failed %}x{% endfor %}", "step that failed"),
        ("{{ failed is defined }}", "step that failed"),
        ("{{ failed is not none }}", "step that failed"),
        ("{{ failed.order is not none }}", "no value"),
        ("{{ [] | first is not none }}", "no value"),
        ("{{ 'no' not in each }}", "step that failed"),
        ("{% if nothing %}x{% endif %}", "is empty"),
        ("{% for each in typed if each %}x{% endfor %}", "is a text"),
        ("{{ ['900', '1200', 'n/a'] | max }}", "“n/a” is no number"),
        ("{{ codes | sum }}", "“007” is no number"),
        ("{{ typed.gone == 1 }}", "no value"),
        ("{{ typed.gone > 1 }}", "no value"),
        ("{{ not typed.gone }}", "no value"),
    ],
)
def test_what_has_no_right_answer_is_refused(template, cause):
    with pytest.raises(BadInput) as refusal:
        filled(template, VALUES)
    assert cause in refusal.value.message(Language.ENGLISH)
