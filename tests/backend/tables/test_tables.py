import json

import pytest
import sqlalchemy as sa
from sqlmodel import select

from backend.core import jobs
from backend.tables import storage
from backend.tables.tables import DataTable, Sheet
from tests.support.files import book_of, delimited, rows_in, saved, workbook
from tests.support.waiting import eventually


def where(column, op, value=""):
    return {"where": [{"column": column, "op": op, "value": value}]}


def refusal(person, method, path, **options):
    answer = person.request(method, path, **options)
    return answer.status_code, answer.json()["code"]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        (where("城市", "=", "台北"), [1, 3]),
        (where("城市", "!=", "台北"), [2, 4]),
        (where("城市", "empty"), [4]),
        (where("客戶", "contains", "%"), [4]),
        (where("客戶", "=", "'; DROP TABLE item --"), []),
        (where("金額", ">=", "1,200"), [2]),
        (where("日期", "=", "2026-04"), [2, 3]),
        (where("日期", "<=", "2026/4/1"), [1, 2]),
        (where("日期", ">", "2026-04-01 00:00"), [2, 3]),
        ({"unique_by": ["城市"], "sort": [{"column": "日期", "descending": True}]}, [3, 2, 4]),
        (where("已付", "=", False), [2]),
        ({"where": [*where("金額", "<", 0.15)["where"], *where("城市", "empty")["where"]], "match": "any"}, [1, 4]),
        ({"sort": [{"column": "金額", "descending": True}]}, [2, 3, 1, 4]),
        ({"unique_by": ["客戶"]}, [1, 2, 4]),
    ],
)
def test_records_are_filtered_and_sorted(me, orders, query, numbers):
    assert me.post(f"/tables/{orders}/query", **query)["numbers"] == numbers
    first = me.post(f"/tables/{orders}/query", **query, limit=1)
    assert (first["numbers"], first["count"]) == (numbers[:1], len(numbers))


def test_groups_are_totalled_without_float_noise(me, orders):
    def rows(**query):
        return me.post(f"/tables/{orders}/query", **query)["rows"]

    totals = [{"function": "sum", "column": "金額"}, {"function": "count"}]
    assert rows(group_by=[{"column": "城市"}], totals=totals, sort=[{"column": "sum(金額)"}]) == [
        ["台北", 0.3, 2],
        ["台中", 1200, 1],
        [None, None, 1],
    ]
    assert rows(group_by=[{"column": "日期", "by": "quarter"}]) == [["2026-Q1", 1], ["2026-Q2", 2], [None, 1]]
    assert rows(group_by=[{"column": "日期", "by": "month"}], limit=1) == [["2026-03", 1]]
    assert rows(totals=[{"function": "count_distinct", "column": "客戶"}, {"function": "max", "column": "日期"}]) == [
        [3, "2026-04-30"]
    ]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        (where("沒有", "=", "1"), "no_such_column"),
        (where("金額", ">", "很多"), "value_no_number"),
        (where("日期", ">", "2026-02-30"), "value_no_date"),
        ({"totals": [{"function": "sum", "column": "客戶"}]}, "column_is_text"),
        (where("客戶", ">", "1000"), "column_is_text"),
        (where("金額", "contains", "1"), "filter_unfit"),
    ],
)
def test_a_query_that_does_not_fit_is_refused(me, orders, query, code):
    assert refusal(me, "POST", f"/tables/{orders}/query", json=query) == (422, code)


def test_every_change_can_be_undone_and_so_can_an_undo(me, orders):
    path = f"/tables/{orders}"

    def whole():
        return me.get(path)["columns"], me.get(path)["count"], me.all(f"{path}/records")

    first, second, *_ = (each["id"] for each in me.all(f"{path}/records"))
    states = [whole()]
    for change in (
        lambda: me.patch(f"/records/{first}", values={"金額": "NT$1,500", "已付": False, "城市": None}),
        lambda: me.post(f"{path}/records", records=[{"客戶": "新客戶", "日期": "115/5/1"}, {"金額": 3}]),
        lambda: me.patch(
            path, add=[{"name": "備註", "type": "text"}], remove=["已付"], rename=[{"column": "城市", "name": "縣市"}]
        ),
        lambda: me.delete(f"/records/{second}"),
        lambda: me.upload(f"{path}/import", b"other\nx\n"),
    ):
        change()
        states.append(whole())
    assert states[1][2][0]["values"] == {
        "客戶": "青嵐茶行",
        "城市": None,
        "金額": 1500,
        "日期": "2026-03-05",
        "已付": False,
    }
    changes = me.all(f"{path}/changes")
    assert [each["kind"] for each in changes] == ["replaced", "deleted", "columns", "added", "changed", "created"]
    assert changes[4]["summary"] == ["#1 城市: 台北 → ∅", "#1 金額: 0.1 → 1500", "#1 已付: TRUE → FALSE"]
    for change, before in zip(changes[:-1], states[-2::-1], strict=True):
        me.post(f"{path}/changes/{change['id']}/undo")
        assert whole() == before
    assert refusal(me, "POST", f"{path}/changes/{changes[4]['id']}/undo") == (409, "nothing_to_undo")
    me.post(f"{path}/changes/{me.all(f'{path}/changes')[0]['id']}/undo")
    assert whole() == states[1]


