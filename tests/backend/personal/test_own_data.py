import io
import zipfile

import orjson
import pytest
import sqlalchemy as sa

from backend.core.files import file_path
from backend.operations.backup import tables_of
from backend.sharing.tables import Item
from tests.support.client import PASSWORD, Workflow, unique
from tests.support.model import call, chart
from tests.support.waiting import eventually


@pytest.fixture
def mark():
    return unique("private")


@pytest.fixture
def files(team, me, model, at_work, settle, mark):
    """One of everything that is mine alone, each with the mark in it. Returns the names of its stored files."""
    agent, attached = (
        team.agent(name=mark, instructions=mark, tools=["create_chart"]),
        me.attach(mark.encode(), f"{mark}.txt"),
    )
    work = at_work(agent=agent, text=mark, attached=[attached])
    picture = work.do(chart(title=mark), call("record_output", title="筆記", text=mark))[0]["id"]
    work.end()
    me.post("/documents", title="子", markdown=mark, parent_id=me.post("/documents", title=mark, markdown=mark)["id"])
    me.upload("/tables/import", f"a\n{mark}\n".encode(), "名單.csv")
    me.post("/skills", markdown=f"---\nname: s\ndescription: {mark}\n---")
    me.post("/schedules", agent_id=agent, text=mark, cron="0 0 29 2 *")
    me.post("/keys", name="k", provider="openai", api_key="sk-SECRET")
    assert Workflow(me, f"name: {mark}\nresult: {mark}").run().result == mark
    settle()
    return attached, picture


def test_the_export_has_all_of_mine_and_no_secret(team, me, files, mark):
    team.person().post("/documents", title="別人的", markdown="x")
    archive = zipfile.ZipFile(io.BytesIO(me.request("GET", "/me/export").content))
    contents = {name: archive.read(name) for name in archive.namelist()}
    folders = {"agents", "attachments", "conversations", "documents", "files", "skills", "tables", "workflows"}
    assert {name.partition("/")[0] for name in contents} == {"account.json", "usage.csv", *folders}
    assert orjson.loads(contents["account.json"])["schedules"][0]["text"] == mark
    assert [content.decode() for name, content in contents.items() if name.endswith("筆記.md")] == [mark]
    assert [
        name for name, content in contents.items() if b"SECRET" in content or b"argon2" in content or "別人" in name
    ] == []


def test_removal_erases_what_was_mine_alone_and_keeps_what_i_shared(site, team, me, files, mark, settle):
    async def tables_with_the_mark(db):
        return [
            name for name, table in (await tables_of(db)).items() if mark in str((await db.run(sa.select(table))).all())
        ]

    colleague, agent, page = team.person(), team.agent(), me.post("/documents", title="給 AI 的", markdown="m")["id"]
    me.share(agent, {f"user:{colleague.id}": "view"})
    me.share(page, {f"agent:{agent}": "view"})
    assert len(site.call(tables_with_the_mark)) > 10
    assert me.request("POST", f"/users/{me.id}/remove", json={"email": colleague.email}).status_code == 422
    me.post(f"/users/{me.id}/remove", email=me.email)
    eventually(lambda: not any(file_path(each).exists() for each in files))
    settle()  # or a table of records might be dropped while it is searched
    eventually(lambda: not site.call(tables_with_the_mark))
    assert me.request("GET", "/me").status_code == 401
    assert me.request("POST", "/login", json={"email": me.email, "password": PASSWORD}).status_code == 401
    assert [each["id"] for each in colleague.all("/agents")] == [agent]
    assert site.call(lambda db: db.get(Item, page)).name == "給 AI 的"
    team.admin.post("/users", email=me.email, name="n", password=PASSWORD)


def test_one_sign_in_ends_another(site, me):
    agent = {
        "User-Agent": "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile Safari/604.1"
    }
    cookies = dict(me.request("POST", "/session", agent, json={"email": me.email, "password": PASSWORD}).cookies)
    site.http.cookies.clear()
    mine, phone = me.all("/me/sign-ins")
    assert (mine["current"], phone["current"], phone["name"]) == (True, False, "Safari · iPhone")
    me.delete(f"/me/sign-ins/{phone['id']}")
    assert site.http.get(f"{site.url}/api/v1/me", headers={"Cookie": "=".join(*cookies.items())}).status_code == 401
