"""A workflow's owner learns nothing of a colleague's items from that colleague's runs."""

import json

import pytest

from backend.workflows.outlets import has_outlet
from backend.workflows.plan import plan_of
from tests.backend.workflows.test_reach import BY_INPUT, appending, page, reading, source, works
from tests.support.client import Workflow
from tests.support.model import call, delegate
from tests.support.waiting import eventually

FIND = {"id": "find", "tool": "search_documents", "with": {"query": "salaries"}}
KEEP = {"id": "keep", "tool": "create_document", "with": {"title": "t", "markdown": "salaries {{ steps.find }}"}}


@pytest.fixture
def owner(team):
    return team.person("王擁有")


@pytest.fixture
def lent(owner, me):
    def lent(*steps, **more):
        workflow = Workflow(owner, source(*steps, **more))
        owner.share(workflow.id, {f"user:{me.id}": "view", "all_agents": "view"})
        return workflow

    return lent


@pytest.fixture
def outlet(owner):
    return appending(page(owner, "Log"))


def calling(workflow, its_id="-"):
    return {"id": "call", "tool": workflow.id, "with": {"id": its_id}}


def test_steps_that_write_to_the_owners_page_find_only_what_the_owner_can_open(owner, me, lent):
    log, _private, common = page(owner, "Log"), page(me, "salaries private"), page(me, "salaries common")
    me.share(common, {f"user:{owner.id}": "view"})
    copy = {"id": "copy", "tool": "append_to_document", "with": {"id": log, "markdown": "Got {{ steps.find }}"}}
    assert works(lent(FIND, copy).run(me))
    assert [each in owner.get(f"/documents/{log}")["markdown"] for each in ("private", "common")] == [False, True]
    assert not works(lent(appending(common)).run(me))  # the owner may only view it


def test_an_item_that_the_person_enters_is_reached_but_not_one_that_the_owner_wrote_in(me, lent, outlet):
    mine = page(me)
    assert works(lent(BY_INPUT, outlet).run(me, id=f"https://example.com/documents/{mine}"))
    assert works(lent(appending("{{ inputs.id }}")).run(me, id=mine))
    assert not works(lent(reading(mine), outlet).run(me))
    assert not works(lent(BY_INPUT, outlet, default=mine).run(me))


def test_a_workflow_with_no_outlet_searches_the_persons_pages_and_keeps_nothing_for_a_later_version(me, lent, outlet):
    mine = page(me, "salaries")
    made = (workflow := lent(FIND, KEEP)).run(me).result["id"]
    assert mine in me.get(f"/documents/{made}")["markdown"]
    workflow.save(source(outlet, FIND | {"needs": ["write"]}))
    assert workflow.run(me).result["pages"] == []


def test_a_chat_that_a_workflow_answers_gives_it_the_items_in_the_message_alone(team, owner, me, lent, outlet):
    mine, told = page(me, "salaries"), "{{ inputs.history | length }} {{ steps.find.pages | length }}"
    inputs = [{"name": "id"}, {"name": "history"}]
    (workflow := lent()).save(
        json.dumps({"name": "n", "inputs": inputs, "steps": [FIND, KEEP], "result": "{{ steps.find }}"})
    )
    owner.share(agent := team.agent(owner, workflow_id=workflow.id), {f"user:{me.id}": "view"})
    chat = team.conversation("Look", agent=agent, mode="chat")
    assert mine in eventually(lambda: chat.written)[0][1]
    workflow.save(json.dumps({"name": "n", "inputs": inputs, "steps": [FIND, outlet], "result": told}))
    for number, (message, found) in enumerate([("Again", "0"), (f"Use {mine}", "1")], 1):
        chat.send(message)
        assert eventually(lambda number=number: chat.written[number:])[0][1].split()[1] == found


def test_an_experts_workflow_reaches_only_what_is_open_to_that_expert(team, owner, me, lent, model):
    closed, opened, workflow = page(me), page(me), lent(BY_INPUT)
    expert, host = team.agent(owner, tools=[workflow.id]), team.agent(me)
    me.share(host, {f"user:{owner.id}": "view"})
    owner.share(expert, {f"user:{me.id}": "view", f"agent:{host}": "view"})
    me.share(opened, {f"agent:{expert}": "view"})
    team.planned(delegate("Look", expert_id=expert), agent=host)
    model.subtask("Look").reply(*(call(workflow.id, id=each) for each in (closed, opened)))
    assert ["error" in each for each in model.subtask("Look").results] == [True, False]


def test_a_called_workflow_is_no_way_round_even_if_it_is_the_persons_own(owner, me, lent):
    mine, own = page(me), Workflow(me, source(BY_INPUT))
    me.share(own.id, {f"user:{owner.id}": "view"})
    for inner in (lent(BY_INPUT), own):
        assert not works(lent(calling(inner, mine)).run(me))
        assert works(lent(calling(inner, "{{ inputs.id }}")).run(me, id=mine))


def test_the_persons_own_workflow_gives_one_that_it_calls_only_its_inputs(me, lent, outlet):
    mine = page(me)
    assert works(Workflow(me, source(calling(lent(BY_INPUT, outlet), mine))).run())
    assert not works(Workflow(me, source(calling(lent(reading(mine), outlet)))).run())


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"prompt": "p", "tools": ["search_documents", "query_table", "send_email"]}, False),
        ({"tool": "create_document", "with": {"title": "t"}}, False),
        ({"tool": "create_document", "with": {"parent_id": "{{ inputs.id }}"}}, True),
        ({"tool": "import_table", "with": {"replace_id": "x"}}, True),
        *(({"prompt": "p", "tools": [each]}, True) for each in ("create_document", "add_records", "fetch_page")),
        ({"for_each": [1], "steps": [{"id": "inner", "tool": "shop__order"}]}, True),
    ],
)
def test_which_steps_are_outlets(step, expected):
    assert has_outlet(plan_of(source({"id": "a", **step}))) is expected
