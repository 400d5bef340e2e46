from playwright.sync_api import expect

from tests.support.browser import box, button, open_sidebar, sidebar
from tests.support.model import call, delegate, goal, write

EMPTY = ["還沒有目標。傳一則訊息告訴 AI 要做什麼。", "還沒有子任務。", "還沒有產出。", "還沒有背景資料。"]


def part(page, name):
    return sidebar(page).get_by_role("region", name=name)


def test_it_starts_open_on_a_wide_screen_and_closed_on_a_narrow_one_and_the_choice_is_remembered(watch, team, screen):
    first, second = team.conversation(), team.conversation()
    page, wide = watch(first), screen == "desktop"
    toggle = page.locator(".top-bar").get_by_role("button").last
    expect(toggle).to_have_attribute("title", "關閉側欄" if wide else "打開側欄")
    expect(sidebar(page)).to_be_visible(visible=wide)

    toggle.click()
    page.goto(f"/chat/{second.id}")
    expect(page.get_by_role("heading", level=1, include_hidden=True)).not_to_be_empty()
    expect(sidebar(page)).to_be_visible(visible=not wide)
    if not wide:
        assert sidebar(page).bounding_box()["width"] == 390
        expect(box(page)).to_be_hidden()
        button(sidebar(page), "關閉側欄").click()
        expect(box(page)).to_be_visible()


def test_it_spins_until_its_content_has_come(watch, team):
    first, second = team.planned(goal("g", "第一個目標")), team.conversation()
    page, held, holding = watch(second), [], False

    def relay(socket):
        server = socket.connect_to_server()
        server.on_message(lambda message: held.append((socket, message)) if holding else socket.send(message))

    page.route_web_socket("**/_event/**", relay)
    page.reload()
    expect(part(page, "目標")).to_be_visible()
    holding = True
    page.locator(f"a[href='/chat/{first.id}']").click()
    expect(sidebar(page).get_by_role("progressbar")).to_be_visible()
    expect(sidebar(page).get_by_role("region")).to_have_count(0)

    holding = False
    for socket, message in held:
        socket.send(message)
    expect(part(page, "目標")).to_contain_text("第一個目標")


def test_its_four_parts_follow_the_work_in_two_tabs(watch, team, model, screen):
    expert = team.agent(name="法務顧問")
    task = team.started()
    page = watch(task)
    open_sidebar(page)
    expect(sidebar(page).locator("section > p")).to_have_text(EMPTY)
    expect(sidebar(page).get_by_role("button").first).to_have_text("停止工作")
    other = page.context.new_page()
    other.goto(page.url)
    expect(part(other, "目標")).to_be_visible()

    kinds = ["preference", "decision", "constraint", "fact"]
    model.run().end(
        goal("a", "報告"),
        goal("b", "簡報"),
        goal("c", "海報", status="dropped"),
        write("goal_done", "簡報好了", goal="b"),
        call("set_background", items=[{"key": kind, "kind": kind, "text": "<b>記</b>"} for kind in kinds]),
        delegate("雜事"),
        delegate("審閱", goal="a", expert_id=expert),
        delegate("查數字", goal="a"),
        delegate("排版", goal="a"),
    )
    for tab in (page, other):
        expect(sidebar(tab).get_by_role("heading", level=2)).to_have_text(["目標 3", "進度 4", "產出 0", "背景資料 4"])
        expect(part(tab, "目標").get_by_role("listitem")).to_have_text(["報告進行中", "簡報已完成", "海報已放棄"])
        expect(part(tab, "進度").locator("h3, li")).to_have_text(
            ["報告", "審閱法務顧問專家進行中", "查數字小幫手進行中", "排版小幫手待辦", "其他", "雜事小幫手進行中"]
        )
        expect(part(tab, "背景資料").get_by_role("listitem")).to_have_text(
            [f"<b>記</b>{kind}" for kind in ("偏好", "決定", "限制", "事實")]
        )
    model.always("run", lambda each: each.end())
    model.subtask("審閱").say("沒問題")
    model.subtask("查數字").fail(404)
    expect(part(other, "進度").get_by_role("listitem")).to_contain_text(["完成", "失敗", "進行中", "進行中"])
    expect(sidebar(page).get_by_role("textbox")).to_have_count(0)


