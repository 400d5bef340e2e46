import csv
import re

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
    button(page.get_by_role("dialog"), "測試並儲存").click()
    expect(row).to_contain_text("輸入 7 點")
    button(row, "移除模型").click()
    button(page.get_by_role("dialog"), "移除模型").click()
    expect(row).to_have_count(0)
    expect(visit(site, "/models", me).get_by_role("main")).to_contain_text("只有超級管理員可以這樣做。")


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
