from playwright.sync_api import expect

from tests.support.browser import button, payload
from tests.support.files import word


def test_pages_are_written_nested_found_compared_and_undone(visit, site, me, screen):
    page = visit(site, "/documents", me)
    for opener, title, text in (("新增頁面", "年度計畫", "目標"), ("新增子頁面", "附錄", "明年的預算")):
        button(page, opener).click()
        page.get_by_label("標題", exact=True).fill(title)
        button(page, "建立").click()
        page.get_by_label("內容").fill(text)
        page.keyboard.press("Control+a")
        button(page, "粗體").click()
        if screen == "phone":
            page.get_by_role("radio", name="預覽").check()
        expect(page.get_by_role("region", name="預覽").locator("strong")).to_have_text(text)
        button(page, "儲存").click()
    expect(page.get_by_role("navigation", name="頁面").get_by_role("link")).to_have_text(["年度計畫", "附錄"])

    page.goto("/documents")
    page.get_by_role("main").get_by_role("searchbox").fill("預算")
    page.get_by_role("link", name="附錄 **明年的預算**").click()
    button(page, "版本").click()
    button(page, "查看修改").first.click()
    expect(page.locator('[data-sign="+"]')).to_have_text("**明年的預算**")
    button(page, "復原這次修改").click()
    expect(page.get_by_text("這一頁還沒有內容。")).to_be_visible()


def test_an_edit_outlasts_a_reload_and_is_refused_but_kept_when_the_page_has_changed(visit, site, me):
    path = f"/documents/{me.post('/documents', title='頁', markdown='原文')['id']}"
    page = visit(site, f"{path}?edit=1", me)
    page.get_by_label("內容").fill("我的修改")
    me.patch(path, version=1, markdown="別人的修改")
    page.goto(path)
    button(page, "繼續編輯").click()
    button(page, "儲存").click()
    expect(page.get_by_role("alert")).to_contain_text("第 2 版")
    expect(page.get_by_role("region", name="最新的版本")).to_contain_text("別人的修改")
    expect(page.get_by_label("內容")).to_have_value("我的修改")
    assert me.get(path)["markdown"] == "別人的修改"
    button(page, "把我的內容存成最新版").click()
    expect(page.get_by_role("article")).to_contain_text("我的修改")
    assert me.get(path)["version"] == 3


def test_a_long_page_is_drawn_whole_and_printed_without_the_site_around_it(visit, site, team, me):
    code = "```\n" + "一行\n\n" * 8000 + "```"
    document = me.post("/documents", title="長", markdown=f"{'段落。' * 9000}\n\n{code}\n\n最後一段")["id"]
    me.share(document, {f"user:{(reader := team.person()).id}": "view"})
    page = visit(site, f"/documents/{document}?edit=1", reader)
    expect(page.get_by_text("最後一段")).to_be_attached()
    assert (page.locator("pre").count(), page.get_by_role("link", name="編輯").count()) == (1, 0)
    page.emulate_media(media="print")
    assert (page.get_by_role("button").count(), page.evaluate("document.documentElement.scrollHeight") > 10_000) == (
        0,
        True,
    )


def test_data_is_added_to_an_agent_from_its_tools_tab(visit, site, team, me, screen):
    page = visit(site, f"/agents/{team.agent()}?tab=tools", me)
    button(page, "加入資料").click()
    expect(page.get_by_role("dialog")).to_contain_text("林怡君")
    page.get_by_label("檔案", exact=True).set_input_files(payload("規章.docx", word("請假", "特休")))
    button(page, "匯入").click()
    expect(page.get_by_role("checkbox", name="搜尋文件")).to_be_checked()
    page.get_by_role("link", name="規章").click()
    expect(page.get_by_role("article")).to_contain_text("特休")
