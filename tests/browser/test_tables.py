from playwright.sync_api import expect

from tests.support.browser import button, downloaded, payload
from tests.support.files import delimited

ROWS = [["客戶", "金額"], *([f"客戶 {number}", number] for number in range(1, 61))]


def first_row(page):
    return page.get_by_role("row").nth(1).get_by_role("cell")


def test_a_file_is_imported_paged_sorted_filtered_edited_and_undone(visit, site, me, screen):
    page = visit(site, "/tables", me)
    button(page, "匯入").click()
    dialog = page.get_by_role("dialog")
    for content in (b"a,b\n1,2,3\n", delimited([["名單"], *ROWS], encoding="cp950")):
        page.get_by_label("檔案", exact=True).set_input_files(payload("名單.csv", content))
        button(dialog, "匯入").click()
        expect(page.get_by_text("第 2 列有 3 格" if len(content) < 20 else "第 1 列在標題列上面")).to_be_visible()
    button(page, "下一頁").click()
    expect(page.get_by_text("第 51–60 筆，共 60 筆")).to_be_visible()
    button(page, "金額").click()
    button(page, "金額").click()
    expect(first_row(page)).to_have_text(["客戶 60", "60"])

    button(page, "篩選").click()
    dialog.get_by_label("欄位").select_option("金額")
    dialog.get_by_label("條件").select_option("<")
    dialog.get_by_label("值", exact=True).fill("10")
    button(page, "套用").click()
    button(page, "9").click()
    page.keyboard.type("很多")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("要填數字")
    page.get_by_role("textbox", name="金額").fill("9.5")
    page.keyboard.press("Enter")
    expect(button(page, "9.5")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(button(page, "客戶 9")).to_be_focused()

    button(page, "變更紀錄").click()
    expect(dialog).to_contain_text("#9 金額: 9 → 9.5")
    button(dialog, "復原").click()
    expect(first_row(page)).to_have_text(["客戶 9", "9"])
    button(page, "移除 金額 < 10").click()
    expect(first_row(page)).to_have_text(["客戶 60", "60"])


def test_a_table_is_made_by_hand_and_a_record_has_a_page(visit, site, team, me, screen):
    page = visit(site, "/tables", me)
    button(page, "新增資料表").click()
    page.get_by_label("標題", exact=True).fill("設備")
    page.get_by_label("新欄位的名稱").first.fill("名稱[]")
    button(page, "建立").click()
    button(page, "欄位").click()
    page.get_by_label("新欄位的名稱").fill("購入")
    page.get_by_role("combobox", name="類型", exact=True).select_option("date")
    button(page, "儲存").click()
    expect(button(page, "購入")).to_be_visible()
    button(page, "新增資料").click()
    page.get_by_label("名稱[]").fill("<b>筆電</b>\n兩台")
    page.get_by_label("購入").fill("115/3/5 14:30")
    button(page, "儲存").click()
    expect(first_row(page)).to_have_text(["<b>筆電</b> 兩台", "2026-03-05 14:30:00"])

    page.get_by_role("link", name="打開第 1 號資料").click()
    page.get_by_label("購入").fill("2026-04-01")
    record = page.url.removeprefix(site.url)
    me.patch(record, values={"名稱[]": "別人改的"})
    button(page, "儲存").click()
    expect(page.get_by_label("名稱[]")).to_have_value("別人改的")
    assert me.get(record)["values"] == {"名稱[]": "別人改的", "購入": "2026-04-01"}
    expect(visit(site, record, team.person()).get_by_text("你沒有權限打開這個項目。")).to_be_visible()
    button(page, "刪除這筆資料").click()
    button(page.get_by_role("dialog"), "刪除這筆資料").click()
    expect(page.get_by_text("還沒有資料。")).to_be_visible()


def test_a_download_holds_what_the_grid_shows_also_after_a_restart(visit, site, me):
    table = me.upload("/tables/import", delimited([*ROWS, ["A&B #1", 1], ["A&B #1", 2]]), "名單.csv")["id"]
    page = visit(site, f"/tables/{table}", me)
    button(page, "篩選").click()
    page.get_by_label("值", exact=True).fill("A&B #1")
    button(page, "套用").click()
    expect(page.get_by_text("下載的檔案只有符合篩選的 2 筆。")).to_be_visible()
    button(page, "金額").click()
    button(page, "金額").click()
    expect(first_row(page)).to_have_text(["A&B #1", "2"])
    me.patch(f"/tables/{table}", title="重新連線了")
    site.stop()
    site.start()
    expect(page.locator("h1")).to_have_text("重新連線了")
    assert downloaded(page, "下載 CSV")[1].decode("utf-8-sig").splitlines() == ["客戶,金額", "A&B #1,2", "A&B #1,1"]