def test_neither_an_undo_nor_a_stale_edit_overwrites_a_later_change(me, orders, values_of):
    record = me.post(f"/tables/{orders}/records", records=[{"客戶": "甲"}])["items"][0]["id"]
    me.patch(f"/records/{record}", values={"金額": 1})
    me.patch(f"/records/{record}", values={"金額": 2})
    for change in me.all(f"/tables/{orders}/changes")[1:3]:
        assert refusal(me, "POST", f"/tables/{orders}/changes/{change['id']}/undo") == (409, "changed_since")
    assert refusal(me, "PATCH", f"/records/{record}", json={"values": {"金額": 3}, "was": {"金額": "1"}}) == (
        409,
        "cell_changed",
    )
    assert values_of(orders, "金額")[-1] == 2


def test_records_without_a_key_are_no_duplicates_and_two_periods_are_two_groups(me, orders):
    me.post(f"/tables/{orders}/records", records=[{"客戶": 1234567890123456789}])
    assert me.post(f"/tables/{orders}/query", unique_by=["城市"], columns=["客戶"])["rows"][2:] == [
        ["100% 純"],
        ["1234567890123456789"],
    ]
    periods = [{"column": "日期", "by": each} for each in ("year", "month")]
    assert me.post(f"/tables/{orders}/query", group_by=periods)["rows"][0] == ["2026", "2026-03", 1]


@pytest.mark.parametrize("change", ["import", "column"])
def test_an_undo_that_would_hide_later_work_is_refused(me, orders, change):
    if change == "import":
        me.upload(f"/tables/{orders}/import", "新\n甲\n".encode())
    else:
        me.patch(f"/tables/{orders}", add=[{"name": "新", "type": "text"}])
    me.post(f"/tables/{orders}/records", records=[{"新": "乙"}])
    first = me.all(f"/tables/{orders}/changes")[1]["id"]
    assert refusal(me, "POST", f"/tables/{orders}/changes/{first}/undo") == (409, "changed_since")


def test_a_column_becomes_numbers_once_its_odd_cell_is_mended_and_records_keep_their_ids(me, values_of):
    table = me.upload("/tables/import", '額,名\n900,甲\n待確認,乙\n"1,200",丙\n'.encode())["id"]
    refused = me.request("POST", f"/tables/{table}/types", json={"types": {"額": "number"}})
    assert (refused.status_code, "第 2 號" in refused.text, "待確認" in refused.text) == (422, True, True)
    _, odd, last = (each["id"] for each in me.all(f"/tables/{table}/records"))
    me.delete(f"/records/{odd}")
    me.post(f"/tables/{table}/types", types={"額": "number"})
    assert (values_of(table, "額"), me.get(f"/records/{last}")["values"]) == ([900, 1200], {"額": 1200, "名": "丙"})
    me.post(f"/tables/{table}/changes/{me.all(f'/tables/{table}/changes')[0]['id']}/undo")
    assert values_of(table, "額") == ["900", "1,200"]


def test_a_batch_with_one_bad_value_adds_nothing(me, orders):
    records = [{"金額": 1}, {"金額": "一百"}]
    assert refusal(me, "POST", f"/tables/{orders}/records", json={"records": records}) == (422, "value_no_number")
    assert me.get(f"/tables/{orders}")["count"] == len(me.all(f"/tables/{orders}/records")) == 4


