"""A walk through the whole product, from its first start, which stops to look at each screen."""

import tempfile
from collections.abc import Callable

from playwright.sync_api import Browser, Page, expect

from tests.support.browser import SCREENS, box, button, open_sidebar, payload
from tests.support.client import PASSWORD
from tests.support.files import pdf, workbook
from tests.support.jobs import JOBS, ORDERS
from tests.support.mcp_servers import Shop
from tests.support.model import ScriptedModel, call, chart, delegate, email, goal, write
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.services import StandIn
from tests.support.waiting import PATIENCE

REQUEST = "請比較附件裡三家廠商的報價，寫一份採購建議，再草擬一封議價信。預算不要超過 60 萬。"
QUOTES = "廠商,總價,交期\n青嵐科技,548000,21 天\n白鷺資訊,612000,14 天\n晴川系統,575000,30 天\n"
ADVICE = """## 採購建議

建議選**「青嵐科技」**，總價最低，交期也在可以接受的範圍。

| 廠商 | 總價 | 交期 | 在預算內 |
| --- | --- | --- | --- |
| 青嵐科技 | 548,000 | 21 天 | 是 |
| 晴川系統 | 575,000 | 30 天 | 是 |
| 白鷺資訊 | 612,000 | 14 天 | 否 |
"""
DONE = """採購建議寫好了。建議選**青嵐科技**：

- 總價 54.8 萬，是三家裡最低的
- 交期 21 天，比晴川系統快 9 天

完整的比較在側欄的「採購建議」。議價信還在寫。"""
WORKFLOW = """name: 整理客戶意見
inputs:
  - name: 意見
    type: list
steps:
  - id: 每一則
    for_each: "{{ inputs.意見 }}"
    steps:
      - id: 判讀
        prompt: "這則意見嚴重嗎？{{ item }}"
        fields: [{name: 嚴重, type: boolean}]
      - id: 分流
        if: "{{ steps.判讀.嚴重 }}"
        then:
          - id: 通知
            tool: send_email
            with: {to: service@example.com, subject: 客訴, body: "{{ item }}"}
  - id: 摘要
    prompt: "寫一段摘要：{{ inputs.意見 }}"
  - id: 存檔
    needs: [每一則]
    tool: create_document
    with: {title: 本週意見, markdown: "{{ steps.摘要 }}"}
"""


