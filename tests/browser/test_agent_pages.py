import re

from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.client import unique
from tests.support.waiting import eventually


def link(page, name):
    return page.get_by_role("main").get_by_role("link", name=name, exact=True)


def test_an_owner_makes_an_agent_and_sets_it_up_with_a_key_of_their_own(visit, site, team, me, model, screen):
    other = team.add_model()
    page = visit(site, "/keys", me)
    button(page, "新增金鑰").click()
    page.get_by_label("名稱").fill("部門金鑰")
    page.get_by_label("API 金鑰").fill("sk-my-own-secret")
    page.get_by_label("供應商").select_option("openai")
    button(page, "儲存").click()
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_text("部門金鑰openai")

    page.goto("/agents")
    button(page, "新增 AI Agent").click()
    page.get_by_label("名稱").fill("報價專員")
    page.get_by_label("預設 AI 模型").select_option(team.default_model)
    button(page, "建立").click()
    page.wait_for_url(re.compile("/agents/.+"))
    agent = page.url.rpartition("/")[2]
    page.get_by_role("textbox", name="指示").fill("先查價目表")
    page.reload()
    expect(page.get_by_role("textbox", name="指示")).to_have_value("先查價目表")
    page.get_by_role("checkbox", name=other, exact=True).check()
    page.get_by_role("combobox", name="openai").select_option(label="部門金鑰")
    button(page, "儲存").click()
    expect(page.get_by_text("目前的版本")).to_be_visible()
    link(page, "工具").click()
    page.get_by_role("checkbox", name="寄送 Email").check()
    expect(page.get_by_text("全站用量報表")).to_have_count(0)
    button(page, "儲存").click()
    eventually(lambda: me.get(f"/agents/{agent}")["tools"] == ["send_email"])

    assert me.get(f"/agents/{agent}")["allowed_models"] == [team.default_model, other]
    team.started(agent=agent)
    assert model.run("先查價目表").headers["authorization"] == "Bearer sk-my-own-secret"
    assert "sk-my-own-secret" not in page.content() + site.log.read_text()


def test_an_earlier_version_of_the_instructions_can_be_restored(visit, site, team, me, screen):
    agent = team.agent(instructions="第一版")
    page = visit(site, f"/agents/{agent}", me)
    page.get_by_role("textbox", name="指示").fill("第二版")
    button(page, "儲存").click()
    button(page, "查看版本").click()
    expect(page.get_by_role("dialog")).to_contain_text("第一版")
    button(page, "還原成這個版本").click()

    expect(page.get_by_role("textbox", name="指示")).to_have_value("第一版")
    assert me.get(f"/agents/{agent}")["instructions"] == "第一版"


def test_a_shared_agent_rings_the_bell_and_goes_with_the_trash(visit, site, team, me, screen):
    colleague = team.person(name := unique("陳志明"))
    agent = team.agent(name="翻譯員")
    page, theirs = visit(site, f"/agents/{agent}?tab=permissions", me), visit(site, "/chat", colleague)
    expect(theirs.get_by_text("還沒有可以用的 AI Agent")).to_be_visible()
    page.get_by_role("main").get_by_role("searchbox").fill(name)
    button(page, f"加入 {name}").click()
    expect(page.get_by_role("combobox", name=name)).to_have_value("view")

    if screen == "phone":
        button(theirs, "打開清單").click()
    expect(button(theirs, "分享給你的項目")).to_have_text("1")
    button(theirs, "分享給你的項目").click()
    theirs.get_by_role("link", name="翻譯員").click()
    expect(theirs.get_by_role("textbox", name="指示")).to_be_disabled()
    page.get_by_role("combobox", name=name).select_option("edit")
    eventually(lambda: colleague.request("PATCH", f"/agents/{agent}", json={"description": "中英對譯"}).is_success)

    button(page, "移到垃圾桶").click()
    button(page.get_by_role("dialog"), "移到垃圾桶").click()
    expect(button(page, "還原")).to_be_visible()
    assert colleague.all("/agents") == []
    button(page, "還原").click()
    expect(page.get_by_text("垃圾桶是空的。")).to_be_visible()
    assert [each["id"] for each in colleague.all("/agents")] == [agent]


def test_sharing_a_page_with_an_agent_shows_who_reaches_it_through_that_agent(visit, site, team, me, screen):
    colleague, caller_owner = team.person("直接使用的人"), team.person("叫用專家的人")
    agent = team.agent(name="價目專家")
    me.share(agent, {f"user:{colleague.id}": "view", f"agent:{team.agent(caller_owner)}": "view"})
    document = me.post("/documents", title="價目表", markdown="內容")["id"]
    page = visit(site, f"/documents/{document}", me)
    button(page, "權限").click()
    expect(page.get_by_role("listitem").filter(has_text="價目專家")).to_contain_text(
        "林怡君、直接使用的人、叫用專家的人"
    )
    button(page, "加入 價目專家").click()
    expect(page.get_by_role("list", name="權限")).to_contain_text("叫用專家的人")

    page.goto(f"/agents/{agent}?tab=tools")
    expect(page.get_by_role("region", name="它碰得到的東西")).to_contain_text("價目表")


