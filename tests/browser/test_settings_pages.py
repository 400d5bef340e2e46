import csv
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.client import PASSWORD, Person, unique
from tests.support.model import TITLE
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.waiting import eventually


def fill(page, values):
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(value)


def revealed(page):
    value = page.get_by_role("dialog").locator("code").inner_text()
    button(page, "關閉").click()
    return value


def test_an_invited_person_joins_gets_a_new_password_and_is_deactivated(visit, site, screen):
    admin, email = visit(site, "/people", site.admin), f"{unique('new')}@example.com"
    button(admin, "邀請成員").click()
    button(admin, "建立連結").click()
    page = visit(site, revealed(admin))
    fill(page, {"你的名字": "新同事", "電子郵件": email, "密碼": PASSWORD})
    button(page, "建立帳號").click()
    expect(page.get_by_text("把工作交給 AI")).to_be_visible()

    admin.get_by_role("main").get_by_role("searchbox").fill(email)
    row = admin.get_by_role("listitem").filter(has_text=email)
    button(row, "重設密碼的連結").click()
    page = visit(site, revealed(admin))
    fill(page, {"新的密碼": "another long password"})
    button(page, "儲存").click()
    expect(page.get_by_text("把工作交給 AI")).to_be_visible()

    button(row, "編輯成員").click()
    fill(admin, {"每週點數額度": "12.5"})
    admin.get_by_label("啟用帳號").uncheck()
    button(admin, "儲存").click()
    expect(row).to_contain_text(re.compile("已停用.*每週 12.5 點"))
    expect(button(page, "登入")).to_be_visible()


def test_a_person_makes_and_revokes_a_token_and_changes_their_password(visit, site, me, screen):
    page = visit(site, "/account", me)
    button(page, "建立權杖").click()
    fill(page.get_by_role("dialog"), {"名稱": "報表程式"})
    button(page, "建立").click()
    me.headers = {"Authorization": f"Bearer {revealed(page)}"}
    assert me.get("/me")["email"] == me.email
    button(page.get_by_role("listitem").filter(has_text="報表程式"), "撤銷權杖").click()
    button(page.get_by_role("dialog"), "撤銷權杖").click()
    eventually(lambda: me.request("GET", "/me").status_code == 401)

    fill(page, {"目前的密碼": "a wrong guess", "新的密碼": "another long password"})
    button(page, "更改密碼").click()
    expect(page.get_by_role("alert")).to_have_text("目前的密碼不正確。")
    fill(page, {"目前的密碼": PASSWORD})
    button(page, "更改密碼").click()
    expect(page.get_by_text("密碼已經更改。")).to_be_visible()
    assert Person(site, me.email, "another long password").id == me.id


def test_a_person_makes_a_project_invites_a_member_and_makes_it_current(visit, site, team, me, screen):
    colleague = team.person("陳志明")
    page = visit(site, "/projects", me)
    button(page, "建立專案").click()
    fill(page, {"名稱": "採購部"})
    button(page, "建立").click()
    row = page.get_by_role("region", name="採購部").get_by_role("listitem").filter(has_text="陳志明")
    button(page, "加入成員").click()
    fill(page, {"電子郵件": colleague.email})
    button(page, "送出邀請").click()
    expect(row).to_contain_text("等待同意")
    page.get_by_role("combobox", name="目前的專案").select_option(label="採購部")
    project = eventually(lambda: me.get("/me")["current_project_id"])
    button(row, "收回邀請").click()
    button(page.get_by_role("dialog"), "收回邀請").click()
    expect(row).to_have_count(0)
    assert colleague.request("PUT", f"/projects/{project}/members/{colleague.id}").status_code == 404


def test_usage_is_charted_filtered_and_exported(visit, site, team, me, screen):
    task = team.planned(credits=2.5)
    eventually(lambda: (task.status["title"], task.status["can_stop"]) == (TITLE, False))
    page = visit(site, "/usage", me)
    expect(page.get_by_role("img", name="2.51 點，2 回合")).to_be_visible()
    expect(page.get_by_text("2.51 / 500")).to_be_visible()
    expect(page.get_by_role("option", name="整個網站")).to_have_count(0)
    page.get_by_role("combobox", name="用途").select_option(label="任務")
    expect(page.get_by_role("row")).to_have_count(2)

    with page.expect_download() as download:
        page.get_by_role("link", name="匯出全部").click()
    [row] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["用途"], row["模型"], row["點數"]) == ("任務", team.default_model, "2.5")


def test_an_admin_edits_and_removes_a_model_and_others_may_not(visit, site, team, me, screen):
    spare = team.add_model()
    page = visit(site, "/models", site.admin)
    row = page.get_by_role("listitem").filter(has_text=f"openai/{spare} ")
    button(row, "編輯模型").click()
    fill(page.get_by_role("dialog"), {"每百萬個輸入 token 的點數": "7"})
    other_tab = visit(site, "/models", site.admin)
    button(other_tab.get_by_role("listitem").filter(has_text=f"openai/{spare} "), "編輯模型").click()
    fill(other_tab.get_by_role("dialog"), {"每百萬個輸出 token 的點數": "8"})
    button(other_tab.get_by_role("dialog"), "測試並儲存").click()
    expect(other_tab.get_by_role("dialog")).to_have_count(0)
    button(page.get_by_role("dialog"), "測試並儲存").click()
    expect(row).to_contain_text("輸入 7 點，輸出 8 點")
    button(row, "移除模型").click()
    button(page.get_by_role("dialog"), "移除模型").click()
    expect(row).to_have_count(0)
    expect(visit(site, "/models", me).get_by_role("main")).to_contain_text("只有超級管理員可以這樣做。")


