"""From an Excel export and two PDFs to a table and a report that are corrected, shared, downloaded and emailed."""

import re

from playwright.sync_api import expect

from backend.toolbox.catalogue import TOOLBOX
from tests.support.browser import box, button, downloaded, open_sidebar, payload
from tests.support.files import paragraphs_in, pdf, rows_in, workbook
from tests.support.model import call, delegate, email, goal, write

CUSTOMERS = [[f"客戶{number}", f"c{number}@example.com", f"09000000{number:02}"] for number in range(8)]
EXPORT = [
    ["第三季訂單"],
    [],
    ["客戶", "信箱", "電話", "金額"],
    *([*customer, "NT$1,000"] for customer in CUSTOMERS * 30),
    ["合計", None, None, 240_000],
]


def test_files_become_a_table_and_a_report_that_go_to_eight_customers(visit, site, team, me, model, mailbox, screen):
    colleague, sent_before = team.person(name := f"同事 {me.id}"), len(mailbox.messages)
    me.patch("/me", current_project_id=me.post("/projects", name="業務部")["id"])
    agent = team.agent(tools=[name for name, tool in TOOLBOX.items() if not tool.admin_only])
    page = visit(site, f"/chat?agent={agent}", me)
    page.get_by_role("radio", name="任務").check()
    files = {"訂單.xlsx": workbook(訂單=EXPORT), "甲.pdf": pdf("下季調漲百分之三"), "乙.pdf": pdf("滿千免運")}
    page.locator("input[type=file]").set_input_files([payload(*each) for each in files.items()])
    for file in files:
        expect(button(page, f"移除 {file}")).to_be_visible()
    box(page).fill("整理客戶名單，寫一份報告。")
    button(page, "送出").click()
    button(page, "現在開始").click()

    run = model.run("整理客戶名單")
    ids = {file: its_id for its_id, file in re.findall(r'"id":"(att_\w+)","name":"([^"]+)"', run.text)}
    run.end(goal("g"), delegate("整理", goal="g", inputs=list(ids.values())))
    first = model.subtask("整理")
    assert [each in first.text for each in ("下季調漲百分之三", "滿千免運", "240 rows")] == [True] * 3
    first.reply(call("import_table", attachment_id=ids["訂單.xlsx"]))
    second = model.subtask("整理")
    groups, total = [{"column": each} for each in EXPORT[2][:3]], [{"function": "sum", "column": "金額"}]
    second.reply(
        call("derive_table", id=second.results[0]["id"], title="客戶名單", group_by=groups, totals=total),
        call("create_document", title="季報", markdown="下季調漲 **2%**。"),
    )
    third = model.subtask("整理")
    table, report = (each["id"] for each in third.results)
    third.say("好了。")
    model.run().end(write("goal_done", "名單和報告都在側欄。"))
    conversation = page.url

    open_sidebar(page).get_by_role("link", name="客戶名單 資料表").click()
    button(page, "客戶0").click()
    page.keyboard.type("青嵐茶行")
    page.keyboard.press("Enter")
    expect(button(page, "青嵐茶行")).to_be_visible()
    file, content = downloaded(page, "下載 XLSX")
    assert (file, rows_in(content)[1]) == ("客戶名單.xlsx", ["青嵐茶行", "c0@example.com", "0900000000", 30_000])
    button(page, "權限").click()
    page.get_by_role("main").get_by_role("searchbox").fill(name)
    page.get_by_role("button", name=name).click()
    expect(page.get_by_role("combobox", name=name)).to_be_visible()
    assert len(colleague.all(f"/tables/{table}/records")) == 8

    page.goto(conversation)
    open_sidebar(page).get_by_role("link", name="季報 文件頁面").click()
    page.get_by_role("link", name="編輯").click()
    page.get_by_label("內容").fill("下季調漲 **3%**。")
    button(page, "儲存").click()
    file, content = downloaded(page, "下載 DOCX")
    assert (file, paragraphs_in(content)) == ("季報.docx", ["季報", "下季調漲 3%。"])

    page.goto(conversation)
    if screen == "phone":
        button(open_sidebar(page), "關閉側欄").click()
    box(page).fill("把報告寄給每一位客戶。")
    button(page, "送出").click()
    button(page, "現在開始").click()
    model.run("把報告寄給").end(delegate("寄信"))
    model.always("run", lambda each: each.end())
    to = [address for _, address, _ in CUSTOMERS]
    model.subtask("寄信").reply(email(to=to, separately=True, attachments=[report]))
    expect(page.get_by_role("group", name="寄送 Email")).to_contain_text("分別寄給每一個人")
    _, shown = downloaded(page, "季報.docx")
    button(page, "同意").click()
    assert model.subtask("寄信").results == [{"results": dict.fromkeys(to, "done")}]
    sent = mailbox.messages[sent_before:]
    assert [(each["To"], next(each.iter_attachments()).get_content()) for each in sent] == [
        (each, shown) for each in to
    ]
    assert paragraphs_in(shown)[1] == "下季調漲 3%。"
