"""The second half of a double click or tap must not land on what the first half brought under the pointer."""

import time
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.browser import box, button
from tests.support.client import unique
from tests.support.model import delegate, email
from tests.support.waiting import eventually


@contextmanager
def double_press(control, screen="desktop"):
    """Press at the block's start and again at its end. The page's clock stands still, so no time passes between."""
    page = control.page
    control.click(trial=True)
    page.clock.pause_at(time.time() + 60)
    area = control.bounding_box()
    press = page.touchscreen.tap if screen == "phone" else page.mouse.click
    press(*(middle := (area["x"] + area["width"] / 2, area["y"] + area["height"] / 2)))
    yield
    press(*middle)
    page.clock.resume()


def with_clock(page):
    page.clock.install()
    page.reload()
    return page


def test_on_the_home_page_an_answered_card_stays_in_place(visit, site, team, me, model, mailbox, screen):
    task = team.planned(delegate("甲"), delegate("乙"), agent=team.agent(tools=["send_email"]))
    model.always("run", lambda each: each.end())
    subjects = [unique("第一封"), unique("第二封")]
    for count, (title, subject) in enumerate(zip("甲乙", subjects, strict=True), 1):
        model.subtask(title).reply(email(subject=subject))
        eventually(lambda count=count: len(task.cards) == count)
    page = with_clock(visit(site, "/", me))
    first, second = (page.get_by_role("group").filter(has_text=each) for each in subjects)
    button(first, "同意").click(trial=True)
    before = second.bounding_box()

    with double_press(button(first, "同意"), screen):
        expect(first).to_contain_text("已寄出")
        assert abs(second.bounding_box()["y"] - before["y"]) < 4
    button(second, "拒絕").click()
    expect(second).to_contain_text("已拒絕")
    assert [each["Subject"] for each in mailbox.messages if each["Subject"] in subjects] == subjects[:1]


def test_a_card_that_appears_where_the_last_one_was_takes_no_press(watch, team, model, screen):
    task = team.planned(delegate("寄"), agent=team.agent(tools=["send_email"]))
    model.always("run", lambda each: each.end())
    for number in range(12):  # so that the newest message is at the bottom of the screen
        task.send(f"補充 {number}")
    model.subtask("寄").reply(email(), email())
    page = with_clock(watch(task))
    cards = page.get_by_role("group", name="寄送 Email")

    with double_press(button(page, "同意"), screen):
        expect(cards).to_have_count(2)
    button(page, "拒絕").click()
    expect(cards.last).to_contain_text("已拒絕")


def test_a_double_press_on_send_does_not_stop_the_reply(watch, team, model, screen):
    chat = team.conversation(mode="chat")
    model.take("chat").say("你好")
    page = with_clock(watch(chat))
    expect(page.get_by_role("log")).to_contain_text("你好")
    box(page).fill("第二個問題")

    with double_press(button(page, "送出"), screen):
        expect(button(page, "中止回覆")).to_be_visible()
    box(page).fill("第三個問題")
    box(page).press("Enter")
    expect(page.get_by_role("log")).to_contain_text("第三個問題")
    model.take("chat", "第二個問題").say("完整的回答")
    expect(page.get_by_role("log")).to_contain_text("完整的回答")


def test_a_row_that_moves_up_takes_no_press(visit, site, me):
    for title in "甲乙丙":
        me.delete(f"/documents/{me.post('/documents', title=title)['id']}")
    page = with_clock(visit(site, "/trash", me))
    restore = button(page, "還原")

    with double_press(restore.first):
        expect(restore).to_have_count(2)
    restore.last.click()
    eventually(lambda: "甲" in [each["title"] for each in me.all("/documents")])
    assert sorted(each["title"] for each in me.all("/documents")) == sorted("甲丙")