def test_a_compatible_model_with_a_key_is_not_free_unless_the_admin_says_so(visit, tmp_path, model):
    with Served(tmp_path) as site:
        page = visit(site, "/models", site.set_up().admin)
        page.get_by_label("相容 OpenAI").check()
        fill(page, {"位址": model.api_base, "模型": "paid", "API 金鑰": "sk-paid"})
        button(page, "測試並儲存").click()
        expect(page.get_by_role("alert")).to_contain_text("請填寫每百萬個輸入與輸出 token 的點數")
        fill(page, {"API 金鑰": ""})
        button(page, "測試並儲存").click()
        page.wait_for_url("**/chat")

        page.goto("/models")
        row, dialog = page.get_by_role("listitem").filter(has_text="hosted_vllm/paid"), page.get_by_role("dialog")
        expect(row).to_contain_text("免費")
        button(row, "編輯模型").click()
        fill(dialog, {"API 金鑰": "sk-paid"})
        button(dialog, "測試並儲存").click()
        expect(dialog.get_by_role("alert")).to_contain_text("需要金鑰的模型通常要付費")
        fill(dialog, {"每百萬個輸入 token 的點數": "3", "每百萬個輸出 token 的點數": "0"})
        button(dialog, "測試並儲存").click()
        expect(row).to_contain_text("輸入 3 點，輸出 0 點")


@pytest.mark.parametrize("by_admin", [False, True])
def test_removing_an_account_lists_what_others_use_and_the_heir_is_told(visit, site, team, me, by_admin):
    first, heir, agent = team.person("陳志明"), team.person("王小美"), team.agent(name="報價專家")
    me.share(agent, {f"user:{each.id}": "view" for each in (first, heir)})
    me.post("/documents", title="日記", markdown="m")
    if by_admin:
        site.admin.patch(f"/users/{me.id}", active=False)
        page = visit(site, "/people", site.admin)
        page.get_by_role("main").get_by_role("searchbox").fill(me.email)
        button(page.get_by_role("listitem").filter(has_text=me.email), "移除帳號").click()
    else:
        button(page := visit(site, "/account", me), "移除帳號").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_have_text(["報價專家交給 陳志明"])
    dialog.get_by_role("combobox", name="由誰接手").select_option(heir.id)
    expect(dialog.get_by_role("listitem")).to_have_text(["報價專家交給 王小美"])
    fill(dialog, {"輸入這個帳號的電子郵件來確認": me.email})
    button(dialog, "移除帳號").click()
    expect(dialog).to_have_count(0)

    theirs = visit(site, "/chat", heir)
    button(theirs, "分享給你的項目").click()
    theirs.get_by_role("link", name="現在由你接手").click()
    button(theirs, "確認接手").click()
    expect(button(theirs, "確認接手")).to_have_count(0)
    assert heir.get(f"/agents/{agent}")["owner_id"] == heir.id


def test_the_checklist_sets_and_tests_mail_and_the_address_which_lets_a_password_link_be_mailed(visit, tmp_path):
    with Served(tmp_path, allow_private_hosts="127.0.0.1") as site, Mailbox() as mailbox:
        page = visit(site, "/site", site.set_up().admin)
        fill(page, {"SMTP 伺服器": "127.0.0.1", "連接埠": str(mailbox.port), "寄件者": "cowork@example.com"})
        button(page, "儲存並寄測試信給我").click()
        expect(page.get_by_text("測試信已經寄出。")).to_be_visible()
        fill(page, {"公開網址": site.url})
        button(page, "儲存並測試").click()
        expect(page.get_by_text("這個網址連得到這個網站。")).to_be_visible()

        page = visit(site, "/login")
        page.get_by_role("link", name="忘記密碼").click()
        expect(button(page, "寄出連結")).to_be_visible()
        fill(page, {"電子郵件": "admin@example.com"})
        button(page, "寄出連結").click()
        mail = eventually(lambda: mailbox.messages[1:])[0]
        page.goto(re.search(r"http\S+", mail.get_content())[0])
        fill(page, {"新的密碼": "another long password"})
        button(page, "儲存").click()
        expect(page.get_by_text("把工作交給 AI")).to_be_visible()


def test_a_person_is_asked_before_joining_a_project(visit, site, team, me, screen):
    maker = team.person("陳志明")
    project = maker.post("/projects", name="新專案")["id"]
    assert maker.request("PUT", f"/projects/{project}/members/{me.id}").status_code == 202
    assert me.request("PATCH", "/me", json={"current_project_id": project}).status_code == 404

    page = visit(site, "/projects", me)
    expect(page.get_by_role("region", name="邀請")).to_contain_text("陳志明 邀請你加入這個專案")
    button(page, "加入").click()
    expect(page.get_by_role("region", name="新專案").get_by_role("listitem")).to_have_count(2)
    expect(page.get_by_role("region", name="邀請")).to_have_count(0)
