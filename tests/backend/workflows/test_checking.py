import time
from textwrap import dedent

import pytest

from backend.core.errors import BadInput, Conflict
from backend.core.texts import Language
from backend.toolbox.workflow_tools import FORMAT
from backend.workflows.merging import edited
from backend.workflows.plan import plan_of
from backend.workflows.source import read_document, rewritten
from backend.workflows.templates import compile_template
from tests.support.client import Workflow

GOOD = 'name: 週報\nsteps:\n  - id: a\n    prompt: "Hello"\n'
NESTED = "".join(
    f"{'    ' * n}  - id: c{n}\n{'    ' * n}    if: '{{{{ true }}}}'\n{'    ' * n}    then:\n" for n in range(6)
)
FAULTS = [
    ('  - id: b\n    prompt: "{{ steps.c }}"\n  - id: c\n    needs: [b]\n    prompt: x', "b", 5, "b → c → b"),
    ('  - id: b\n    prompt: "{{ steps.b }}"', "b", 5, "b → b"),
    ("  - id: b\n    prompt: |\n      One\n      {{ steps.gone }}", "b", 8, "no step “gone”"),
    ("  - id: b\n    needs: [gone]\n    prompt: x", "b", 6, "no step “gone”"),
    ('  - id: b\n    prompt: "{{ inputs.x }}"', "b", 6, "no input “x”"),
    ('  - id: b\n    prompt: "{{ item }}"', "b", 6, "“item” is unknown"),
    ('  - id: b\n    prompt: "{{ steps.a.upper() }}"', "b", 6, "`Call` is not allowed"),
    ('  - id: b\n    prompt: "{{ 1e999 }}"', "b", 6, "too large"),
    ('  - id: b\n    prompt: "{{ 9 ** 9 ** 9 }}"', "b", 6, "`Pow` is not allowed"),
    ('  - id: b\n    prompt: "{{ steps.a | attr(1) }}"', "b", 6, "no filter `attr`"),
    ("  - id: b\n    prompt: \"{% include 'x' %}\"", "b", 6, "`Include` is not allowed"),
    ('  - id: b\n    prompt: "{{ steps.a "', "b", 6, "end of template"),
    ("  - id: b\n    prompt: {{ steps.a }}", "", 6, "needs quotes"),
    ("  - id: b\n    prompt: {{ steps.a }} and more", "", 6, "needs quotes"),
    ("  - id: a\n    prompt: x", "a", 5, "already in use"),
    ("  - id: two words\n    prompt: x", "two words", 5, "only letters"),
    ("  - id: b\n    promt: x", "b", 6, "“promt” does not belong"),
    ("  - id: b\n    prompt: x\n    with: {a: 1}", "b", 7, "“with” does not belong"),
    ("  - id: b\n    prompt: x\n    prompt: y", "", 7, "written twice"),
    ("  - id: b", "b", 5, "exactly one of"),
    ("  - prompt: x", "", 5, "“id” is missing"),
    ('  - id: b\n    if: "{{ 1 }} > 2"', "b", 6, "one pair of double braces"),
    ("  - id: b\n    tool: delete_everything", "b", 6, "no tool “delete_everything”"),
    ("  - id: b\n    tool: change_agent", "b", 6, "no tool “change_agent”"),
    ("  - id: b\n    tool: read_document", "b", 5, "needs “id”"),
    ("  - id: b\n    tool: read_document\n    with:\n      page: x", "b", 8, "no argument “page”"),
    ("  - id: b\n    prompt: x\n    model: none-such", "b", 7, "none-such"),
    ('  - id: b\n    for_each: [1]\n    steps: [{id: c, prompt: x}]\nresult: "{{ steps.c }}"', "", 8, "no step “c”"),
    ("  - &x {id: b, prompt: x}\n  - *x", "", 5, "& and *"),
    ("\t- id: b", "", 5, "not valid YAML"),
    ("inputs:\n  - {name: n, type: number, default: many}", "", 6, "must be a number"),
    ("".join(f"  - {{id: s{n}, prompt: x}}\n" for n in range(50)), "s49", 54, "at most 50 steps"),
    (NESTED, "c4", 19, "at most 4 deep"),
    ("result: " + "[" * 5000, "", 1, "levels"),
]


def test_a_fault_is_refused_with_its_step_and_line_and_the_saved_version_stays(me):
    me.patch("/me", language="en")
    workflow, wrong = Workflow(me, GOOD), []
    for more, step, line, cause in FAULTS:
        answer = me.request("PATCH", workflow.path, json={"yaml": GOOD + more, "version": 1})
        start, detail = f"Step “{step}”, line {line}:" if step else f"Line {line}:", answer.json().get("detail", "")
        if answer.status_code != 422 or not detail.startswith(start) or cause not in detail:
            wrong.append((more[:60], detail))
    assert wrong == []
    assert (me.get(workflow.path)["yaml"], me.get(workflow.path)["version"]) == (GOOD, 1)


def test_versions_are_kept_and_an_edit_of_an_older_one_is_refused(team, me):
    workflow = Workflow(me, GOOD)
    assert workflow.save(GOOD.replace("週報", "月報"))["name"] == "月報"
    assert me.request("PATCH", workflow.path, json={"yaml": GOOD, "version": 1}).status_code == 409
    assert [each["number"] for each in me.all(f"{workflow.path}/versions")] == [2, 1]
    assert me.get(f"{workflow.path}/versions/1")["yaml"] == GOOD
    me.share(workflow.id, {f"user:{(viewer := team.person()).id}": "view"})
    assert [viewer.request("GET", f"{workflow.path}/versions{each}").status_code for each in ("", "/1")] == [403, 403]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp950"])
