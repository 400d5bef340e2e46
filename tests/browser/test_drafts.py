"""Typed text outlasts other tabs, reloads, closed tabs, restarts and colleagues' saves."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import box, button, payload, sign_in
from tests.support.client import Conversation
from tests.support.model import TITLE, call
from tests.support.waiting import eventually
from tests.support.working import Working


def skill_text(steps):
    return f"---\nname: leave\ndescription: 請假\n---\n{steps}"


def new_skill(me):
    return f"/skills/{me.post('/skills', markdown=skill_text('原文'))['id']}"


def new_tab(page, path):
    other = page.context.new_page()
    other.goto(path)
    return other


def duplicate(page):
    """A window that a page opens gets a copy of its sessionStorage, as a duplicated tab does."""
    with page.context.expect_page() as opened:
        page.evaluate("void open(location.href)")
    return opened.value


def hold(page, address):
    """Returns the list of the requests that are kept waiting."""
    held = []
    page.route(address, lambda route: held.append(route))  # noqa: PLW0108 - Playwright cannot take a built-in
    return held


def close(page, watcher):
    """Returns once the browser has let go of the tab's lock."""
    held = "navigator.locks.query().then(({held}) => held.length)"
    before = watcher.evaluate(held)
    page.close()
    eventually(lambda: watcher.evaluate(held) < before)


@pytest.mark.parametrize("ending", ["儲存", "取消"])
def test_saving_or_cancelling_in_one_tab_leaves_the_others_page_draft(visit, site, me, ending):
    path = f"/documents/{me.post('/documents', title='頁', markdown='原文')['id']}"
    first = visit(site, f"{path}?edit=1", me)
    first.get_by_label("內容").fill("第一個分頁")
    second = new_tab(first, f"{path}?edit=1")
    expect(second.get_by_label("內容")).to_have_value("原文")
    second.get_by_label("內容").fill("第二個分頁")
    second.on("dialog", lambda question: question.accept())
    button(second, ending).click()
    expect(second.get_by_role("article")).to_be_visible()
    expect(button(second, "繼續編輯")).to_have_count(0)

    first.reload()
    expect(first.get_by_label("內容")).to_have_value("第一個分頁")


def test_a_duplicated_tab_has_a_draft_of_its_own_and_a_closed_tabs_comes_back(visit, site, me):
    path = new_skill(me)
    first = visit(site, path, me)
    first.get_by_label("SKILL.md").fill(skill_text("第一個分頁"))
    copy = duplicate(first)
    expect(copy.get_by_label("SKILL.md")).to_have_value(skill_text("第一個分頁"))
    button(copy, "捨棄修改").click()
    expect(copy.get_by_label("SKILL.md")).to_have_value(skill_text("原文"))

    close(first, copy)
    later = new_tab(copy, path)
    expect(later.get_by_label("SKILL.md")).to_have_value(skill_text("第一個分頁"))
    button(later, "儲存").click()
    expect(later.get_by_text("已儲存。")).to_be_visible()
    assert me.get(path)["markdown"] == skill_text("第一個分頁")
    assert later.evaluate("Object.keys(localStorage).filter((key) => key.includes('draft'))") == []


@pytest.mark.parametrize(
    ("reloads", "choice", "stays"), [(True, "把我的內容存成最新版", "我的"), (False, "捨棄修改", "同事的")]
)
def test_an_edit_of_an_older_version_is_saved_only_knowingly(visit, site, me, reloads, choice, stays):
    path = new_skill(me)
    page = visit(site, path, me)
    page.get_by_label("SKILL.md").fill(skill_text("我的"))
    me.patch(path, version=1, markdown=skill_text("同事的"))
    if reloads:
        page.reload()
    button(page, "儲存").click()

    newer = page.get_by_role("region", name="最新的版本")
    expect(newer).to_contain_text("同事的")
    expect(page.get_by_label("SKILL.md")).to_have_value(skill_text("我的"))
    assert me.get(path)["markdown"] == skill_text("同事的")
    button(page, choice).click()
    expect(newer).to_have_count(0)
    eventually(lambda: page.evaluate("true") and me.get(path)["markdown"] == skill_text(stays))
    page.reload()
    expect(page.get_by_label("SKILL.md")).to_have_value(skill_text(stays))
    expect(button(page, "捨棄修改")).to_have_count(0)


