"""A form that edits something writes only what the person changed."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.files import delimited
from tests.support.model import TITLE
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.services import StandIn


@pytest.fixture
def table(me):
    content = delimited([["客戶", "金額", "備註"], ["青嵐", 1, "兩\r\n行"]])
    return f"/tables/{me.upload('/tables/import', content, '訂單.csv')['id']}"


def columns_of(me, table):
    return {each["name"]: each["type"] for each in me.get(table)["columns"]}


def save_dialog(page):
    button(page.get_by_role("dialog"), "儲存").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def add_filter(page, value):
    button(page, "篩選").click()
    page.get_by_label("值", exact=True).fill(value)
    button(page, "套用").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_pinning_keeps_a_title_that_came_while_the_dialog_was_open(watch, team, model):
    del model.automatic["title"]
    task = team.conversation("很長的第一則訊息")
    page = watch(task)
    page.get_by_role("main").get_by_role("button", name="對話選項").click()
    model.take("title").say(TITLE)
    expect(page.get_by_role("dialog").get_by_label("標題")).to_have_value(TITLE)
    page.get_by_role("dialog").get_by_role("checkbox").check()
    save_dialog(page)
    assert (task.status["title"], task.status["pinned"]) == (TITLE, True)


def test_the_columns_dialog_leaves_a_colleagues_changes(visit, site, me, table):
    page = visit(site, table, me)
    button(page, "欄位").click()
    me.patch(table, title="同事的標題", rename=[{"column": "備註", "name": "說明"}])
    me.post(f"{table}/types", types={"金額": "text"})
    page.get_by_role("textbox", name="客戶").fill("顧客")
    page.get_by_label("新欄位的名稱").fill("城市")
    save_dialog(page)
    assert me.get(table)["title"] == "同事的標題"
    assert columns_of(me, table) == {"顧客": "text", "金額": "text", "說明": "text", "城市": "text"}


def test_a_refused_save_of_the_columns_dialog_changes_nothing(visit, site, me, table):
    page, before = visit(site, table, me), me.get(table)
    button(page, "欄位").click()
    page.get_by_role("combobox", name="金額").select_option("text")
    page.get_by_role("textbox", name="金額").fill("客戶")
    button(page, "儲存").click()
    expect(page.get_by_role("alert")).to_contain_text("客戶")
    assert me.get(table) == before

    page.get_by_role("textbox", name="金額").fill("代碼")
    save_dialog(page)
    assert columns_of(me, table) == {"客戶": "text", "代碼": "text", "備註": "text"}


def test_a_cell_that_a_colleague_changed_is_overwritten_only_knowingly(visit, site, me, table):
    page, record = visit(site, table, me), f"/records/{me.all(f'{table}/records')[0]['id']}"
    button(page, "青嵐").click()
    me.patch(record, values={"客戶": "同事的", "備註": "兩\r\n行"})
    page.get_by_role("textbox", name="客戶").fill("我的")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="最新的版本")).to_contain_text("同事的")
    button(page, "把我的內容存成最新版").click()
    expect(button(page, "我的")).to_be_visible()

    page.goto(record)
    page.get_by_label("備註").fill("一行")
    page.get_by_label("金額").fill("1,200")
    page.reload()
    expect(page.get_by_label("備註")).to_have_value("一行")
    me.patch(record, values={"客戶": "又改了"})
    button(page, "儲存").click()
    expect(page.get_by_label("金額")).to_have_value("1200")
    expect(button(page, "捨棄修改")).to_have_count(0)
    assert me.get(record)["values"] == {"客戶": "又改了", "金額": 1200, "備註": "一行"}


def test_a_refused_cell_keeps_its_text_when_its_row_left_the_filter_or_its_column_was_renamed(visit, site, me, table):
    page, record = visit(site, table, me), f"/records/{me.all(f'{table}/records')[0]['id']}"
    add_filter(page, "青嵐")
    button(page, "青嵐").click()
    me.patch(record, values={"客戶": "同事的"})
    (cell := page.get_by_role("textbox", name="客戶")).fill("我的")
    cell.press("Enter")
    expect(page.get_by_role("region", name="最新的版本")).to_contain_text("同事的")

    me.patch(table, rename=[{"column": "客戶", "name": "顧客"}])
    button(page, "把我的內容存成最新版").click()
    expect(page.get_by_role("alert")).to_contain_text("沒有叫「客戶」的欄位")
    expect(cell).to_have_value("我的")


def test_a_records_page_keeps_the_text_of_a_column_that_was_renamed(visit, site, me, table):
    page = visit(site, f"/records/{me.all(f'{table}/records')[0]['id']}", me)
    page.get_by_label("客戶").fill("我的")
    me.patch(table, rename=[{"column": "客戶", "name": "顧客"}])
    button(page, "儲存").click()
    expect(page.get_by_role("alert")).to_contain_text("沒有叫「客戶」的欄位")
    expect(page.get_by_label("客戶")).to_have_value("我的")


def test_a_double_click_removes_one_filter(visit, site, me, table):
    page = visit(site, table, me)
    add_filter(page, "青嵐")
    add_filter(page, "白石")
    page.get_by_role("button", name="客戶 = 青嵐").dblclick()
    button(page, "金額").click()  # answered after both halves
    expect(page.get_by_role("columnheader", name="金額")).to_have_attribute("aria-sort", "ascending")
    expect(page.get_by_role("button", name="客戶 =")).to_have_accessible_name(re.compile("白石"))


def test_a_dialog_stays_in_front_when_its_conversation_moves_down_the_list(visit, site, team, me):
    older, newer = (team.conversation(agent=agent) for agent in [team.agent()] * 2)
    page = visit(site, "/", me)
    rows = page.get_by_role("navigation").locator(".nav-list li")
    expect(rows).to_have_count(2)
    rows.first.hover()
    rows.first.get_by_role("button").click()
    (title := page.get_by_role("dialog").get_by_label("標題")).fill("打到一半")
    older.send()
    expect(rows.first.locator("a")).to_have_attribute("href", f"/chat/{older.id}")
    expect(page.locator("dialog:modal")).to_have_count(1)
    expect(title).to_be_focused()
    save_dialog(page)
    assert newer.status["title"] == "打到一半"


def test_a_schedules_dialog_leaves_a_time_that_was_changed_elsewhere(visit, site, team, me):
    schedule = me.post("/schedules", agent_id=team.agent(), text="加總", cron="0 9 * * 1")["id"]
    page = visit(site, "/schedules", me)
    button(page, "修改排程").click()
    me.patch(f"/schedules/{schedule}", cron="30 8 * * 2")
    page.get_by_label("要它做什麼").fill("加總訂單")
    save_dialog(page)
    assert [(each["text"], each["cron"]) for each in me.all("/schedules")] == [("加總訂單", "30 8 * * 2")]


def test_a_pages_editor_leaves_a_colleagues_title_when_it_overwrites_the_text(visit, site, me):
    path = f"/documents/{me.post('/documents', title='頁', markdown='原文')['id']}"
    page = visit(site, f"{path}?edit=1", me)
    page.get_by_label("內容").fill("我的")
    me.patch(path, version=1, title="同事的標題")
    button(page, "儲存").click()
    button(page, "把我的內容存成最新版").click()
    expect(page.get_by_role("article")).to_contain_text("我的")
    assert me.get(path)["title"] == "同事的標題"


def test_the_sites_settings_leave_what_another_admin_changed(visit, tmp_path):
    with Served(tmp_path, allow_private_hosts="127.0.0.1") as site, Mailbox() as mailbox, StandIn("searxng") as searxng:
        admin = site.set_up().admin
        first, second = visit(site, "/site", admin), visit(site, "/site", admin)
        second.get_by_label("SMTP 伺服器").fill("127.0.0.1")
        second.get_by_label("寄件者").fill("second@example.com")
        first.get_by_label("SMTP 伺服器").fill("127.0.0.1")
        first.get_by_label("連接埠").fill(str(mailbox.port))
        first.get_by_label("寄件者").fill("first@example.com")
        for page in (first, second):
            button(page, "儲存並寄測試信給我").click()
            expect(page.get_by_text("測試信已經寄出。")).to_be_visible()
        expect(second.get_by_label("連接埠")).to_have_value(str(mailbox.port))

        for page in (first, second):
            page.goto("/services")
        one, other = (page.get_by_role("region", name="網路搜尋") for page in (first, second))
        other.get_by_role("spinbutton").fill("2")
        one.get_by_role("combobox").select_option("searxng")
        one.get_by_label("位址").fill(searxng.url)
        for form in (one, other):
            button(form, "測試並儲存").click()
            expect(form.page.get_by_text("查詢成功")).to_be_visible()
        expect(other.get_by_role("combobox")).to_have_value("searxng")
        expect(other.get_by_role("spinbutton")).to_have_value("2")
