from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.http_server import HttpServer
from tests.support.model import write


def test_a_message_has_only_a_copy_button_and_names_its_model_if_one_wrote_it(watch, team, model, screen):
    task = team.started("我的**原文**")
    model.run().reply(write("need_user", "要哪一年？"))
    model.run().fail(401)
    page = watch(task)
    own, question, error = (page.get_by_role("article").nth(index) for index in range(3))

    expect(error).to_contain_text("不接受這把 API 金鑰")
    expect(question.locator("footer")).to_contain_text(team.default_model)
    for message in (own, error):
        expect(message.locator("footer")).not_to_contain_text(team.default_model)
    expect(page.get_by_role("log").get_by_role("button")).to_have_text(["複製"] * 3)
    button(own, "複製").click()
    expect(button(own, "已複製")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "我的**原文**"


def test_markdown_reads_chinese_and_loads_and_runs_nothing(watch, team, screen):
    with HttpServer() as elsewhere:
        reply = f"""含**「重點」**內容，約 1~2 天或 3~4 天

![圖]({elsewhere.url}/p.png?secret) <img src="{elsewhere.url}/raw.png" onerror="window.ran = 1">

<iframe srcdoc="<script>parent.ran = 1</script>"></iframe><script>window.ran = 1</script>

[連結](javascript:window.ran=1) {"很長的字沒有空格" * 5}{"x" * 300}

|{"欄位|" * 30}
|{"-|" * 30}
"""
        page = watch(team.planned(write("answer", reply)))
        answer = page.get_by_role("article").nth(1)
        expect(answer.locator("strong")).to_have_text("「重點」")
        expect(answer).to_contain_text("<script>window.ran = 1</script>")
        expect(answer.locator("img, iframe, script, del, a[href^=javascript]")).to_have_count(0)
        expect(answer.get_by_role("link", name="圖片：圖")).to_be_visible()
        assert (page.evaluate("window.ran"), elsewhere.received) == (None, [])


def test_a_long_conversation_opens_at_its_end_and_pages_back_without_gaps(watch, team, screen):
    task = team.conversation("第 1 則")
    for number in range(2, 79):
        task.send(f"第 {number} 則")
    page = watch(task)
    texts = page.get_by_role("article").locator("p")
    expect(texts.last).to_be_in_viewport()
    expect(texts).to_have_count(38)

    for number in range(79, 83):
        task.send(f"第 {number} 則")
    expect(texts.last).to_have_text("第 82 則")
    expect(texts.last).to_be_in_viewport()
    button(page, "顯示較早的訊息").click()
    expect(texts).to_have_text([f"第 {number} 則" for number in range(1, 83)])
    expect(button(page, "顯示較早的訊息")).to_have_count(0)


def test_a_conversation_can_be_renamed_and_deleted(watch, team, me, screen):
    task = team.conversation()
    page, other = watch(task), watch(task)
    button(page, "對話選項").click()
    page.get_by_role("textbox", name="標題").fill("很長的標題" * 50)
    button(page, "儲存").click()
    expect(other.get_by_role("heading", level=1)).to_have_text("很長的標題" * 50)

    button(page, "對話選項").click()
    button(page, "刪除對話").click()
    button(page.get_by_role("dialog", name="刪除對話"), "刪除對話").click()
    expect(page.get_by_text("今天想完成什麼？")).to_be_visible()
    expect(other.get_by_text("找不到這段對話")).to_be_visible()
    assert me.all("/conversations") == []
