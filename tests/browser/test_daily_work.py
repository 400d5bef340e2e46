import re
import zipfile
from io import BytesIO

from playwright.sync_api import expect

from tests.support.browser import box, button, downloaded, sidebar
from tests.support.client import PASSWORD
from tests.support.model import TITLE, call, delegate, email, goal, write
from tests.support.served import Served
from tests.support.servers import oidc_provider
from tests.support.waiting import eventually

LONG = "Donaudampfschifffahrt" * 12


def titled(task, title):
    eventually(lambda: task.status["title"] == TITLE)
    task.person.patch(task.path, title=title)
    return task


def test_home_is_live_and_its_cards_and_questions_are_answered_in_place(visit, site, team, me, model, mailbox, screen):
    page = visit(site, "/", me)
    page.evaluate("navigator.setAppBadge = async (count) => { window.badge = count; }; 0")
    needs_me, working, unread = (
        page.get_by_role("region", name=name) for name in ("需要你", "工作中", "做完了，還沒看")
    )
    mailing = titled(team.planned(goal("g"), delegate("寄", goal="g"), agent=team.agent(tools=["send_email"])), LONG)
    expect(working).to_contain_text(LONG)
    model.subtask("寄").reply(email(subject=LONG))
    titled(team.planned(write("need_user", f"**哪一天**？\n\n|{' a |' * 30}\n|{' - |' * 30}\n\n{LONG}")), "訂場地")
    expect(page).to_have_title("(2) 首頁 · Cowork")
    assert page.evaluate("window.badge") == 2
    assert page.evaluate(
        "[...document.querySelectorAll('.page')].every((each) => each.scrollWidth <= each.clientWidth)"
    )

    needs_me.get_by_role("textbox", name="回覆").fill("下週三")
    button(needs_me, "送出").click()
    model.run("下週三").end(write("answer", "訂好了"))
    button(needs_me, "同意").click()
    expect(needs_me.get_by_role("article")).to_have_text([re.compile("已同意.*已寄出")])
    expect(page).to_have_title("首頁 · Cowork")
    assert (model.subtask("寄").errors, mailing.cards[0]["status"]) == ([None], "approved")
    unread.get_by_role("link", name="訂場地").click()
    expect(page.get_by_role("log", include_hidden=True)).to_contain_text("訂好了")
    page.go_back()
    expect(needs_me).to_contain_text("現在沒有事情在等你")
    expect(working).to_be_visible()
    expect(unread).to_have_count(0)


def test_the_list_searches_pins_and_deletes(visit, site, team, me, screen):
    first, _ = titled(team.conversation("請整理年度預算"), "甲"), titled(team.conversation(), "乙")
    page = visit(site, "/", me)
    if screen == "phone":
        page.locator(".drawer-button").click()
    listed = page.locator(".nav-list")
    listed.get_by_role("searchbox").fill("預算")
    expect(listed.get_by_role("link")).to_have_text(["甲請整理年度預算"])
    listed.get_by_role("searchbox").fill("")
    expect(listed.get_by_role("link")).to_have_count(2)
    for title in "甲乙":
        listed.get_by_role("link", name=title).hover()
        button(listed, f"「{title}」的選項").click()
        if title == "甲":
            page.get_by_label("釘選").check()
            button(page, "儲存").click()
            expect(listed.get_by_role("link")).to_have_text([re.compile("甲"), re.compile("乙")])
    button(page, "刪除對話").click()
    button(page.get_by_role("dialog", name="刪除對話"), "刪除對話").click()
    expect(listed.get_by_role("link")).to_have_count(1)
    assert [each["id"] for each in me.all("/conversations")] == [first.id]