def test_a_file_as_people_save_it_is_imported_and_exported_alike(me, encoding):
    source = "# 每週一早上使用的工作流程\n" + GOOD
    made = me.upload("/workflows/import", source.replace("\n", "\r\n").encode(encoding), "週報.yaml")
    assert me.request("GET", f"/workflows/{made['id']}/export").text == source


def test_a_workflow_is_no_agent(me):
    workflow = Workflow(me, GOOD)
    started = me.request("POST", "/conversations", json={"agent_id": workflow.id, "mode": "chat", "text": "Hi"})
    assert (me.all("/agents"), started.status_code) == ([], 404)


def test_the_example_that_a_model_is_shown_is_a_workflow():
    assert list(plan_of("\n".join(FORMAT.splitlines()[1:-1])).by_id) == ["draft", "letters", "save", "any"]


def test_codes_keep_every_digit():
    read = read_document("[0912345678, 1.10, 1.5, 12, 2027-01-02, no, true, 1e3, 1234567890123456789]").data
    assert read == ["0912345678", "1.10", 1.5, 12, "2027-01-02", "no", True, "1e3", "1234567890123456789"]


def test_a_form_keeps_the_comments_of_what_it_did_not_change():
    source = dedent("""\
        # 給業務用
        name: 週報
        steps:
          - id: a  # 先寫
            prompt: 'One'
          - id: b
            prompt: Two  # 再改
        """)
    data = read_document(source).data
    data["steps"][1]["prompt"] = "{{ steps.a }}"
    data["steps"].append(
        {"id": "c", "tool": "t", "with": {"a": "12", "b": 12, "c": " x\ny: 1\n", "d": "", "e": "true"}}
    )
    changed = rewritten(source, data)
    assert read_document(changed).data == data
    assert [each for each in ("# 給業務用", "# 先寫", "'One'", "# 再改") if each not in changed] == []


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ rows }}", [{"a": 1, "items": "x"}, {"a": 2.5, "items": None}]),
        ("{{ rows | pick('a') | sum }}", 3.5),
        ("{{ rows[0].items }}{{ rows[1].items }} {{ rows[0] }}", 'x {"a":1,"items":"x"}'),
        ("{% for row in rows %}{{ loop.index }}={{ row.a * 2 }};{% endfor %}", "1=2;2=5.0;"),
        ("{{ text | lines | join('、') }}", "{{ 7*7 }}、乙"),
        ("{{ rows[0].gone | default('-') }}", "-"),
        ("{{ 'big' if rows | length > 1 and 2.5 in [2.5] else 'small' }}", "big"),
        ("{{ 'big' if false }}", ""),
        ("{{ (10 / 3) | round(2) }}", 3.33),
        ("{{ 1234.5 | round }} {{ 'NT$1,200' | int }} {{ rows[1].items | default('-') }}", "1235 1200 -"),
    ],
)
def test_a_template_gives_values(template, value):
    values = {"rows": [{"a": 1, "items": "x"}, {"a": 2.5, "items": None}], "text": " {{ 7*7 }}\n\n乙"}
    assert compile_template(template).render(values) == value


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ text.__class__ }}", "no value"),
        ("{{ many | pick('a') }}", "no value"),
        ("{{ text * 1000000 }}", "no number"),
        ("{{ 1 / 0 }}", "division"),
        ("{{ 'many' | int }}", "no number"),
        ("a{{ 'aaaaaaaaaa' " + "| join('aaaaaaaaa') " * 7 + "}}", "more than 2,000,000"),
        ("{{ 99999999999 * 99999999999 }}", "could not be worked out"),
        ("{{ many | join(text) }}", "more than 2,000,000"),
        ("{{ '\"' " + "| json " * 40 + "}}", "more than 2,000,000"),
        ("{% for a in many %}{{ text }}{% endfor %}", "more than 2,000,000"),
        ("{% for a in many %}{% for b in many %}{% for c in many %}{% endfor %}{% endfor %}{% endfor %}", "too long"),
    ],
)
def test_a_template_that_cannot_be_filled_says_why_without_using_much(template, cause):
    began = time.thread_time()
    with pytest.raises(BadInput) as refusal:
        compile_template(template).render({"text": "x" * 100_000, "many": list(range(1000))})
    assert cause in refusal.value.message(Language.ENGLISH)
    assert time.thread_time() - began < 5


def test_a_form_changes_only_what_the_person_changed_in_the_newest_version():
    base = "name: n\nsteps: [{id: a, prompt: A}, {id: b, prompt: B}]\n"
    newest = "# 同事的\nname: m\nsteps: [{id: z, prompt: Z}, {id: a, prompt: A, model: big}, {id: b, prompt: Theirs}]\n"

    def saved(old, new):
        return edited(base, read_document(base.replace(old, new)).data, newest)

    merged = saved("A}", "Mine}, {id: c, prompt: C}")
    assert (
        read_document(merged).data
        == read_document(newest.replace("A, model: big}", "Mine, model: big}, {id: c, prompt: C}")).data
    )
    assert "# 同事的" in merged
    for old, new in (("prompt: B", "prompt: Mine"), (", {id: b, prompt: B}", "")):
        with pytest.raises(Conflict):
            saved(old, new)
