import pytest
from playwright.sync_api import expect

from tests.support.browser import button, open_sidebar
from tests.support.client import unique
from tests.support.model import delegate, email, goal


@pytest.fixture
def asking(team, model):
    def asking(*calls, agent=None):
        task = team.planned(goal("g"), delegate("通知客戶", goal="g"), agent=agent or team.agent(tools=["send_email"]))
        model.always("run", lambda each: each.end())
        model.subtask("通知客戶").reply(*calls)
        return task

    return asking


def cards(page):
    return page.get_by_role("group", name="寄送 Email")


def test_a_card_shows_the_email_and_is_answered_once_from_either_tab(watch, asking, team, model, mailbox, screen):
    subject = unique("<b>報價</b>")
    task = asking(email(subject=subject, body="第一行\n**第二行**"), email())
    page, other = watch(task), watch(task)
    expect(page.get_by_role("article").last).to_contain_text("子任務「通知客戶」要先經過你同意：寄送 Email。")
    expect(page.get_by_role("article").last.locator("footer")).to_contain_text(team.default_model)
    expect(cards(page)).to_contain_text(f"收件者buyer@example.com主旨{subject}第一行\n**第二行**")
    button(page, "同意").click()

    expect(cards(other).first).to_contain_text("已同意")
    expect(cards(other).first.get_by_role("button")).to_have_count(0)
    expect(cards(other)).to_have_count(2)
    task.send("第二封先不要")
    expect(cards(other).nth(1)).to_contain_text("你又傳了訊息")
    cards(other).nth(1).get_by_text("附上原因").click()
    other.get_by_label("不同意的原因").fill("價格還沒確定")
    button(other, "拒絕").click()
    expect(cards(page).nth(1)).to_contain_text("已拒絕")
    assert "價格還沒確定" in model.subtask("通知客戶").errors[1]
    assert [each["Subject"] for each in mailbox.messages].count(subject) == 1


def test_a_card_that_is_far_up_can_be_answered(watch, asking):
    task = asking(email())
    page = watch(task)
    expect(cards(page)).to_be_visible()
    for number in range(45):
        task.send(f"補充 {number}")
    expect(page.get_by_role("article")).to_have_count(47)
    button(page, "拒絕").click()
    expect(cards(page)).to_contain_text("已拒絕")


def test_stop_ends_a_waiting_card(watch, asking, screen):
    page = watch(asking(email()))
    expect(open_sidebar(page)).to_contain_text("等待批准")
    button(page, "停止工作").click()
    button(page, "關閉側欄").filter(visible=True).click()
    expect(cards(page)).to_contain_text("已停止")
    expect(cards(page).get_by_role("button")).to_have_count(0)


def test_without_access_an_answer_is_not_sent_and_the_buttons_stay(watch, asking, team, me, screen):
    owner = team.person()
    owner.share(agent := team.agent(owner, tools=["send_email"]), {f"user:{me.id}": "view"})
    page = watch(asking(email(), agent=agent))
    owner.share(agent, {})
    button(page, "同意").click()
    expect(cards(page)).to_contain_text("沒有送出去，請再試一次。")

    owner.share(agent, {f"user:{me.id}": "view"})
    button(page, "同意").click()
    expect(cards(page)).to_contain_text("已同意")


def test_the_cap_pauses_work_until_it_is_raised_on_the_basics_tab_and_a_message_is_sent(watch, team, model, screen):
    agent = team.agent(task_credit_cap=1)
    task = team.planned(delegate("A"), agent=agent, credits=2)
    page = watch(task)
    expect(page.get_by_role("article").last).to_contain_text("達到這個 AI Agent 的任務模式點數上限 1 點，工作先暫停。")
    expect(page.get_by_text("工作暫停中")).to_be_visible()

    page.goto(f"/agents/{agent}")
    page.get_by_label("任務模式點數上限").fill("10")
    button(page, "儲存").click()
    expect(page.get_by_text("已儲存。")).to_be_visible()
    page.go_back()
    page.get_by_role("textbox", name="訊息").fill("提高了")
    button(page, "送出").click()
    button(page, "現在開始").click()
    model.run("提高了").end()
    model.subtask("A")
    expect(page.get_by_text("正在背景工作")).to_be_visible()


def test_a_recipient_who_was_refused_shows_on_the_card_and_on_the_home_page(watch, asking, screen):
    page = watch(asking(email(to=["buyer@example.com", "gone@example.com"])))
    button(page, "同意").click()
    results = cards(page).get_by_role("status", name="結果")
    said = "只寄出一部分已寄出buyer@example.com沒有寄出gone@example.com寄信的伺服器拒收，信沒有寄出：550 No such user"
    expect(results).to_have_text(said)

    page.goto("/")
    needs_me = page.get_by_role("region", name="需要你")
    expect(needs_me).to_contain_text("你同意的這一步沒有順利完成。")
    expect(results).to_have_text(said)
    button(needs_me, "先不處理").click()
    expect(needs_me).to_contain_text("現在沒有事情在等你")
