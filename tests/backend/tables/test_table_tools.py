import asyncio
import errno
import threading

import pytest

from backend.tables import files, storage
from backend.toolbox.catalogue import GROUPS
from tests.support.files import delimited, with_password, workbook
from tests.support.model import call, delegate

TOOLS = [tool.name for tool in GROUPS["tables"]]


@pytest.fixture
def agent(team, me):
    me.patch("/me", current_project_id=me.post("/projects", name="業務部")["id"])
    return team.agent(tools=TOOLS)


def test_a_large_attachment_is_outlined_imported_totalled_and_cleaned_without_being_read(team, me, model, agent):
    rows = [["客戶", "金額"], *([f"客戶 {number % 500}", number] for number in range(20_000))]
    given, withheld = me.attach(delimited(rows), "訂單.csv"), me.attach(b"a\n1\n", "other.csv")
    task = team.planned(delegate("整理", inputs=[given]), agent=agent, attachment_ids=[given, withheld])
    first = model.subtask("整理")
    assert ("20000 rows" in first.text, "SAMPLE" in first.text, len(first.text) < 6000) == (True, True, True)
    first.reply(call("import_table", attachment_id=given), call("import_table", attachment_id=withheld))
    second = model.subtask("整理")
    table, refused = second.results
    assert (table["records"], table["columns"], "error" in refused) == (
        20_000,
        {"客戶": "text", "金額": "number"},
        True,
    )
    second.reply(
        call("query_table", id=table["id"], totals=[{"function": "sum", "column": "金額"}]),
        call("query_table", id=table["path"], limit=2),
        call("derive_table", id=table["id"], title="客戶名單", unique_by=["客戶"], columns=["客戶"]),
        call("list_tables"),
    )
    total, page, derived, listed = model.subtask("整理").results
    assert (total["rows"], page["rows"], "20000" in page["next"]) == (
        [[199_990_000]],
        [[1, "客戶 0", 0], [2, "客戶 1", 1]],
        True,
    )
    assert [(each["title"], each["records"]) for each in listed["tables"]] == [("客戶名單", 500), ("訂單", 20_000)]
    assert [(each["kind"], each["item_id"]) for each in task.sidebar["outputs"]] == [
        ("table", table["id"]),
        ("table", derived["id"]),
    ]
    assert me.get(f"/tables/{derived['id']}")["project_id"] == me.get("/me")["current_project_id"]


def test_records_are_changed_in_batches_under_the_agents_name_and_listed_as_outputs(
    team, me, model, agent, orders, values_of
):
    me.share(orders, {f"agent:{agent}": "edit"})
    taipei = [{"column": "城市", "op": "=", "value": "台北"}]
    task = team.planned(delegate("改"), agent=agent)
    model.subtask("改").reply(
        call("change_records", id=orders, changes=[{"where": taipei, "set": [{"column": "城市", "value": "臺北市"}]}]),
        call(
            "add_records", id=orders, columns=["客戶", "金額", "已付"], rows=[["新客戶", 5, True], ["另一位", None, ""]]
        ),
        call("delete_records", id=orders, numbers=[4]),
        call("change_columns", id=orders, add=[{"name": "等級", "type": "text"}]),
        call("change_column_type", id=orders, column="金額", type="text"),
        call("describe_table", id=orders),
    )
    answered = model.subtask("改")
    assert (answered.errors, answered.results[-1]["records"]) == ([None] * 6, 5)
    assert (values_of(orders, "城市"), values_of(orders, "已付")[-2:]) == (
        ["臺北市", "台中", "臺北市", None, None],
        [True, None],
    )
    outputs = task.sidebar["outputs"]
    assert [each["kind"] for each in outputs] == ["record"] * 4 + ["table"]
    assert me.get(f"/records/{outputs[0]['item_id']}")["values"]["城市"] == "臺北市"
    assert [each["agent"] for each in me.all(f"/tables/{orders}/changes")] == ["小幫手"] * 5 + [None]


def test_a_call_that_is_wrong_in_any_part_changes_nothing(team, me, model, agent, orders):
    closed, viewed = (me.upload("/tables/import", b"a\n1\n")["id"] for _ in "12")
    me.share(orders, {f"agent:{agent}": "edit"})
    me.share(viewed, {f"agent:{agent}": "view"})
    setting = [{"column": "金額", "value": "1"}]
    team.planned(delegate("改"), agent=agent)
    model.subtask("改").reply(
        call("delete_records", id=orders),
        call("delete_records", id=orders, numbers=[1, 99]),
        call(
            "change_records", id=orders, changes=[{"numbers": [1], "set": setting}, {"numbers": [99], "set": setting}]
        ),
        call("add_records", id=orders, columns=["客戶", "金額"], rows=[["甲", "1"], ["乙"]]),
        call("change_columns", id=orders, add=[{"name": "金額", "type": "text"}]),
        call("delete_records", id=viewed, numbers=[1]),
        call("query_table", id=closed),
        call("derive_table", id=closed, title="副本"),
    )
    assert all(model.subtask("改").errors)
    assert [len(me.all(f"/tables/{each}/changes")) for each in (orders, viewed)] == [1, 1]


def test_the_model_is_told_why_an_import_failed_or_has_no_project(team, me, model, agent):
    locked, plain = me.attach(with_password(workbook(Sheet=[["a"]])), "薪資.xlsx"), me.attach(b"a\n1\n", "a.csv")
    team.conversation(agent=agent, mode="chat", attachment_ids=[locked, plain])
    model.take("chat", "encrypted").reply(call("import_table", attachment_id=locked))
    answered = model.take("chat")
    me.patch("/me", current_project_id=None)
    answered.reply(call("import_table", attachment_id=plain))
    assert ("密碼" in answered.errors[0], model.take("chat").errors) == (True, ["現在沒有指定專案，開不了資料表。"])
    assert me.all("/tables") == []


def test_an_import_replaces_the_records_of_a_table_that_the_agent_may_edit(team, me, model, agent, orders, values_of):
    me.share(orders, {f"agent:{agent}": "edit"})
    team.conversation(agent=agent, mode="chat", attachment_ids=[file := me.attach("客戶\n晴川\n".encode(), "新.csv")])
    model.take("chat").reply(call("import_table", attachment_id=file, replace_id=orders))
    assert (model.take("chat").results[0]["id"], values_of(orders, "客戶")) == (orders, ["晴川"])


def test_an_import_that_is_cut_short_by_a_restart_makes_one_table(site, team, me, model, agent, monkeypatch):
    async def hang_once(*arguments):
        sheet_id = await load(*arguments)
        if not loaded.is_set():
            loaded.set()
            await asyncio.Event().wait()
        return sheet_id

    load, loaded = files.load_sheet, threading.Event()
    monkeypatch.setattr(files, "load_sheet", hang_once)
    team.conversation(agent=agent, mode="chat", attachment_ids=[file := me.attach(b"a\n1\n", "a.csv")])
    model.take("chat").reply(call("import_table", attachment_id=file))
    assert loaded.wait(60)
    site.stop_worker()
    site.start_worker()
    assert [model.take("chat").results[0]["id"]] == [each["id"] for each in me.all("/tables")]


def test_a_full_temporary_folder_fails_the_tool_and_not_the_work(team, me, model, agent, orders, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "write_batch", no_room)
    me.share(orders, {f"agent:{agent}": "view"})
    team.planned(delegate("複製"), agent=agent)
    model.subtask("複製").reply(call("derive_table", id=orders, title="副本"))
    assert "磁碟滿了" in model.subtask("複製").errors[0]
