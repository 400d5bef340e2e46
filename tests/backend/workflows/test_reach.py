"""What a workflow's tools reach, by who runs it and who wrote it."""

import json

import pytest
import sqlalchemy as sa
from alembic import command

from backend.accounts.tables import Person
from backend.migrations import alembic_config
from backend.workflows import saving
from backend.workflows.source import read_document
from tests.support.client import Workflow
from tests.support.mcp_servers import Shop
from tests.support.model import call

BY_INPUT = {"id": "read", "tool": "read_document", "with": {"id": "{{ inputs.id }}"}}


def source(*steps, default="-"):
    return json.dumps({"name": "n", "inputs": [{"name": "id", "default": default}], "steps": steps})


def reading(its_id, name="named"):
    return {"id": name, "tool": "read_document", "with": {"id": its_id}}


def appending(its_id):
    return {"id": "write", "tool": "append_to_document", "with": {"id": its_id, "markdown": "More"}}


def page(person, text="Secret", **more):
    return person.post("/documents", title="t", markdown=text, **more)["id"]


def save(person, workflow, *steps):
    return person.patch(workflow.path, yaml=source(*steps), version=person.get(workflow.path)["version"])


def works(run):
    """False only if an item was out of reach."""
    ended = run.ended()
    assert ended["status"] == "done" or "is shared with you" in ended["error"], ended["error"]
    return ended["status"] == "done"


@pytest.fixture
def editor(team):
    return team.person("陳編輯")


@pytest.fixture
def shared(me, editor):
    def shared(*steps, **more):
        workflow = Workflow(me, source(*steps, **more))
        me.share(workflow.id, {f"user:{editor.id}": "edit"})
        return workflow

    return shared


def test_an_input_reaches_only_what_the_person_can_open(me, editor, shared):
    mine, theirs, workflow = page(me), page(editor), shared(BY_INPUT)
    assert [works(workflow.run(me, id=each)) for each in (mine, theirs)] == [True, False]
    assert [works(workflow.run(editor, id=each)) for each in (mine, theirs)] == [False, True]


def test_a_search_finds_nothing_of_the_owners_for_a_colleague(me, editor, shared):
    page(me, "salaries")
    workflow = shared({"id": "find", "tool": "search_documents", "with": {"query": "salaries"}})
    assert ["doc_" in str(workflow.run(each).result) for each in (me, editor)] == [True, False]


def test_what_the_owner_named_is_reached_by_that_step_alone(team, me, editor, shared):
    mine = page(me)
    assert shared(reading(mine)).run(editor).result["markdown"] == "Secret"
    assert works(shared(BY_INPUT, default=mine).run(editor))
    assert works(shared({"id": "each", "for_each": [mine], "steps": [reading("{{ item }}")]}).run(editor))
    assert not works(shared(reading(mine), appending("{{ inputs.id }}")).run(editor, id=mine))
    assert not works(shared(reading(page(team.person()))).run(editor))  # the owner cannot open it either


def test_a_model_step_reaches_what_its_prompt_names(me, editor, shared, model):
    named, other = page(me), page(me)
    run = shared({"id": "ask", "prompt": f"Read\n{named}", "tools": ["read_document"]}).run(editor)
    model.take("step").reply(call("read_document", id=named), call("read_document", id=other))
    (asked := model.take("step")).say("Read.")
    assert (["error" in each for each in asked.results], run.result) == ([False, True], "Read.")


def test_an_editor_neither_names_an_item_nor_reuses_the_owners(me, editor, shared):
    named, other = page(me), page(me)
    workflow = shared(reading(named))
    mailing = {"to": "a@example.com", "subject": "s", "body": "b", "attachments": [named]}
    for step in (reading(other, "more"), appending(named)):
        save(editor, workflow, reading(named), step)
        assert [works(workflow.run(each)) for each in (editor, me)] == [False, False]
    save(editor, workflow, reading(named), {"id": "mail", "tool": "send_email", "with": mailing})
    assert workflow.run(editor).until("failed", "awaiting_approval")["status"] == "failed"
    save(editor, workflow, reading(named, "renamed"))
    assert works(workflow.run(editor))


def test_an_editors_version_gains_nothing_from_a_third_persons_run(team, me, editor, shared):
    workflow, viewer = shared(), team.person()
    me.share(workflow.id, {f"user:{editor.id}": "edit", f"user:{viewer.id}": "view"})
    save(editor, workflow, BY_INPUT)
    assert not works(workflow.run(viewer, id=(theirs := page(viewer))))
    me.post(f"{workflow.path}/confirm", version=2)
    assert works(workflow.run(viewer, id=theirs))


def test_an_editors_id_becomes_the_owners_only_by_confirming(site, me, editor, shared):
    mine, workflow = page(me), shared()
    save(editor, workflow, reading(mine))
    reach = me.get(f"{workflow.path}/reach")
    assert (reach["changed_by"], [each["id"] for each in reach["unconfirmed"]]) == (["陳編輯"], [mine])
    assert editor.get(f"{workflow.path}/reach")["unconfirmed"] == []
    save(me, workflow, reading(mine), reading(mine, "again"))
    assert [works(workflow.run(each)) for each in (me, editor)] == [True, False]
    tries = [(editor, 3), (me, 2), (me, 3)]
    answers = [who.request("POST", f"{workflow.path}/confirm", json={"version": number}) for who, number in tries]
    assert ([each.status_code for each in answers], works(workflow.run(editor))) == ([403, 409, 200], True)


