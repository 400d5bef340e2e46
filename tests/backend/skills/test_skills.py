import importlib
import io
import zipfile

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from tests.support.files import picture
from tests.support.model import call

SKILL = "---\nname: expense-report\ndescription: 請款時用。\n---\n\n先核對發票。\n"


def zipped(entries):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in entries.items():
            archive.writestr(name, each)
    return content.getvalue()


@pytest.fixture
def skilled(team, me):
    folder = {
        "a/SKILL.md": SKILL,
        "a/references/rates.md": "每公里 6 元",
        "a/logo.png": picture(),
        "__MACOSX/a/._x": "x",
    }
    skill = me.upload("/skills/import", zipped(folder), "skill.zip")
    assert (skill["files"], skill["left_out"]) == (["references/rates.md"], ["logo.png"])
    agent = team.agent(skills=[skill["id"]], tools=["list_skills", "read_skill", "create_skill", "change_skill"])
    me.share(skill["id"], {f"agent:{agent}": "edit"})
    return agent, skill["id"]


@pytest.mark.parametrize(
    "content",
    [
        SKILL.replace("\n", "\r\n").encode("utf-8-sig"),
        SKILL.encode("utf-16"),
        SKILL.encode("big5"),
        SKILL.replace("name: expense-report", "name: Expense Report\nusage: a: b").encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_skill(me, content):
    skill = me.upload("/skills/import", content, "SKILL.md")
    assert (skill["name"], skill["description"]) == ("expense-report", "請款時用。")


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"SKILL.md": SKILL, "../out.txt": "x"}, "資料夾外面"),
        ({"SKILL.md": SKILL, "..\\out.txt": "x"}, "資料夾外面"),
        ({"SKILL.md": SKILL, "large.txt": "0" * 21 * 2**20}, "20 MB"),
        ({"a/SKILL.md": SKILL, "b/SKILL.md": SKILL}, "2 個"),
        ({"SKILL.md": "只有做法"}, "name"),
    ],
    ids=["up", "up on Windows", "large", "two", "no heading"],
)
def test_a_bad_zip_is_refused_with_its_cause(me, entries, words):
    refused = me.request("POST", "/skills/import", files={"file": ("skill.zip", zipped(entries))})
    assert (refused.status_code in (413, 422), words in refused.text, me.all("/skills")) == (True, True, [])


def test_a_subtask_loads_a_skill_on_demand_and_the_coordinator_never(at_work, skilled):
    work = at_work(agent=skilled[0], text="/expense-report")
    assert ("use_skill" in work.first_run.tools, "核對發票" in work.first_run.text + work.round.text) == (False, False)
    assert "expense-report: 請款時用。" in work.round.text
    loaded, file = work.do(
        call("use_skill", name="expense-report"), call("use_skill", name="expense-report", file="references/rates.md")
    )
    assert (loaded["instructions"], file["content"]) == ("先核對發票。", "每公里 6 元")


@pytest.mark.parametrize("change", ["closed", "trashed"])
def test_a_ticked_skill_stops_counting(me, at_work, skilled, change):
    agent, skill = skilled
    work = at_work(agent=agent)
    me.share(skill, {}) if change == "closed" else me.delete(f"/skills/{skill}")
    assert "error" in work.do(call("use_skill", name="expense-report"))[0]
    assert "use_skill" not in at_work(agent=agent).round.tools


def test_in_a_chat_a_slash_puts_the_skill_after_the_instructions(team, model, skilled):
    for text, loaded in {"請用/expense-report報高鐵票": True, "a/expense-report": False}.items():
        team.conversation(text, agent=skilled[0], mode="chat")
        assert ("先核對發票" in model.take("chat", text).body["messages"][0]["content"]) == loaded


def test_an_agent_creates_a_skill_at_once_and_changes_one_after_a_card(me, at_work, skilled):
    (agent, skill), improved = skilled, SKILL + "再送主管。\n"
    work = at_work(agent=agent)
    made, listed, read = work.do(
        call("create_skill", markdown=SKILL.replace("expense", "travel")),
        call("list_skills"),
        call("read_skill", id=skill),
    )
    assert ([each["id"] for each in listed["skills"]], read["markdown"]) == ([skill, made["id"]], SKILL)
    card = work.ask(call("change_skill", id=skill, version=1, markdown=improved))
    assert me.get(f"/skills/{skill}")["markdown"] == SKILL
    work.answer(card)
    assert me.get(f"/skills/{skill}")["markdown"] == improved
    assert [each["agent"] for one in (skill, made["id"]) for each in me.all(f"/skills/{one}/versions")] == [
        "小幫手",
        None,
        "小幫手",
    ]
    assert me.request("PATCH", f"/skills/{skill}", json={"version": 1, "markdown": SKILL}).status_code == 409


def test_each_change_is_a_version_that_editors_can_read_and_restore(team, me):
    skill = me.post("/skills", markdown=SKILL)["id"]
    path, renamed = f"/skills/{skill}", SKILL.replace("expense", "travel")
    me.share(
        skill, {f"user:{(editor := team.person('陳志明')).id}": "edit", f"user:{(viewer := team.person()).id}": "view"}
    )
    editor.patch(path, version=1, markdown=renamed)
    assert editor.patch(path, version=2, markdown=renamed)["version"] == 2
    assert me.get(f"{path}/versions/2") == {"number": 2, "markdown": renamed, "before": SKILL}

    refused = [
        me.request("POST", f"{path}/restore", json={"number": 1, "version": 1}),
        me.request("GET", f"{path}/versions/3"),
        viewer.request("GET", f"{path}/versions"),
        viewer.request("GET", f"{path}/versions/1"),
    ]
    assert [each.status_code for each in refused] == [409, 404, 403, 403]
    assert me.post(f"{path}/restore", number=1, version=2)["markdown"] == SKILL
    assert [(each["number"], each["person"], each["title"]) for each in me.all(f"{path}/versions")] == [
        (3, "林怡君", "expense-report"),
        (2, "陳志明", "travel-report"),
        (1, "林怡君", "expense-report"),
    ]


def test_a_skill_from_before_versions_gets_its_text_as_its_oldest(site, me):
    skill = me.post("/skills", markdown=SKILL)["id"]
    me.patch(f"/skills/{skill}", version=1, markdown=SKILL + "再送主管。")

    def migrate_again(connection):
        connection.execute(sa.text("DROP TABLE skillversion"))
        with Operations.context(MigrationContext.configure(connection)):
            importlib.import_module("backend.migrations.versions.0010_skill_versions").upgrade()

    async def migrate(db):
        await (await db.connection()).run_sync(migrate_again)

    site.call(migrate)
    assert [(each["number"], each["person"]) for each in me.all(f"/skills/{skill}/versions")] == [(2, "林怡君")]
    me.patch(f"/skills/{skill}", version=2, markdown=SKILL)
    assert me.post(f"/skills/{skill}/restore", number=2, version=3)["markdown"] == SKILL + "再送主管。"
