from playwright.sync_api import expect

from tests.support.browser import box, button, downloaded, payload
from tests.support.client import Workflow
from tests.support.waiting import eventually


def test_a_workflow_is_built_in_forms_and_yaml_and_watched_as_it_runs(visit, site, team, me, model, mailbox, screen):
    page = visit(site, "/workflows", me)
    dialog, graph = page.get_by_role("dialog"), page.get_by_role("group", name="流程圖")
    button(page, "新增工作流").click()
    dialog.get_by_label("名稱").fill("開發信")
    button(page, "建立").click()
    graph.get_by_role("button", name="草稿").click()
    dialog.get_by_role("combobox", name="模型").select_option(team.default_model)
    button(dialog, "儲存").click()
    expect(dialog).to_have_count(0)

    button(page, "新增步驟").click()
    dialog.get_by_label("步驟名稱").fill("寄出")
    dialog.get_by_label("種類").select_option("tool")
    dialog.get_by_role("combobox", name="工具").select_option("send_email")
    for name, value in {"收件人": "buyer@example.com", "主旨": "{{ steps.沒有 }}", "內文": ""}.items():
        dialog.get_by_role("textbox", name=name, exact=True).fill(value)
    button(dialog, "steps.草稿").click()
    button(dialog, "儲存").click()
    expect(dialog.get_by_role("alert")).to_contain_text("找不到步驟「沒有」")
    dialog.get_by_role("textbox", name="主旨").fill("報價")
    button(dialog, "儲存").click()
    expect(graph).to_contain_text("寄送 Email")
    expect(dialog).to_have_count(0)

    for node, label, name in (("開始", "名稱", "產品"), ("草稿", "步驟名稱", "初稿"), ("初稿", "步驟名稱", "草稿")):
        graph.get_by_role("button", name=node).first.click()
        dialog.get_by_label(label, exact=True).fill(name)
        button(dialog, "儲存").click()
        expect(dialog).to_have_count(0)

    page.get_by_role("link", name="YAML", exact=True).click()
    yaml = page.get_by_role("textbox", name="YAML")
    saved = yaml.input_value()
    yaml.fill(saved.replace("  - id: 草稿\n", "  - id: 草稿\n    needs: [寄出]\n"))
    button(page, "儲存").click()
    expect(page.get_by_role("alert")).to_contain_text("步驟「草稿」，第 5 行：這些步驟互相等待")
    yaml.fill(saved + 'result: "寄好了：{{ steps.草稿 }}"\n')
    button(page, "儲存").click()
    expect(page.get_by_role("alert")).to_have_count(0)

    button(page, "執行").click()
    dialog.get_by_label("產品").fill("烏龍茶")
    button(page, "開始執行").click()
    expect(graph.get_by_role("button", name="草稿").first).to_contain_text("進行中")
    model.take("step", "烏龍茶").say("好喝的茶")
    expect(page.get_by_role("group", name="寄送 Email")).to_contain_text("好喝的茶")
    button(page, "同意").click()
    expect(page.get_by_text("寄好了：好喝的茶")).to_be_visible()
    expect(page.get_by_role("group", name="寄送 Email")).to_contain_text("已同意")
    graph.get_by_role("button", name="草稿").first.click()
    expect(dialog).to_contain_text("用三句話介紹：烏龍茶")
    assert [each["Subject"] for each in mailbox.messages if each["Reply-To"] == me.email] == ["報價"]


def test_a_workflow_is_imported_taken_back_a_version_exported_and_shared(visit, site, team, me):
    page = visit(site, "/workflows", me)
    button(page, "匯入").click()
    page.get_by_label("檔案").set_input_files(payload("a.yaml", b"name: First\n"))
    button(page.get_by_role("dialog"), "匯入").click()
    page.get_by_role("button", name="開始").click()
    page.get_by_label("工作流名稱").fill("Second")
    button(page, "儲存").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Second")
    button(page, "版本").click()
    page.get_by_role("dialog").get_by_role("listitem").last.get_by_role("button").click()
    page.get_by_role("dialog").get_by_role("button", name="還原").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("First")
    button(page, "關閉").click()
    assert downloaded(page, "下載 YAML") == ("First.yaml", b"name: First\n")
    button(page, "權限").click()
    expect(page.get_by_role("dialog")).to_contain_text("問模型花的是 林怡君 的點數")