def test_records_follow_their_tables_permissions_also_after_a_replacing_import(team, me, orders):
    colleague, record = team.person(), me.all(f"/tables/{orders}/records")[0]["id"]
    assert refusal(colleague, "GET", f"/records/{record}") == (404, "item_closed")
    me.share(orders, {f"user:{colleague.id}": "view"})
    assert refusal(colleague, "PATCH", f"/records/{record}", json={"values": {"金額": 1}}) == (403, "view_only")
    assert refusal(colleague, "POST", f"/tables/{orders}/import", files={"file": ("a.csv", b"a\n1")}) == (
        403,
        "view_only",
    )
    me.upload(f"/tables/{orders}/import", b"a\n1\n")
    assert [each["values"] for each in colleague.all(f"/tables/{orders}/records")] == [{"a": 1}]
    assert refusal(colleague, "GET", f"/records/{record}") == (404, "record_gone")
    me.delete(f"/tables/{orders}")
    assert (refusal(colleague, "GET", f"/tables/{orders}"), colleague.all("/tables")) == ((404, "item_trashed"), [])


def test_each_sheet_becomes_a_table_and_replacing_asks_which(me, orders):
    book = workbook(七月=[["a"], [1]], 八月=[["b"], [2], [3]])
    made = me.upload("/tables/import", book, "營收.xlsx")
    assert [(each["title"], each["count"]) for each in (made, *made["other_tables"])] == [
        ("營收 · 七月", 1),
        ("營收 · 八月", 2),
    ]
    assert "八月" in made["notes"][0]
    assert refusal(me, "POST", f"/tables/{orders}/import", files={"file": ("a.xlsx", book)}) == (422, "which_sheet")
    assert me.upload(f"/tables/{orders}/import", book, sheet="八月")["count"] == 2


def test_many_batches_come_back_whole_in_both_formats(me):
    rows = [["編號", "名稱"], *([number, f"={number}"] for number in range(12_001))]
    table = me.upload("/tables/import", delimited(rows), 'a/b"c.csv')["id"]
    exports = [me.request("GET", f"/tables/{table}/export", params={"format": each}) for each in ("xlsx", "csv")]
    assert rows_in(exports[0].content) == rows
    assert exports[1].content.decode("utf-8-sig").splitlines()[-1] == "12000,'=12000"


def test_an_import_that_fails_half_way_leaves_no_table_and_its_rows_are_dropped(site, me, monkeypatch, caplog, settle):
    async def unused(db):
        return (await db.exec(select(Sheet.id).where(~sa.exists().where(DataTable.sheet_id == Sheet.id)))).all()

    async def sql_tables(db):
        return await (await db.connection()).run_sync(lambda plain: sa.inspect(plain).get_table_names())

    async def fail_later(db, name, keys, records):
        if records[0][0] > 1:
            raise OSError(28, "No space left on device")
        await copy(db, name, keys, records)

    copy, before = storage._copy, set(site.call(unused))
    monkeypatch.setattr(storage, "_copy", fail_later)
    file = {"file": ("a.csv", b"a\n" + b"1\n" * 12_000)}
    assert (refusal(me, "POST", "/tables/import", files=file), me.all("/tables")) == ((503, "disk_full"), [])
    [hidden] = set(site.call(unused)) - before
    assert site.call(lambda db: db.get(jobs.Job, {"subject_id": hidden, "kind": jobs.JobKind.DROP_SHEET}))
    site.call(jobs.schedule, jobs.JobKind.DROP_SHEET, hidden)
    eventually(lambda: hidden not in site.call(unused))
    assert hidden not in site.call(sql_tables)


@pytest.mark.parametrize(("far", "code"), [("XFD1048576", "cells_far_apart"), ("GR490000", "file_too_heavy")])
def test_a_file_that_would_eat_all_memory_ends_only_its_own_process(me, far, code):
    book = book_of(Sheet=[["a"], [1]])
    book.active[far] = 1
    assert refusal(me, "POST", "/tables/import", files={"file": ("a.xlsx", saved(book))}) == (422, code)
    assert me.upload("/tables/import", b"a\n1\n")["count"] == 1


def test_an_export_holds_what_its_query_selects_in_its_order(me, orders):
    query = where("客戶", "=", "青嵐茶行") | {"sort": [{"column": "金額", "descending": True}]}
    export = me.request("GET", f"/tables/{orders}/export", params={"query": json.dumps(query)})
    assert [(row[0], row[2]) for row in rows_in(export.content)[1:]] == [("青嵐茶行", 0.2), ("青嵐茶行", 0.1)]


@pytest.mark.parametrize("query", ["", "[]", '{"filter": []}', '{"where": [1]}', json.dumps(where("沒有", "=", "x"))])
def test_an_export_with_a_bad_query_is_refused_and_not_given_whole(me, orders, query):
    assert refusal(me, "GET", f"/tables/{orders}/export", params={"query": query})[0] == 422
