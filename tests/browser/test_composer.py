import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import box, button, sign_in
from tests.support.client import Conversation
from tests.support.model import TITLE, goal, write
from tests.support.waiting import eventually


def radio(page, name):
    return page.get_by_role("radio", name=name)


def menu(page):
    return page.get_by_role("combobox", name="模型")


def opened(page, me):
    page.wait_for_url(re.compile("/chat/.+"))
    return Conversation(me, page.url.rpartition("/")[2])


def test_the_first_message_fixes_the_mode_and_stores_the_choices(visit, site, team, me, model, screen):
    other = team.add_model()
    team.agent(allowed_models=[team.default_model, other])
    page = visit(site, "/chat", me)
    expect(radio(page, "對話")).to_be_checked()
    menu(page).select_option(other)
    clip, modes = button(page, "附加檔案").bounding_box(), page.get_by_role("radiogroup", name="模式").bounding_box()
    assert (clip["y"], clip["x"] < modes["x"]) == (modes["y"], True)
    expect(button(page, "打開側欄").or_(button(page, "關閉側欄"))).to_have_count(0)
    radio(page, "任務").check()
    radio(page, "深度").check()
    box(page).fill("整理名單")
    button(page, "送出").click()

    task = opened(page, me)
    expect(page.get_by_role("timer")).to_contain_text("秒後開始工作")
    expect(radio(page, "任務")).to_have_count(0)
    assert [task.status[name] for name in ("mode", "model", "thinking")] == ["task", other, "deep"]
    assert (task.written, model.of("run")) == ([], [])
    if screen == "phone":
        button(page, "打開清單").click()
    expect(page.get_by_role("link", name=TITLE)).to_be_visible()


def test_start_now_stands_left_of_send_while_the_agent_waits_and_send_stays_send(watch, team, model, screen):
    page = watch(team.conversation())
    start, send = button(page, "現在開始").bounding_box(), button(page, "送出").bounding_box()
    assert (start["y"], start["x"] < send["x"]) == (send["y"], True)
    assert screen == "desktop" or min(start["height"], send["height"], send["width"]) >= 44

    button(page, "現在開始").click()
    run = model.run()
    expect(page.get_by_text("正在背景工作")).to_be_visible()
    expect(button(page, "現在開始")).to_have_count(0)
    box(page).fill("再加一件事")
    button(page, "送出").click()
    expect(button(page, "現在開始")).to_be_visible()
    run.end()


def test_a_change_of_model_or_thinking_is_stored_and_later_chats_start_from_it(watch, team, screen):
    other = team.add_model()
    task = team.conversation(agent=team.agent(allowed_models=[team.default_model, other]))
    page = watch(task)
    expect(menu(page)).to_have_value(team.default_model)
    expect(radio(page, "快速")).to_be_checked()
    menu(page).select_option(other)
    radio(page, "深度").click()
    eventually(lambda: (task.status["model"], task.status["thinking"]) == (other, "deep"))

    elsewhere = watch(task)
    expect(menu(elsewhere)).to_have_value(other)
    elsewhere.goto("/chat")
    expect(menu(elsewhere)).to_have_value(other)
    expect(radio(elsewhere, "深度")).to_be_checked()


def test_an_agent_that_is_off_the_picker_changes_the_thinking_but_not_the_model(watch, team, me):
    other = team.add_model()
    agent = team.agent(allowed_models=[team.default_model, other])
    task = team.conversation(agent=agent, model=other, thinking="deep")
    me.patch(f"/agents/{agent}", allow_chat=False)
    page = watch(task)
    expect(radio(page, "深度")).to_be_checked()
    expect(menu(page)).to_have_value(team.default_model)

    me.patch(f"/agents/{agent}", allow_chat=True)
    page.goto("/chat")
    expect(menu(page)).to_have_value(team.default_model)
    expect(radio(page, "深度")).to_be_checked()


@pytest.mark.parametrize("composing", [{"isComposing": True, "keyCode": 13}, {"keyCode": 229}])
def test_enter_during_chinese_input_does_not_send_and_the_next_enter_does(watch, team, screen, composing):
    task = team.conversation("第一則")
    page = watch(task)
    box(page).fill("ㄋㄧˇ")
    box(page).dispatch_event("keydown", {"key": "Enter", **composing})
    expect(box(page)).to_have_value("ㄋㄧˇ")
    box(page).fill("你好")
    box(page).press("Shift+Enter")
    box(page).press_sequentially("ok")
    box(page).press("Enter")

    expect(page.get_by_role("article")).to_have_count(2)
    assert [each["text"] for each in task.messages] == ["第一則", "你好\nok"]