def test_an_answering_workflow_turns_task_mode_off(visit, site, team, me):
    workflow = Workflow(me, 'name: 回聲\ninputs: [{name: text}]\nresult: "你說：{{ inputs.text }}"')
    page = visit(site, f"/agents/{team.agent()}", me)
    page.get_by_label("由工作流回覆").select_option(workflow.id)
    button(page, "儲存").click()
    expect(page.get_by_text("已儲存")).to_be_visible()
    page.goto("/chat")
    expect(page.get_by_text("這個 AI Agent 由工作流回覆，不能使用任務模式。")).to_be_visible()
    expect(page.get_by_role("radio", name="任務")).to_be_disabled()
    box(page).fill("早安")
    button(page, "送出").click()
    expect(page.get_by_role("log")).to_contain_text("你說：早安")


TWO_STEPS = "name: n\nsteps: [{id: 甲, prompt: A}, {id: 乙, prompt: B}]\n"


def test_a_restored_yaml_draft_conflicts_with_a_newer_version_and_loses_no_text(visit, site, me):
    workflow, mine, theirs = Workflow(me, TWO_STEPS), "name: 我的\n", "name: 同事的\n"
    page = visit(site, f"{workflow.path}?tab=yaml", me)
    (yaml := page.get_by_role("textbox", name="YAML")).fill(mine)
    workflow.save(theirs)
    page.reload()
    expect(yaml).to_have_value(mine)
    button(page, "儲存").click()
    expect(newer := page.get_by_role("region", name="最新的版本")).to_contain_text("同事的")
    assert (me.get(workflow.path)["yaml"], yaml.input_value()) == (theirs, mine)
    button(page, "把我的內容存成最新版").click()
    expect(newer).to_have_count(0)
    eventually(lambda: page.evaluate("true") and me.get(workflow.path)["yaml"] == mine)


def test_a_step_form_keeps_its_draft_and_a_colleagues_changes(visit, site, me):
    workflow = Workflow(me, TWO_STEPS)
    page = visit(site, workflow.path, me)
    dialog, step = page.get_by_role("dialog"), page.get_by_role("button", name="乙")
    prompt = dialog.get_by_label("要模型做什麼")
    step.click()
    prompt.fill("我的")
    button(dialog, "新增欄位").click()
    dialog.get_by_role("textbox", name="名稱", exact=True).fill("嚴重")
    dialog.get_by_label("型別").select_option("boolean")
    page.reload()
    step.click()
    expect(prompt).to_have_value("我的")
    workflow.save(TWO_STEPS.replace("[", "[{id: 新的, prompt: N}, ").replace("A", "同事的"))
    button(dialog, "儲存").click()
    expect(dialog).to_have_count(0)
    saved = me.get(workflow.path)["yaml"]
    assert [each for each in ("新的", "同事的", "我的", "嚴重", "boolean") if each not in saved] == []

    step.click()
    prompt.fill("再改一次")
    dialog.get_by_role("checkbox", name="嚴重").click()
    workflow.save(saved.replace("我的", "他也改了"))
    button(dialog, "儲存").click()
    expect(dialog.get_by_role("region", name="最新的版本")).to_contain_text("他也改了")
    button(dialog, "把我的內容存成最新版").click()
    expect(dialog).to_have_count(0)
    saved = me.get(workflow.path)["yaml"]
    assert [each in saved for each in ("再改一次", "同事的", "嚴重")] == [True, True, False]


def test_the_owner_stops_a_colleagues_run_opens_an_item_and_confirms_a_change(visit, site, team, me, model, screen):
    workflow, colleague = Workflow(me, TWO_STEPS), team.person("陳同事")
    salaries, _ = (me.post("/documents", title=each, markdown="m")["id"] for each in ("薪資表", "價目表"))
    me.share(workflow.id, {f"user:{colleague.id}": "edit"})
    colleague.patch(workflow.path, version=1, yaml=f"name: n\nsteps: [{{id: 甲, prompt: Read {salaries}}}]\n")
    run = workflow.run(colleague)
    asked = model.take("step")
    page = visit(site, f"{workflow.path}?tab=runs", me)
    expect(row := page.get_by_role("listitem").filter(has_text="陳同事")).to_contain_text("進行中")
    button(row, "停止").click()
    expect(row).to_contain_text("已停止")
    asked.say("Read.")
    assert run.ended()["status"] == "stopped"

    page.get_by_role("link", name="可用的資料").click()
    button(page, "開放「價目表」").click()
    page.get_by_role("combobox", name="價目表").select_option("edit")
    button(page, "查看並確認").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text("薪資表")
    button(page, "確認這些修改").click()
    expect(page.get_by_role("region", name="你在步驟裡指定的")).to_contain_text("薪資表")
    reach = me.get(f"{workflow.path}/reach")
    assert (reach["changed_by"], [(each["name"], each["level"]) for each in reach["opened"]]) == (
        [],
        [("價目表", "edit")],
    )