def test_the_work_record_is_live_and_only_its_persons(visit, site, team, me, model, screen):
    task = titled(team.planned(delegate(LONG), credits=2), "報告")
    page = visit(site, f"/chat/{task.id}", me)
    page.get_by_role("link", name="工作紀錄").click()
    record = page.get_by_role("region", name="工作紀錄")
    record.get_by_role("button", name=LONG).click()
    expect(sidebar(page)).to_have_count(0)
    model.subtask(LONG).reply(call("record_output", title="筆記", text="重要的內容"), credits=3)
    record.get_by_text("記下產出").click()
    expect(record.get_by_text("重要的內容")).to_be_visible()
    expect(record).to_contain_text("已經用了 5.01 點，上限 50 點")
    model.subtask(LONG).say("交回的話")
    expect(record).to_contain_text("交回的話")

    button(page, "下載").click()
    name, content = downloaded(page, "所有產出（zip）")
    assert (name, zipfile.ZipFile(BytesIO(content)).namelist()) == ("報告.zip", ["筆記.md"])
    assert downloaded(page, "這段對話（Markdown）")[1].decode().startswith("# 報告")
    expect(visit(site, f"/chat/{task.id}?tab=record", site.admin).get_by_text("只有開始這段對話的人")).to_be_visible()


def test_a_task_is_started_approved_and_found_with_the_keyboard_alone(visit, site, team, me, model, mailbox):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(60):
            if target.evaluate("(each) => each === document.activeElement"):
                return page.keyboard
            page.keyboard.press("Tab")
        raise AssertionError(f"The keyboard does not reach {target}")

    team.agent(tools=["send_email"])
    page = visit(site, "/", me)
    tab_to(button(page, "跳到主要內容")).press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="開始一段對話")).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("radio", name="對話")).press("ArrowRight")
    tab_to(box(page)).type("寄報價")
    page.keyboard.press("Enter")
    tab_to(button(page, "現在開始")).press("Enter")
    model.run("寄報價").end(delegate("寄"))
    model.subtask("寄").reply(email())
    tab_to(button(page, "同意")).press("Enter")
    assert model.subtask("寄").errors == [None]
    tab_to(button(page, "下載")).press("Enter")
    page.keyboard.press("Escape")
    expect(button(page, "下載")).to_be_focused()
    page.keyboard.press("Control+k")
    page.keyboard.type("寄報價")
    tab_to(page.get_by_role("link", name=f"{TITLE} 寄報價"))


def test_an_ended_sign_in_says_so_and_the_draft_is_there_afterwards(visit, site, team, me):
    task = team.conversation()
    page = visit(site, f"/chat/{task.id}", me)
    expect(page.get_by_role("log")).to_be_attached()
    box(page).fill("還沒送出的字")
    other = visit(site, "/account", me)
    button(other, "登出這個裝置").click()
    button(other.get_by_role("dialog"), "登出這個裝置").click()
    expect(page.get_by_text("請重新登入")).to_be_visible()
    page.get_by_label("電子郵件").fill(me.email)
    page.get_by_label("密碼").fill(PASSWORD)
    button(page, "登入").click()
    expect(box(page)).to_have_value("還沒送出的字")


def test_single_sign_on_export_removal_and_the_audit_log(visit, tmp_path):
    with (
        oidc_provider() as issuer,
        Served(tmp_path, oidc_issuer=issuer, oidc_client_id="c", oidc_client_secret="s") as site,
    ):
        site.set_up().admin.post("/users", email="mei@example.com", name="小美", password=PASSWORD)
        page = visit(site, "/login", also=(issuer, "https://"))
        page.route(
            re.compile(r"^https://"), lambda route: route.abort()
        )  # the provider's own page asks for a style sheet
        for verified in (False, True):
            site.http.put(f"{issuer}/users/mei", json={"email": "mei@example.com", "email_verified": verified})
            button(page, "用 SSO 登入").click()
            page.get_by_placeholder("sub").fill("mei")
            button(page, "Authorize").click()
            expect(
                button(page, "使用者選單") if verified else page.get_by_text("沒有確認過你的電子郵件")
            ).to_be_visible()
        page.goto("/account")
        assert "account.json" in zipfile.ZipFile(BytesIO(downloaded(page, "匯出我的資料")[1])).namelist()
        button(page, "移除帳號").click()
        page.get_by_label("輸入這個帳號的電子郵件").fill("mei@example.com")
        button(page.get_by_role("dialog"), "移除帳號").click()
        expect(button(page, "登入")).to_be_visible()
        log = visit(site, "/audit", site.admin)
        log.get_by_role("main").get_by_role("searchbox").fill("移除")
        expect(log.get_by_role("main").get_by_role("listitem")).to_have_text([re.compile("移除帳號 · mei@example.com")])