def test_the_next_person_on_a_browser_is_shown_no_draft_of_a_page_that_both_can_edit(visit, site, team, me):
    path = new_skill(me)
    me.share(path.rpartition("/")[2], {f"user:{(colleague := team.person('陳志明')).id}": "edit"})
    page = visit(site, path, me)
    page.get_by_label("SKILL.md").fill(skill_text("私人的"))
    sign_in(page.context, colleague)
    page.reload()
    expect(button(page, "使用者選單")).to_contain_text("陳志明")
    expect(page.get_by_label("SKILL.md")).to_have_value(skill_text("原文"))


def test_signing_out_erases_the_drafts_of_every_tab(visit, site, me):
    page = visit(site, new_skill(me), me)
    other = new_tab(page, page.url)
    for each in (page, other):
        each.get_by_label("SKILL.md").fill(skill_text("私人的"))
    button(page, "使用者選單").click()
    button(page, "登出").click()
    for each in (page, other):
        expect(button(each, "登入")).to_be_visible()
    assert "私人的" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_without_https_a_new_tab_takes_no_draft_away_from_an_open_one(visit, site, me):
    path = new_skill(me)
    page = visit(site, "/skills", me)
    page.context.add_init_script("delete Navigator.prototype.locks")  # which plain HTTP does not have
    first = new_tab(page, path)
    first.get_by_label("SKILL.md").fill(skill_text("第一個分頁"))
    page.goto(path)
    button(page, "捨棄修改").click()
    eventually(lambda: "第一個分頁" in page.evaluate("JSON.stringify(localStorage)"))
    expect(page.get_by_label("SKILL.md")).to_have_value(skill_text("原文"))
    first.close()
    expect(new_tab(page, path).get_by_label("SKILL.md")).to_have_value(skill_text("第一個分頁"))


def test_drafts_that_an_earlier_release_left_are_still_there(visit, site, team, me):
    team.agent()
    skill, document = new_skill(me), me.post("/documents", title="頁", markdown="原文")["id"]
    old = {
        "person": me.id,
        "draft.new": {"text": "舊的訊息", "files": [], "mode": "task", "person": me.id},
        f"draft.page.{document}": {"title": "頁", "markdown": "舊的頁面", "version": 1},
        f"draft.form.{skill.rpartition('/')[2]}": {"markdown": skill_text("舊的技能")},
    }
    stored = [{"name": f"cowork.{key}", "value": json.dumps(value)} for key, value in old.items()]
    page = visit(site, "/chat", me, storage_state={"origins": [{"origin": site.url, "localStorage": stored}]})
    expect(box(page)).to_have_value("舊的訊息")
    expect(page.get_by_role("radio", name="任務")).to_be_checked()
    page.goto(f"/documents/{document}?edit=1")
    expect(page.get_by_label("內容")).to_have_value("舊的頁面")
    page.goto(skill)
    expect(page.get_by_label("SKILL.md")).to_have_value(skill_text("舊的技能"))
    expect(page.get_by_role("region", name="最新的版本")).to_contain_text("原文")  # its version is not known


def test_typing_goes_on_unbroken_while_a_new_conversation_opens(visit, site, team, me, screen):
    team.agent()
    page = visit(site, "/chat", me)
    page.get_by_role("radio", name="任務").check()
    box(page).fill("整理名單")
    expect(button(page, "送出")).to_be_enabled()
    held = hold(page, "**/assets/*.js")  # the conversation's page is slow to come
    box(page).press("Enter")
    page.keyboard.type("P")
    eventually(lambda: page.evaluate("true") and held)
    expect(page.get_by_text("正在送出")).to_have_count(0)
    page.keyboard.type("D")
    page.unroute_all()
    page.wait_for_url(re.compile("/chat/.+"))
    expect(page.get_by_role("log")).to_be_attached()
    page.keyboard.type("F")
    team.conversations.append(Conversation(me, page.url.rpartition("/")[2]))

    expect(box(page)).to_have_value("PDF")
    page.goto("/chat")
    expect(page.get_by_role("combobox", name="模型")).to_be_visible()
    expect(box(page)).to_have_value("")


