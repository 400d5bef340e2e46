from playwright.sync_api import expect

from tests.support.browser import button

SKILL = "---\nname: leave\ndescription: 請假\n---\n"


def test_a_skills_earlier_version_is_seen_and_restored(visit, site, me, screen):
    path = f"/skills/{me.post('/skills', markdown=SKILL + '先問主管')['id']}"
    page = visit(site, path, me)
    page.get_by_label("SKILL.md").fill(SKILL + "直接請假")
    button(page, "儲存").click()
    expect(page.get_by_text("已儲存。")).to_be_visible()
    button(page, "版本").click()
    button(page, "查看修改").first.click()
    expect(page.locator('[data-sign="-"]')).to_have_text("先問主管")
    button(page, "復原這次修改").click()
    expect(page.get_by_label("SKILL.md")).to_have_value(SKILL + "先問主管")
    assert me.get(path)["version"] == 3


def test_a_viewer_cannot_read_what_was_taken_out_before_an_item_was_shared(visit, site, team, me):
    viewer = team.person()
    document = me.post("/documents", title="頁", markdown="薪資")["id"]
    me.patch(f"/documents/{document}", version=1, markdown="公告")
    table = me.upload("/tables/import", "名稱\n薪資\n".encode(), "表.csv")["id"]
    me.delete(f"/records/{me.all(f'/tables/{table}/records')[0]['id']}")
    for kind, item, history in (("documents", document, "versions"), ("tables", table, "changes")):
        me.share(item, {f"user:{viewer.id}": "view"})
        assert viewer.request("GET", f"/{kind}/{item}/{history}").status_code == 403
        page = visit(site, f"/{kind}/{item}", viewer)
        expect(page.get_by_role("link", name="下載").first).to_be_visible()
        expect(button(page, "版本").or_(button(page, "變更紀錄"))).to_have_count(0)
