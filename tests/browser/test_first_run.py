import pytest
from playwright.sync_api import expect

from tests.support.browser import box, button, open_sidebar
from tests.support.client import PASSWORD
from tests.support.http_server import free_port
from tests.support.model import TITLE, call, delegate, goal, write
from tests.support.served import Served


def connect(page, address, name="local-model"):
    page.get_by_label("相容 OpenAI").check()
    page.get_by_label("位址", exact=True).fill(address)
    page.get_by_label("模型", exact=True).fill(name)
    page.get_by_label("API 金鑰").fill("sk-typed-by-hand")
    for price in page.get_by_label("token 的點數").all():
        price.fill("0")
    button(page, "測試並儲存").click()


def make_account(page, email):
    for label, value in {"你的名字": "林怡君", "電子郵件": email, "密碼": PASSWORD}.items():
        page.get_by_label(label).fill(value)
    button(page, "建立帳號").click()


def test_a_newcomer_goes_from_the_printed_link_to_a_done_goal(visit, screen, model, tmp_path):
    with Served(tmp_path, task_quiet_seconds=1) as site:
        page = visit(site, site.setup_link)
        make_account(page, "first@example.com")
        connect(page, model.api_base)
        page.get_by_role("radio", name="任務").check()
        expect(page.get_by_role("combobox", name="模型")).to_have_value("local-model")
        box(page).fill("寫第三季的報告")
        button(page, "送出").click()

        sidebar = open_sidebar(page)
        model.run("寫第三季的報告").end(goal("report", "第三季報告"), delegate("撰寫", goal="report"))
        expect(sidebar.get_by_role("region", name="進度")).to_contain_text("撰寫AI 助理進行中")
        model.subtask("撰寫").reply(call("record_output", title="報告", text="營收成長"))
        model.subtask("撰寫").say("寫好了")
        model.run("寫好了").end(write("goal_done", "報告在側欄裡。"))
        expect(sidebar.get_by_role("region", name="目標")).to_contain_text("第三季報告已完成")
        button(page, "關閉側欄").filter(visible=True).click()
        expect(page.get_by_role("article").last).to_contain_text("目標完成報告在側欄裡。")
        expect(page.get_by_role("heading", level=1)).to_have_text(TITLE)

        [cookie] = page.context.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"], page.evaluate("document.cookie")) == (True, "Lax", "")
        assert model.rounds[0].headers["authorization"] == "Bearer sk-typed-by-hand"
        again = visit(site, site.setup_link)
        make_account(again, "second@example.com")
        expect(again.get_by_role("alert")).to_contain_text("已經設定好了")


FAULTS = {
    "不接受這把 API 金鑰": lambda each: each.fail(401),
    "找不到模型": lambda each: each.fail(404),
    "不會呼叫工具": lambda each: each.say("Ready!"),
    "連不上模型": None,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_model_that_fails_its_test_is_not_saved_and_the_form_keeps_what_was_typed(visit, site, model, cause):
    model.automatic["probe"] = FAULTS[cause]
    page = visit(site, "/models", site.admin)
    connect(page, model.api_base if FAULTS[cause] else f"http://127.0.0.1:{free_port()}/v1", "unfit")

    expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(page.get_by_label("API 金鑰")).to_have_value("sk-typed-by-hand")
    assert "unfit" not in [each["name"] for each in site.admin.all("/models")]


def test_signing_in_leads_back_to_the_page_and_signing_out_empties_every_tab(visit, site, team, me, screen):
    task = team.conversation("只有我看得到")
    page = visit(site, f"/chat/{task.id}")
    page.get_by_label("電子郵件").fill(me.email)
    page.get_by_label("密碼").fill("not my password")
    button(page, "登入").click()
    expect(page.get_by_role("alert")).to_have_text("電子郵件或密碼不正確。")
    page.get_by_label("密碼").fill(PASSWORD)
    button(page, "登入").click()
    expect(page.get_by_role("log")).to_contain_text("只有我看得到")

    other = page.context.new_page()
    other.goto("/")
    expect(other.get_by_role("region", name="工作中")).to_be_visible()
    if screen == "phone":
        button(other, "打開清單").click()
    button(other, "使用者選單").click()
    button(other, "登出").click()
    for tab in (page, other):
        expect(button(tab, "登入")).to_be_visible()


@pytest.mark.parametrize("target", ["//elsewhere.invalid/x", "http://elsewhere.invalid", "/\\elsewhere.invalid"])
def test_signing_in_never_leads_to_another_site(visit, site, me, target):
    page = visit(site, f"/login?next={target}")
    page.get_by_label("電子郵件").fill(me.email)
    page.get_by_label("密碼").fill(PASSWORD)
    button(page, "登入").click()
    expect(button(page, "使用者選單")).to_be_visible()


def test_the_pages_follow_the_persons_language(visit, site, team):
    page = visit(site, f"/chat/{team.conversation().id}", team.me)
    expect(page.locator("html")).to_have_attribute("lang", "zh-TW")
    expect(button(page, "現在開始")).to_be_visible()
    button(page, "使用者選單").click()
    button(page, "English").click()

    expect(button(page, "Start now")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert team.me.get("/me")["language"] == "en"