def test_a_new_conversation_waits_to_open_until_a_chinese_word_is_chosen(visit, site, team, me):
    team.agent()
    page = visit(site, "/chat", me)
    page.get_by_role("radio", name="任務").check()
    box(page).fill("整理名單")
    expect(button(page, "送出")).to_be_enabled()
    keyboard = page.context.new_cdp_session(page)
    site.stop()  # so that the word is begun before the message is answered
    try:
        box(page).press("Enter")
        keyboard.send("Input.imeSetComposition", {"text": "ㄋㄧˇ", "selectionStart": 3, "selectionEnd": 3})
    finally:
        site.start()
    expect(page.get_by_role("link", name=TITLE)).to_be_visible()
    expect(page.get_by_text("正在送出")).to_have_count(0)
    keyboard.send("Input.insertText", {"text": "你"})

    expect(page.get_by_role("log")).to_be_attached()
    team.conversations.append(Conversation(me, page.url.rpartition("/")[2]))
    expect(box(page)).to_have_value("你")


def test_a_file_that_uploads_while_the_person_is_away_is_sent_and_one_cut_off_is_named(watch, team):
    task = team.conversation()
    page = watch(task)
    held = hold(page, "**/api/v1/attachments")
    box(page).fill("請看附件")
    page.locator("input[type=file]").set_input_files(payload("中斷.txt", b"cut off"))
    expect(page.get_by_role("progressbar", name="中斷.txt")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("「中斷.txt」沒有附上")

    page.locator("input[type=file]").set_input_files(payload("名單.txt", b"names"))
    page.get_by_role("link", name="首頁").click()
    expect(page.get_by_role("region", name="工作中")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("progressbar", name="名單.txt")).to_be_visible()
    expect(button(page, "送出")).to_be_disabled()
    held[-1].continue_()
    button(page, "送出").click()
    expect(page.get_by_role("log").get_by_role("link", name="名單.txt")).to_be_visible()


def test_a_half_typed_rejection_reason_outlasts_a_reload(watch, team):
    work = Working(team, team.agent(tools=["send_email"]))
    work.ask(call("send_email", to=["a@example.com"], subject="報價", body="您好"))
    page = watch(work.task)
    page.locator(".approval summary").click()
    reason = page.locator(".approval input[name=note]")
    reason.fill("金額不對")
    page.reload()
    expect(reason).to_be_visible()
    expect(reason).to_have_value("金額不對")


def test_a_schedules_draft_has_its_time_too(visit, site, team, me):
    me.post("/schedules", agent_id=team.agent(), text="加總", cron="0 9 * * 1")
    page = visit(site, "/schedules", me)
    time = page.locator("input[type=time]")
    button(page, "修改排程").click()
    time.fill("17:30")
    page.reload()
    button(page, "修改排程").click()
    expect(time).to_have_value("17:30")
    button(page, "捨棄修改").click()
    expect(time).to_have_value("09:00")

    time.fill("18:45")
    button(page, "取消").click()
    button(page, "修改排程").click()
    button(page, "儲存").click()
    expect(page.get_by_text("每週 星期一 18:45")).to_be_visible()


def test_a_restart_leaves_open_dialogs_and_cells_as_they_were(visit, site, team, me):
    table = me.post("/tables", title="客戶", columns=[{"name": "名稱", "type": "text"}])["id"]
    me.post(f"/tables/{table}/records", records=[{"名稱": "青嵐"}])
    adding = visit(site, f"/tables/{table}", me)
    button(adding, "新增資料").click()
    adding.get_by_role("dialog").get_by_label("名稱").fill("打到一半")
    cell = visit(site, f"/tables/{table}", me)
    button(cell, "青嵐").click()
    cell.get_by_role("textbox", name="名稱").fill("青嵐茶行")

    me.patch(f"/tables/{table}", title="重新連線了")
    site.stop()
    site.start()
    for page in (adding, cell):
        expect(page.locator("h1")).to_have_text("重新連線了")
    cell.get_by_role("textbox", name="名稱").press("Enter")
    expect(button(cell, "青嵐茶行")).to_be_visible()
    button(adding, "儲存").click()
    expect(button(adding, "打到一半")).to_be_visible()
