from playwright.sync_api import expect

from tests.support.browser import button, open_sidebar
from tests.support.model import call


def test_a_schedule_is_set_up_changed_and_run_and_its_task_is_continued(visit, site, team, me, model, screen):
    team.agent()
    page = visit(site, "/schedules", me, timezone_id="Asia/Tokyo")
    button(page, "新增排程").click()
    page.get_by_label("要它做什麼").fill("加總上週的訂單")
    page.get_by_role("combobox", name="星期").select_option("3")
    expect(page.get_by_role("dialog").get_by_role("listitem").filter(has_text="週三")).to_have_count(3)
    button(page, "建立").click()
    expect(page.get_by_text("每週 星期三 09:00")).to_be_visible()

    button(page, "修改排程").click()
    page.get_by_role("combobox", name="重複").select_option("monthly")
    page.get_by_role("combobox", name="日期").select_option("L")
    button(page, "儲存").click()
    button(page, "暫停").click()
    expect(button(page, "恢復")).to_be_visible()
    [stored] = me.all("/schedules")
    assert (stored["cron"], stored["time_zone"], stored["paused"]) == ("0 9 L * *", "Asia/Tokyo", True)

    button(page, "現在執行").click()
    model.run("加總上週").end(call("set_background", items=[{"key": "k", "kind": "fact", "text": "金額用萬元"}]))
    expect(open_sidebar(page)).to_contain_text("金額用萬元")
    first = page.url
    button(page, "延續這段任務").click()
    page.get_by_label("接下來要做什麼").fill("再算上個月")
    button(page.get_by_role("dialog"), "送出").click()
    expect(page).not_to_have_url(first)
    expect(page.get_by_role("log", include_hidden=True)).to_contain_text("再算上個月")
    expect(open_sidebar(page)).to_contain_text("金額用萬元")