def test_the_picker_offers_agents_that_allow_conversations_and_finds_them_by_words(
    visit, site, team, me, model, screen
):
    for number in range(7):
        team.agent(name=f"一般助理 {number}")
    team.agent(name="預算專員", description="編列年度預算", instructions="懂預算")
    team.agent(name="預算幕僚", allow_chat=False)
    page = visit(site, "/chat", me)
    picker = page.get_by_role("region", name="挑選 AI Agent")
    expect(picker.get_by_role("button")).to_have_count(6)
    picker.get_by_role("searchbox").fill("預算")
    expect(picker.get_by_role("button")).to_have_count(1)
    picker.get_by_role("button").click()
    expect(picker.get_by_role("button", pressed=True)).to_contain_text("預算專員")
    page.reload()
    expect(picker.get_by_role("button", pressed=True)).to_contain_text("預算專員")

    page.get_by_role("textbox", name="訊息").fill("你好")
    button(page, "送出").click()
    model.take("chat", "懂預算").say("你好")


def test_saving_one_field_leaves_anothers_edits_and_the_form_then_shows_them(visit, site, team, me):
    agent = team.agent(instructions="第一版")
    page = visit(site, f"/agents/{agent}", me)
    page.get_by_label("任務模式點數上限").fill("77")
    me.patch(f"/agents/{agent}", instructions="同事改的", allow_chat=False)
    button(page, "儲存").click()
    expect(page.get_by_role("textbox", name="指示")).to_have_value("同事改的")
    assert [me.get(f"/agents/{agent}")[name] for name in ("task_credit_cap", "allow_chat")] == [77, False]

    page.get_by_role("textbox", name="指示").fill("寫到一半")
    me.patch(f"/agents/{agent}", task_credit_cap=88)
    page.reload()
    expect(page.get_by_label("任務模式點數上限")).to_have_value("88")
    button(page, "捨棄修改").click()
    expect(page.get_by_role("textbox", name="指示")).to_have_value("同事改的")


def test_instructions_that_began_from_an_older_version_do_not_overwrite_a_newer_one(visit, site, team, me):
    agent = team.agent(instructions="第一版")
    page = visit(site, path := f"/agents/{agent}", me)
    page.get_by_role("textbox", name="指示").fill("我的版本")
    me.patch(path, instructions="同事改的")
    button(page, "儲存").click()
    expect(page.locator(".newer-version")).to_contain_text("同事改的")
    page.reload()
    expect(page.get_by_role("textbox", name="指示")).to_have_value("我的版本")
    expect(page.locator(".newer-version")).to_contain_text("同事改的")
    assert me.get(path)["instructions"] == "同事改的"
    button(page, "把我的內容存成最新版").click()
    eventually(lambda: me.get(path)["instructions"] == "我的版本")


def test_ticking_a_tool_keeps_what_a_colleague_ticked_and_unticked_meanwhile(visit, site, team, me):
    agent = team.agent(tools=["fetch_page", "read_document"])
    page = visit(site, f"/agents/{agent}?tab=tools", me)
    page.get_by_role("checkbox", name="寄送 Email").check()
    me.patch(f"/agents/{agent}", tools=["read_document", "create_chart"])
    button(page, "儲存").click()
    eventually(lambda: me.get(f"/agents/{agent}")["tools"] == ["read_document", "create_chart", "send_email"])


def test_an_owner_who_adds_data_or_a_key_is_asked_whom_the_agent_may_work_for(visit, site, team, me):
    maker, agent = team.person("陳志明"), team.agent()
    maker.bring_into(project := maker.post("/projects", name="p")["id"], me)
    team.agent(maker, project_id=project)
    me.post("/keys", name="我的金鑰", provider="openai", api_key="sk-mine")
    page = visit(site, f"/agents/{agent}?tab=tools", me)
    question = page.get_by_role("combobox", name="它可以替誰工作")
    button(page, "加入資料").click()
    expect(page.get_by_role("dialog")).to_contain_text("林怡君、陳志明")
    expect(question.locator(":checked")).to_have_text("只有我")
    page.locator("input[type=file]").set_input_files({"name": "薪資.txt", "mimeType": "text/plain", "buffer": b"123"})
    page.get_by_role("dialog").locator("[type=submit]").click()
    expect(page.get_by_role("region", name="它碰得到的東西").get_by_role("listitem")).to_have_text("薪資")

    link(page, "權限").click()
    expect(page.get_by_role("list", name="權限")).to_contain_text("只在 林怡君 自己的對話裡")
    question.select_option(label="我和同事")
    expect(page.get_by_role("list", name="權限")).to_contain_text("林怡君、陳志明")

    link(page, "基本").click()
    page.get_by_role("combobox", name="openai").select_option(label="我的金鑰")
    question.select_option(label="只有我")
    button(page, "儲存").click()
    assert not eventually(lambda: (now := me.get(f"/agents/{agent}"))["keys"] and now)["serves_others"]