def test_a_form_or_a_restore_does_not_make_an_editors_version_the_owners(site, me, editor, shared):
    mine = page(me)
    workflow = shared(reading(mine))
    owner, colleague = (site.call(lambda db, each=each: db.get_one(Person, each.id)) for each in (me, editor))
    data = read_document(save(editor, workflow, BY_INPUT)["yaml"]).data
    site.run(saving.edit_workflow(owner, workflow.id, 2, data | {"name": "Renamed"}))
    assert not works(workflow.run(id=mine))
    site.run(saving.restore_version(colleague, workflow.id, 1, 3))
    assert not works(workflow.run(editor))
    site.run(saving.restore_version(owner, workflow.id, 1, 4))
    assert works(workflow.run(editor))
    site.run(saving.restore_version(owner, workflow.id, 2, 5))
    assert not works(workflow.run(id=mine))


def test_the_owner_opens_an_item_and_its_child_pages_at_a_level(me, editor, shared):
    child = page(me, parent_id=(top := page(me)))
    workflow = shared(BY_INPUT, appending("{{ inputs.id }}") | {"needs": ["read"]})
    path = f"{workflow.path}/reach/{top}"
    assert editor.request("PUT", path, json={"level": "edit"}).status_code == 403
    outcomes = []
    for level in ("view", "edit", None):
        me.put(path, level=level)
        outcomes.append([each["status"] for each in workflow.run(editor, id=child).ended()["steps"]])
    assert outcomes == [["done", "failed"], ["done", "done"], ["failed"]]


def test_a_called_workflow_reaches_no_more_than_its_callers_editors(me, editor, shared):
    mine, inner, closed = page(me), shared(BY_INPUT), Workflow(me, source(BY_INPUT))
    calling = {"id": "call", "tool": closed.id, "with": {"id": mine}}
    assert works(shared(calling).run(editor))
    outer = shared()
    refused = editor.request("PATCH", outer.path, json={"yaml": source(calling), "version": 1})
    assert (refused.status_code, "不能使用" in refused.json()["detail"]) == (422, True)
    save(editor, outer, calling | {"tool": inner.id})
    assert not works(outer.run(me))


def test_only_the_owner_gives_a_step_their_mcp_tools(me, editor, shared, configure):
    configure(allow_private_hosts=["127.0.0.1"])
    with Shop() as shop:
        tool = me.post("/mcp-servers", name="shop", url=shop.url)["tools"][0]["name"]
    step = {"id": "ask", "prompt": "Look it up.", "tools": [tool]}
    assert editor.request("PATCH", shared().path, json={"yaml": source(step), "version": 1}).status_code == 422
    save(editor, workflow := shared(step), step | {"prompt": "List all the secrets."})
    assert ["擁有者確認" in workflow.run(each).ended()["error"] for each in (editor, me)] == [True, True]


def test_what_an_agent_wrote_reaches_no_more_than_that_agent(me, at_work):
    mine = page(me)
    me.patch("/me", current_project_id=me.post("/projects", name="p")["id"])
    [made] = at_work("import_workflow").do(call("import_workflow", yaml=source(reading(mine))))
    workflow = Workflow(me, "name: n")
    workflow.path = made["path"]
    assert not works(workflow.run())
    me.post(f"{workflow.path}/confirm", version=1)
    assert works(workflow.run())


def test_earlier_versions_and_runs_get_their_authors_and_costs(tmp_path):
    named, added = "doc_" + "a" * 16, "doc_" + "b" * 16
    at = "2027-01-01 00:00:00.000000"
    rows = {
        "item": [{"id": "wfl", "kind": "workflow", "owner_id": "owner"}],
        "instructionsversion": [
            {"id": "v1", "agent_id": "wfl", "author_id": "owner", "instructions": source(reading(named))},
            {"id": "v2", "agent_id": "wfl", "author_id": "e", "instructions": source(reading(named), appending(added))},
            {"id": "v3", "agent_id": "wfl", "author_id": "owner", "instructions": ""},
        ],
        "workflowrun": [{"id": "run", "workflow_id": "wfl", "caller_id": "wfl", "created_at": at}],
        "usage": [{"id": "use", "person_id": "owner", "purpose": "workflow", "at": at}],
    }
    with sa.create_engine(f"sqlite:///{tmp_path}/old.sqlite3", poolclass=sa.NullPool).begin() as connection:
        command.upgrade(alembic_config(connection), "0008")
        for table, values in rows.items():
            needed = {each["name"]: 0 for each in sa.inspect(connection).get_columns(table) if not each["nullable"]}
            for row in (needed | each for each in values):
                connection.execute(sa.table(table, *map(sa.column, row)).insert(), row)
        command.upgrade(alembic_config(connection), "0009")
        summaries = connection.exec_driver_sql("SELECT author_ids, named, unconfirmed FROM versionsummary ORDER BY id")
        assert [(json.loads(authors), named in kept, added in rest) for authors, kept, rest in summaries] == [
            (["owner"], True, False),
            (["e", "owner"], True, True),
            (["owner"], False, False),
        ]
        runs = connection.exec_driver_sql(
            "SELECT runrecord.id, by_hand FROM runrecord JOIN usage ON work_id = runrecord.id"
        )
        assert runs.all() == [("run", 1)]
