"""Three whole jobs, each from a new conversation to its result. `look` is called at each screen on the way."""

import re

from playwright.sync_api import expect

from tests.support.browser import box, button, downloaded, open_sidebar, payload, sidebar
from tests.support.files import paragraphs_in, workbook
from tests.support.model import call, chart, delegate, email, goal, write

ORDERS = [
    ["第三季訂單"],
    [],
    ["客戶", "城市", "電話", "金額", "下單日", "已付款"],
    *(
        [
            name,
            city,
            f"09{number:02}000{number * 7:03}",
            f"NT${number * 1370:,}",
            f"115/7/{number % 28 + 1}",
            "是否"[number % 2],
        ]
        for number, (name, city) in enumerate(
            [("青嵐茶行", "台北"), ("小滿書店", "台中"), ("白鷺工程行", "高雄")] * 21, 1
        )
    ),
    ["合計", "", "", "NT$2,761,920"],
]


def _ask(page, model, title, request, *files):
    model.always("title", lambda each: each.say(title))
    page.goto("/chat")
    page.get_by_role("radio", name="任務").check()
    for name, content in files:
        page.locator("input[type=file]").set_input_files(payload(name, content))
        expect(button(page, f"移除 {name}")).to_be_visible()
    box(page).fill(request)
    button(page, "送出").click()
    expect(page.get_by_role("log", include_hidden=True)).to_be_attached()
    if page.viewport_size["width"] < 1000 and sidebar(page).is_visible():
        button(sidebar(page), "關閉側欄").click()
    button(page, "現在開始").click()
    run = model.run(request)
    run.end(goal("g", title), delegate(title, goal="g", inputs=re.findall(r"att_\w+", run.text)))
    page.goto("/")
    return model.subtask(title)


def _finish(page, model, title, last_round, message):
    last_round.say("做完了。")
    model.run(title).end(write("goal_done", message))
    page.get_by_role("region", name="做完了，還沒看").get_by_role("link", name=title).click()
    expect(page.get_by_role("log", include_hidden=True)).to_contain_text("目標完成")


def research(page, model, look):
    title = "茶飲市場調查"
    _ask(page, model, title, "查一下臺灣茶飲市場的近況，寫成一頁報告。").reply(
        call("web_search", query="臺灣 茶飲 市場")
    )
    source = (asked := model.subtask(title)).results[0]["results"][0]["url"]
    asked.reply(call("fetch_page", url=source))
    report = (
        f"## 重點\n\n- 無糖茶持續成長（[來源]({source})）\n- 外送占比提高（[另一份報告](https://example.com/guess)）"
    )
    model.subtask(title).reply(call("create_document", title="茶飲市場報告", markdown=report))
    _finish(page, model, title, model.subtask(title), "報告寫好了：無糖茶持續成長。全文在側欄的「茶飲市場報告」。")
    look("research")
    open_sidebar(page).get_by_role("link", name="茶飲市場報告").click()
    expect(page.get_by_role("link", name="來源")).to_have_attribute("href", source)
    look("report")
    assert paragraphs_in(downloaded(page, "下載 DOCX")[1])[:2] == ["茶飲市場報告", "重點"]


def clean_up(page, model, look):
    title = "整理第三季訂單"
    asked = _ask(
        page, model, title, "這份訂單很亂，請整理好，再畫各城市的營收圖。", ("訂單.xlsx", workbook(訂單=ORDERS))
    )
    asked.reply(call("import_table", attachment_id=re.search(r"att_\w+", asked.text)[0]))
    table = (asked := model.subtask(title)).results[0]["id"]
    asked.reply(
        call("query_table", id=table, group_by=[{"column": "城市"}], totals=[{"function": "sum", "column": "金額"}])
    )
    cities, amounts = zip(*(asked := model.subtask(title)).results[0]["rows"], strict=True)
    assert sum(amounts) == 2_761_920
    asked.reply(chart(title="各城市營收", labels=cities, series=[{"name": "營收", "values": amounts}]))
    asked = model.subtask(title)
    _finish(page, model, title, asked, f"整理好 63 筆訂單，高雄的營收最高。\n\n{asked.results[0]['markdown']}")
    look("clean-up")
    open_sidebar(page).get_by_role("link", name="各城市營收").click()
    assert downloaded(page, "下載 PNG")[1].startswith(b"\x89PNG")


def customer_email(page, model, look):
    title, letter = "通知客戶延後出貨", "陳小姐您好：\n\n您的訂單會晚兩天，在 1 月 8 日出貨。造成不便，非常抱歉。"
    asked = _ask(page, model, title, "寫信給 chen@example.com，說訂單會晚兩天出貨。")
    asked.reply(email(to=["chen@example.com"], subject="出貨日期調整", body=letter))
    waiting = page.get_by_role("article", name=title)
    expect(waiting).to_contain_text("1 月 8 日")
    look("needs-you")
    button(waiting, "同意").click()
    model.run(title).end()
    asked = model.subtask(title)
    assert asked.results == [{"sent_to": ["chen@example.com"]}]
    _finish(page, model, title, asked, "信已經寄給陳小姐了。")
    look("sent")


JOBS = (research, clean_up, customer_email)