def test_a_text_output_opens_in_a_box_to_be_copied(watch, team, screen):
    outputs = [call("record_output", title=title, text=f"# {title}\n\n內文") for title in ("舊的", "新的")]
    page = watch(team.planned(*outputs))
    open_sidebar(page)
    expect(part(page, "產出").get_by_role("listitem")).to_have_text(["舊的文字", "新的文字"])
    part(page, "產出").get_by_role("button").last.click()

    dialog = page.get_by_role("dialog", name="新的")
    button(dialog, "複製").click()
    expect(button(dialog, "已複製")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "# 新的\n\n內文"
    expect(button(dialog, "複製")).to_be_visible()
    button(dialog, "關閉").click()
    expect(dialog).to_have_count(0)
    part(page, "產出").get_by_role("button").last.click()
    expect(dialog).to_be_visible()


def test_an_output_opens_with_the_persons_own_rights(watch, team, me, model, screen):
    agent, colleague = team.agent(tools=["create_document"]), team.person()
    theirs = colleague.post("/documents", title="薪資表", markdown="不能看的內容")["id"]
    colleague.share(theirs, {f"agent:{agent}": "view"})
    page = watch(team.planned(delegate("A"), agent=agent))
    model.subtask("A").reply(
        call("create_document", title="會議紀錄", markdown="**結論**"),
        call("record_output", title="參考", item_id=theirs),
    )

    open_sidebar(page).get_by_role("link", name="會議紀錄 文件頁面").click()
    expect(page.get_by_role("article").locator("strong")).to_have_text("結論")
    page.go_back()
    sidebar(page).get_by_role("link", name="參考").click()
    expect(page.get_by_text("你沒有權限打開這個項目。")).to_be_visible()
    assert not any(secret in page.content() for secret in ("薪資表", "不能看的內容"))


def test_stop_is_grey_without_work_and_otherwise_stops_at_once(watch, team, model, screen):
    task = team.planned(*map(delegate, "ABCD"))
    running = [model.subtask(title) for title in "ABC"]
    page = watch(task)
    stop = button(open_sidebar(page), "停止工作")
    stop.click()
    expect(page.get_by_text("已停止工作。")).to_be_visible()
    expect(part(page, "進度").get_by_role("listitem").last).to_have_text("D小幫手失敗")

    for each in running:
        each.say("好了")
    expect(stop).to_be_disabled()
    expect(stop).to_have_attribute("title", "現在沒有進行中的工作。")
    assert task.written == []


def test_a_super_admin_reads_the_messages_but_gets_an_empty_sidebar(visit, site, team, model, screen):
    task = team.started("同事的要求")
    page = visit(site, "/conversations", site.admin)
    page.locator(f"a[href='/chat/{task.id}']").click()
    expect(page.get_by_role("log")).to_contain_text("同事的要求")
    model.run().end(goal("g", "祕密目標"), delegate("A"), write("need_user", "哪一年？"))
    model.subtask("A")
    expect(page.get_by_role("log")).to_contain_text("哪一年？")
    expect(box(page)).to_have_count(0)

    expect(open_sidebar(page).locator("section > p")).to_have_text(EMPTY)
    expect(button(page, "停止工作")).to_be_disabled()
    expect(button(page, "停止工作")).to_have_attribute("title", "現在沒有進行中的工作。")


def test_a_super_admin_who_loses_that_right_sees_no_more_of_the_conversation(visit, site, team):
    task, admin = team.conversation("同事的要求"), team.person(admin=True)
    page = visit(site, f"/chat/{task.id}", admin)
    expect(page.get_by_role("log")).to_contain_text("同事的要求")
    site.admin.patch(f"/users/{admin.id}", admin=False)
    expect(page.get_by_text("找不到這段對話")).to_be_visible()
