import re

from playwright.sync_api import expect

from tests.support.browser import box, button, payload
from tests.support.files import pdf
from tests.support.model import call, delegate


def test_a_reply_is_stopped_written_again_with_another_model_and_edited(watch, team, model, screen):
    other = team.add_model()
    chat = team.conversation("第一個問題", mode="chat", agent=team.agent(allowed_models=[team.default_model, other]))
    page = watch(chat)
    log = page.get_by_role("log")
    model.take("chat").stream("寫到一半")
    expect(log).to_contain_text("寫到一半")
    expect(button(page, "送出")).to_have_count(0)
    button(page, "中止回覆").click()
    expect(button(page, "重新產生")).to_be_visible()
    assert chat.written == [("text", "寫到一半")]

    page.get_by_role("combobox", name="模型").select_option(other)
    button(page, "重新產生").click()
    (again := model.take("chat")).say("完整的回答")
    expect(log.get_by_role("article")).to_have_text([re.compile("第一個問題"), re.compile("完整的回答")])
    assert (again.model, "寫到一半" in again.text) == (other, False)

    button(page, "編輯").click()
    page.get_by_label("修改後的訊息").fill("改過的問題")
    button(page.get_by_role("dialog"), "送出").click()
    model.take("chat", "改過的問題").say("新的回答")
    expect(log.get_by_role("article")).to_have_text([re.compile("改過的問題"), re.compile("新的回答")])
    button(page, "顯示被取代的訊息").click()
    expect(log.get_by_text("完整的回答")).to_be_visible()


def test_steps_show_as_they_happen_and_a_reply_outlasts_its_tab(watch, team, model):
    chat = team.conversation(mode="chat", agent=team.agent(tools=["create_document"]))
    page = watch(chat)
    model.take("chat").reply(call("create_document", title="會議紀錄", markdown="內文"))
    expect(page.get_by_role("list", name="用到的工具")).to_have_text("建立文件頁面會議紀錄")
    page.close()
    model.take("chat").say("寫好了。")
    page = watch(chat)
    expect(page.get_by_text("寫好了。")).to_be_visible()
    page.get_by_role("link", name="會議紀錄").click()
    expect(page.locator(".document")).to_contain_text("內文")


def test_a_scan_is_attached_with_a_warning_and_a_broken_file_is_refused(watch, team):
    page = watch(team.conversation())
    box(page).fill("請看附件")
    page.locator("input[type=file]").set_input_files([payload("掃描.pdf", pdf(None)), payload("壞.pdf", b"%PDF-1.7")])
    expect(page.get_by_role("alert")).to_have_text([re.compile("壞.pdf」損壞"), re.compile("掃描.pdf：第 1 頁是掃描")])
    button(page, "送出").click()
    expect(page.get_by_role("log")).to_contain_text("第 1 頁是掃描")
    assert [button(page, each).count() for each in ("編輯", "重新產生", "中止回覆")] == [0, 0, 0]


def test_a_card_for_changing_an_agent_shows_the_text_before_and_after(watch, team, model):
    admin = team.person(admin=True)
    target = team.agent(admin, name="法務", instructions="舊的指示")
    task = team.planned(delegate("改"), agent=team.agent(admin, tools=["change_agent"]), by=admin)
    model.subtask("改").reply(call("change_agent", id=target, instructions="<b>新的</b>"))
    expect(watch(task).get_by_role("group", name="修改 AI Agent")).to_contain_text("法務指示舊的指示<b>新的</b>")
