import re

from playwright.sync_api import expect

from tests.support.browser import box, button, open_sidebar
from tests.support.http_server import HttpServer, Response
from tests.support.mcp_servers import Issuer, Shop
from tests.support.model import call, chart
from tests.support.services import StandIn
from tests.support.working import Working


def test_a_skill_is_written_ticked_and_completed_after_a_slash(visit, site, team, me, model, screen):
    agent, page = team.agent(), visit(site, "/skills", me)
    button(page, "新增技能").click()
    for label, text in {"代號": "請款流程", "什麼時候用": "請款: 報帳時", "做法": "先核對發票。"}.items():
        page.get_by_label(label).fill(text)
    button(page, "建立").click()
    expect(page.get_by_label("SKILL.md")).to_have_value(re.compile("先核對發票"))
    page.goto(f"/agents/{agent}?tab=skills")
    page.get_by_role("checkbox", name="請款流程").check()
    button(page, "儲存").click()
    expect(page.get_by_text("已儲存")).to_be_visible()

    page.goto(f"/chat?agent={agent}")
    box(page).fill("/請")
    expect(page.get_by_role("option", name="/請款流程")).to_be_visible()
    box(page).press("Enter")
    expect(box(page)).to_have_value("/請款流程 ")
    box(page).press("Enter")
    asked = model.take("chat")
    asked.say("好。")
    assert "先核對發票" in asked.text


def test_a_server_is_added_signed_in_to_ticked_and_used_after_a_card(visit, site, team, me, watch):
    with Shop(Issuer()) as shop:
        agent, page = team.agent(), visit(site, "/mcp", me, also=shop.url.removesuffix("/mcp"))
        button(page, "加入伺服器").click()
        page.get_by_label("名稱").fill("訂單系統")
        page.get_by_label("位址").fill(shop.url)
        button(page, "連線並加入").click()
        page.get_by_role("link", name="登入").click()
        page.get_by_text("2 個工具").click()
        expect(page.get_by_label("place_order 要先經過同意")).to_be_checked()
        page.goto(f"/agents/{agent}?tab=tools")
        button(page, "全選或全不選").click()
        button(page, "儲存").click()
        expect(page.get_by_text("已儲存")).to_be_visible()

        work = Working(team, agent)
        work.round.reply(call(me.get(f"/agents/{agent}")["tools"][0], product="<b>茶</b>", count=2))
        card = watch(work.task).get_by_role("group", name="訂單系統 · place_order")
        expect(card).to_contain_text("product<b>茶</b>count2")
        button(card, "同意").click()
        assert (work.results(), shop.placed) == ([{"result": "placed"}], [("<b>茶</b>", 2)])


def test_a_template_searches_with_the_admins_service_and_the_search_is_listed(visit, site, team, me):
    with StandIn("searxng") as searxng:
        form = visit(site, "/services", team.admin).get_by_role("region", name="網路搜尋")
        form.get_by_role("combobox").select_option("searxng")
        form.get_by_label("位址").fill(searxng.url)
        searxng.refusals.append(Response(403))
        button(form, "測試並儲存").click()
        expect(form.get_by_role("alert")).to_contain_text("JSON")
        button(form, "測試並儲存").click()
        expect(form.page.get_by_text("查詢成功")).to_be_visible()

        page = visit(site, "/agents", me)
        button(page, "建立研究員").click()
        expect(page.get_by_role("heading", name="研究員")).to_be_visible()
        me.patch(
            path := page.url.removeprefix(site.url),
            allowed_models=[team.default_model],
            default_model=team.default_model,
        )
        Working(team, path.rpartition("/")[2]).do(call("web_search", query="茶"))
    page.goto("/api-usage")
    expect(page.get_by_role("row").last).to_contain_text("網路搜尋SearXNG")


def test_a_card_allows_a_host_and_a_chart_shows_in_its_page(team, watch, screen):
    work = Working(team, team.agent(tools=["fetch_page", "create_chart", "create_document"]))
    page = watch(work.task)
    with HttpServer(lambda _: Response(200, b"Plain", {"Content-Type": "text/plain"})) as web:
        work.round.reply(call("fetch_page", url=f"{web.url}/a?{'long' * 50}"))
        page.get_by_label("這段對話讀取 127.0.0.1 時不再問我").check()
        button(page, "同意").click()
        work.results()
        _, drawn = work.do(call("fetch_page", url=f"{web.url}/b"), chart())
    work.do(call("create_document", title="報告", markdown=drawn["markdown"]))
    for output in ("各區營收 檔案", "報告 文件頁面"):
        page.goto(work.task.path.replace("conversations", "chat"))
        open_sidebar(page).get_by_role("link", name=output).click()
        expect(page.get_by_role("img", name="各區營收")).to_have_js_property("naturalWidth", 1280)