def test_a_draft_and_its_files_outlast_a_reload_and_reach_the_agent(watch, team, model, screen):
    page = watch(team.conversation())
    box(page).fill("還沒寫完")
    content = "客戶名單：青嵐茶行、小滿書店、白鷺工程行，請依照地區整理。"
    page.locator("input[type=file]").set_input_files(
        {"name": "名單.txt", "mimeType": "text/plain", "buffer": content.encode("big5")}
    )
    expect(button(page, "移除 名單.txt")).to_be_visible()
    page.reload()
    expect(box(page)).to_have_value("還沒寫完")
    button(page, "送出").click()

    with page.expect_download() as download:
        page.get_by_role("link", name="名單.txt").click()
    assert download.value.path().read_bytes() == content.encode("big5")
    button(page, "現在開始").click()
    model.run("還沒寫完", content).end()


def test_what_is_refused_stays_in_the_box_with_the_reason(watch, team, me):
    owner = team.person()
    owner.share(agent := team.agent(owner), {f"user:{me.id}": "view"})
    page = watch(team.conversation(agent=agent))
    box(page).fill("字" * 100_001)
    button(page, "送出").click()
    expect(page.get_by_role("alert")).to_contain_text("100,000")
    assert len(box(page).input_value()) == 100_001

    page.locator("input[type=file]").set_input_files(
        {"name": "照片.png", "mimeType": "image/png", "buffer": bytes(range(256)) * 9}
    )
    expect(page.get_by_role("alert")).to_contain_text("讀不了「照片.png」")

    owner.share(agent, {})
    box(page).fill("還在嗎")
    button(page, "送出").click()
    expect(page.get_by_role("alert")).to_contain_text("不能使用這個 AI Agent")
    expect(box(page)).to_have_value("還在嗎")


def test_the_composer_says_when_the_ai_did_nothing_and_offers_to_go_on_when_it_stalls(watch, team, model):
    task = team.planned()
    page = watch(task)
    expect(page.get_by_text("沒有做任何事")).to_be_visible()
    task.send_now()
    model.run().end(goal("g"))
    expect(page.get_by_text("工作停住了")).to_be_visible()

    page.get_by_role("link", name="首頁").click()
    button(page.get_by_role("region", name="需要你"), "繼續").dblclick()
    model.run("請繼續。").end(write("goal_done", "好了"))
    expect(page.get_by_text("現在沒有事情在等你。")).to_be_visible()
    assert [each["text"] for each in task.messages].count("請繼續。") == 1


def test_a_chat_streams_its_reply(visit, site, team, me, model, screen):
    team.agent()
    page = visit(site, "/chat", me)
    expect(menu(page)).to_be_visible()
    box(page).fill("你好")
    box(page).press("Enter")
    chat, reply = opened(page, me), model.take("chat", "你好")
    expect(page.get_by_text("正在回覆")).to_be_visible()
    reply.stream("前半段，")
    expect(page.get_by_role("log")).to_contain_text("前半段，")
    assert chat.written == []

    reply.say("後半段。")
    expect(page.get_by_role("article").last).to_contain_text(f"前半段，後半段。複製 重新產生{team.default_model}")
    expect(page.get_by_text("前半段")).to_have_count(1)
    expect(button(page, "打開側欄").or_(button(page, "關閉側欄"))).to_have_count(0)


def test_each_tab_keeps_its_own_draft_and_its_mode(visit, site, team, me):
    team.agent()
    page = visit(site, "/chat", me)
    other = page.context.new_page()
    other.goto("/chat")
    expect(menu(other)).to_be_visible()
    radio(page, "任務").check()
    box(page).fill("這個分頁的")
    radio(other, "任務").check()
    box(other).fill("另一個分頁的")
    button(other, "送出").click()
    team.conversations.append(opened(other, me))

    page.reload()
    expect(box(page)).to_have_value("這個分頁的")
    expect(radio(page, "任務")).to_be_checked()
    expect(button(page, "送出")).to_be_enabled()


def test_the_next_person_on_a_browser_gets_no_draft_of_the_last(visit, site, team, me):
    team.agent(), team.agent(colleague := team.person("陳志明"))
    page = visit(site, "/chat", me)
    expect(menu(page)).to_be_visible()
    box(page).fill("私人的草稿")
    sign_in(page.context, colleague)
    page.reload()
    expect(button(page, "使用者選單")).to_contain_text("陳志明")
    expect(box(page)).to_have_value("")