class Tour:
    def __init__(self, page: Page, site: Served, model: ScriptedModel, look: Callable[[Page, str], None]) -> None:
        self.page, self.site, self.model, self.look, self.addresses = page, site, model, look, {}

    def shoot(self, name: str) -> None:
        self.addresses.setdefault(self.page.url, name)
        self.look(self.page, name)

    def three_jobs(self) -> None:
        """From a new conversation to the result, as a new user finds their way."""
        with StandIn("searxng") as engine:
            self.page.request.put("/api/v1/services/search", data={"provider": "searxng", "api_base": engine.url})
            for job in JOBS:
                job(self.page, self.model, self.shoot)

    def in_english(self) -> None:
        """Each address again, and last the pages of someone who is signed out."""
        page = self.page
        page.goto("/icon.svg")  # a signed-in page would reload by itself, in the middle of the next step
        page.request.patch("/api/v1/me", data={"language": "en"})
        for address, name in [*self.addresses.items()][1:]:
            page.goto(address)
            expect(
                button(page, "Your menu").or_(page.locator(".doorway, body > div .empty:not(.frame *)"))
            ).to_be_attached()
            page.wait_for_load_state("networkidle")
            self.look(page, f"en-{name}")
        page.context.clear_cookies()
        for name in ("login", "join", "forgot", "reset"):
            page.goto(f"/{name}")
            expect(page.get_by_role("heading", level=1)).to_be_visible()
            self.look(page, f"en-{name}")

    def first_run(self) -> None:
        page = self.page
        page.goto(self.site.setup_link)
        for label, value in {"你的名字": "林怡君", "電子郵件": "admin@example.com", "密碼": PASSWORD}.items():
            page.get_by_label(label).fill(value)
        self.shoot("setup")
        button(page, "建立帳號").click()
        expect(page.get_by_role("link", name="AI 模型")).to_be_visible()
        expect(button(page, "使用者選單")).to_contain_text("林怡君")
        page.get_by_label("相容 OpenAI").check()
        page.get_by_label("位址", exact=True).fill(self.model.api_base)
        page.get_by_label("模型", exact=True).fill("qwen3:14b")
        self.shoot("models")
        button(page, "測試並儲存").click()
        page.get_by_role("radio", name="任務").check()
        page.locator("input[type=file]").set_input_files(payload("報價.csv", QUOTES.encode()))
        expect(button(page, "移除 報價.csv")).to_be_visible()
        box(page).fill(REQUEST)
        self.shoot("new")

    def task(self) -> None:
        page, model = self.page, self.model
        model.always("title", lambda each: each.say("筆電採購比價"))
        button(page, "送出").click()
        expect(button(page, "現在開始")).to_be_visible()
        self.shoot("quiet")
        button(page, "現在開始").click()
        facts = [("budget", "constraint", "預算不超過 60 萬"), ("tone", "preference", "信件語氣客氣、簡短")]
        model.run().end(
            goal("advice", "寫一份採購建議"),
            goal("letter", "草擬議價信"),
            call("set_background", items=[dict(zip(("key", "kind", "text"), each, strict=True)) for each in facts]),
            delegate("比較三家報價", goal="advice"),
            delegate("撰寫議價信", goal="letter"),
        )
        model.subtask("比較三家報價").reply(call("record_output", title="採購建議", text=ADVICE))
        model.subtask("比較三家報價").say("建議青嵐科技。")
        model.run().end(write("goal_done", DONE, goal="advice"))
        expect(page.get_by_text("目標完成")).to_be_visible()
        expect(page.get_by_text("模型已經連接好了")).to_have_count(0)
        self.shoot("task")
        open_sidebar(page).get_by_role("button", name="採購建議").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        self.shoot("output")
        button(page, "關閉").click()
        button(page, "關閉側欄").click()
        button(page, "打開側欄").click()
        self.shoot("sidebar")
        self.card()
        page.goto("/")
        expect(page.get_by_role("region", name="需要你")).to_be_visible()
        expect(button(page, "同意")).to_be_visible()
        self.shoot("home")
        page.get_by_role("main").get_by_role("link", name="筆電採購比價").click()
        page.get_by_role("link", name="工作紀錄").click()
        page.get_by_role("button", name="比較三家報價").click()
        page.get_by_text("記下產出").click()
        self.shoot("work-record")
        for name, label in {"downloads": "下載", "options": "對話選項"}.items():
            button(page, label).click()
            self.shoot(name)
            page.keyboard.press("Escape")
        page.get_by_role("searchbox").fill("青嵐")
        expect(page.locator(".found")).to_be_visible()
        self.shoot("search")
        page.get_by_role("searchbox").fill("")

    def card(self) -> None:
        page, model = self.page, self.model
        button(page, "關閉側欄").click()
        letter = "王經理您好：\n\n謝謝貴公司的報價。若總價能調整到 52 萬，我們這週就能下單。\n\n林怡君 敬上"
        model.subtask("撰寫議價信").reply(
            call("create_document", title="議價重點", markdown=ADVICE),
            email(to=["wang@example.com"], subject="筆電採購議價", body=letter),
        )
        expect(button(page, "同意")).to_be_visible()
        self.shoot("card")
        open_sidebar(page).get_by_role("link", name="議價重點").click()
        expect(button(page, "權限")).to_be_visible()
        self.shoot("document")
        button(page, "權限").click()
        self.shoot("sharing")

    def tables(self) -> None:
        page = self.page
        page.goto("/tables")
        button(page, "匯入").click()
        page.get_by_label("檔案", exact=True).set_input_files(payload("第三季訂單.xlsx", workbook(訂單=ORDERS)))
        page.get_by_text("檔案讀錯時的選項").click()
        self.shoot("import")
        button(page.get_by_role("dialog"), "匯入").click()
        button(page, "台中").first.click()
        page.keyboard.type("臺中")
        self.shoot("table")
        page.keyboard.press("Enter")
        expect(button(page, "臺中")).to_be_visible()
        for label, name in {
            "欄位": "columns",
            "變更紀錄": "changes",
            "篩選": "filter",
            "新增資料": "new-record",
        }.items():
            button(page, label).click()
            self.shoot(name)
            page.keyboard.press("Escape")
        page.get_by_role("link", name="打開第 2 號資料").click()
        expect(page.get_by_label("城市")).to_be_visible()
        self.shoot("record")

    def documents(self) -> None:
        page = self.page
        page.goto("/documents")
        page.get_by_role("link", name="議價重點").click()
        button(page, "新增子頁面").click()
        page.get_by_label("標題").fill("付款條件")
        button(page, "建立").click()
        page.get_by_label("內容").fill(ADVICE)
        self.shoot("editor")
        button(page, "儲存").click()
        expect(button(page, "列印")).to_be_visible()
        self.shoot("child-page")
        button(page, "版本").click()
        button(page, "查看修改").first.click()
        expect(button(page, "復原這次修改")).to_be_visible()
        self.shoot("versions")

    def chat(self) -> None:
        page, model = self.page, self.model
        model.always("title", lambda each: each.say("第三季訂單摘要"))
        page.goto("/chat")
        page.get_by_role("radio", name="對話").check()
        page.locator("input[type=file]").set_input_files(payload("合約.pdf", pdf("第一條", None)))
        expect(page.get_by_role("alert")).to_be_visible()
        box(page).fill("把合約的重點寫成一頁，寄給兩位經理。")
        self.shoot("attached")
        button(page, "送出").click()
        model.take("chat").reply(
            call("search_documents", query="合約"), call("create_document", title="合約重點", markdown=ADVICE)
        )
        asked = model.take("chat")
        asked.stream("重點整理好了，接著")
        expect(page.get_by_text("重點整理好了")).to_be_visible()
        self.shoot("replying")
        to = ["wang@example.com", "lee@example.com"]
        asked.reply(email(to=to, separately=True, attachments=[asked.results[1]["id"]]), text="寄出。")
        expect(button(page, "同意")).to_be_visible()
        self.shoot("chat")

    def outside(self) -> None:
        page, model = self.page, self.model
        page.goto("/skills")
        button(page, "新增技能").click()
        for label, text in {"代號": "採購流程", "什麼時候用": "要向廠商下單時。", "做法": "1. 先比三家。"}.items():
            page.get_by_label(label).fill(text)
        self.shoot("new-skill")
        button(page, "建立").click()
        expect(page.get_by_label("SKILL.md")).to_be_visible()
        self.shoot("skill")
        page.goto("/mcp")
        with Shop() as shop:
            button(page, "加入伺服器").click()
            page.get_by_label("名稱").fill("訂單系統")
            page.get_by_label("位址").fill(shop.url)
            self.shoot("new-server")
            button(page, "連線並加入").click()
            page.get_by_text("2 個工具").click()
            self.shoot("mcp")
        page.goto("/agents")
        page.get_by_role("link", name="AI 助理").click()
        for tab, name, tick in (("技能", "agent-skills", "採購流程"), ("工具", "mcp-tools", "place_order")):
            page.get_by_role("main").get_by_role("link", name=tab, exact=True).click()
            page.get_by_role("checkbox", name=tick).check()
            button(page, "儲存").click()
            expect(page.get_by_text("已儲存").last).to_be_visible()
            self.shoot(name)
        page.goto("/chat")
        box(page).fill("/")
        expect(page.get_by_role("listbox")).to_be_visible()
        self.shoot("slash")
        box(page).fill("/採購流程 畫一張比價圖，再下單。")
        button(page, "送出").click()
        prices = [{"name": "總價", "values": [548000, 575000, 612000]}]
        model.take("chat", "比價圖").reply(
            chart(title="三家報價", labels=["青嵐科技", "晴川系統", "白鷺資訊"], series=prices)
        )
        asked = model.take("chat", "比價圖")
        order = call("mcp__place_order", product="筆電", count=12)
        asked.reply(
            call("fetch_page", url="https://example.com/price?model=14"), order, text=asked.results[0]["markdown"]
        )
        expect(button(page, "同意")).to_be_visible()
        self.shoot("fetch-card")
        button(page, "拒絕").click()
        expect(page.get_by_role("group", name="place_order")).to_be_visible()
        self.shoot("mcp-card")
        page.get_by_role("link", name="三家報價").click()
        expect(page.get_by_role("link", name="下載 PNG")).to_be_visible()
        self.shoot("chart")

    def schedules(self) -> None:
        page = self.page
        page.goto("/schedules")
        button(page, "新增排程").click()
        page.get_by_label("要它做什麼").fill("加總上週的訂單，草擬給主管的摘要。")
        expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(3)
        self.shoot("new-schedule")
        button(page, "建立").click()
        button(page, "現在執行").click()
        expect(page.get_by_role("log")).to_be_attached()
        page.goto("/schedules")
        page.get_by_text("最近的紀錄").click()
        self.shoot("schedules")

    def workflows(self) -> None:
        page, dialog = self.page, self.page.get_by_role("dialog")
        page.goto("/workflows")
        button(page, "匯入").click()
        page.get_by_label("檔案").set_input_files(payload("回信.yaml", WORKFLOW.encode()))
        button(dialog, "匯入").click()
        expect(button(page, "新增步驟").first).to_be_visible()
        self.shoot("workflow")
        for name, node in {"workflow-start": "開始", "workflow-model": "判讀", "workflow-tool": "通知"}.items():
            page.get_by_role("button", name=node).first.click()
            expect(button(dialog, "儲存")).to_be_visible()
            self.shoot(name)
            page.keyboard.press("Escape")
        page.get_by_role("link", name="YAML", exact=True).click()
        button(page, "執行").click()
        dialog.get_by_label("意見").fill("出貨太慢了\n包裝很用心")
        self.shoot("workflow-inputs")
        button(page, "開始執行").click()
        self.model.take("step", "出貨太慢", "嚴重").reply(call("give_result", 嚴重=True))
        self.model.take("step", "包裝很用心", "嚴重").reply(call("give_result", 嚴重=False))
        self.model.take("step", "摘要").say("一則抱怨，一則稱讚。")
        expect(button(page, "同意")).to_be_visible()
        self.shoot("workflow-run")
        page.get_by_role("button", name="判讀").first.click()
        expect(dialog).to_be_visible()
        self.shoot("workflow-step")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="YAML", exact=True).click()
        expect(page.get_by_role("textbox", name="YAML")).to_be_visible()
        self.shoot("workflow-yaml")

    def settings(self) -> None:
        page = self.page
        for route in (
            "documents",
            "tables",
            "account",
            "keys",
            "skills",
            "services",
            "api-usage",
            "projects",
            "usage",
            "trash",
            "site",
            "people",
            "conversations",
            "audit",
            "workflows",
            "no-such-page",
            "agents",
        ):
            page.goto(f"/{route}", wait_until="networkidle")
            self.shoot(route)
        page.get_by_role("link", name="AI 助理").click()
        for tab, name in {"基本": "agent", "工具": "tools", "權限": "permissions"}.items():
            page.get_by_role("link", name=tab, exact=True).click()
            expect(page.get_by_role("link", name=tab, exact=True)).to_have_attribute("aria-current", "page")
            self.shoot(name)


def walk(browser: Browser, look: Callable[[Page, str], None]) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Mailbox() as mailbox,
        Served(folder, smtp_url=mailbox.url, mail_from="cowork@example.com", allow_private_hosts="127.0.0.1") as site,
        ScriptedModel() as model,
        browser.new_context(base_url=site.url, **SCREENS["desktop"]) as context,
    ):
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.set_default_timeout(PATIENCE * 750)
        tour = Tour(context.new_page(), site, model, look)
        for (
            part
        ) in "first_run task tables documents chat outside schedules workflows three_jobs settings in_english".split():  # noqa: SIM905
            getattr(tour, part)()
        assert (faults, '"level":"error"' in site.log.read_text()) == ([], False)
