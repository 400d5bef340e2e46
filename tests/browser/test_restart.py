import pytest
from playwright.sync_api import expect

from tests.support.browser import box, button, open_sidebar
from tests.support.model import delegate, goal, write
from tests.support.waiting import eventually


@pytest.mark.parametrize(("screen", "ending"), [("desktop", "stop"), ("phone", "kill")])
def test_a_restart_loses_no_work_no_draft_and_no_message_sent_meanwhile(watch, site, team, model, screen, ending):
    task = team.planned(goal("g", "報告"), delegate("A", goal="g"))
    model.subtask("A")
    page = watch(task)

    assert getattr(site, ending)() in (0, None)
    try:
        expect(page.get_by_text("連線中斷了")).to_be_visible()
        box(page).fill("斷線時送出的")
        box(page).press("Enter")
        expect(page.get_by_text("正在送出：斷線時送出的")).to_be_visible()
        box(page).fill("還在打的字")
    finally:
        site.start()

    expect(page.get_by_role("article").last).to_contain_text("斷線時送出的")
    expect(page.get_by_text("連線中斷了")).to_have_count(0)
    expect(box(page)).to_have_value("還在打的字")
    model.subtask("A").say("寫好了")
    model.run("寫好了", "斷線時送出的").end(write("goal_done", "完成"))
    expect(page.get_by_role("article")).to_have_count(3)
    expect(button(open_sidebar(page), "停止工作")).to_be_disabled()
    assert task.subtasks == {"A": "done"}


def test_a_message_sent_offline_goes_although_the_person_has_left_its_page(watch, site, team):
    task = team.conversation()
    page = watch(task)
    page.get_by_role("link", name="首頁").click()  # so that the browser has that page's script
    expect(page.get_by_role("region", name="工作中")).to_be_visible()
    page.go_back()
    site.stop()
    try:
        expect(page.get_by_text("連線中斷了")).to_be_visible()
        box(page).fill("斷線時送出的")
        box(page).press("Enter")
        page.get_by_role("link", name="首頁").click()
    finally:
        site.start()
    eventually(lambda: page.evaluate("true") and task.messages[-1]["text"] == "斷線時送出的")
