import io
import zipfile

import pytest
from sqlmodel import delete

from backend.sharing.tables import Item
from tests.support.files import paragraphs_in, rows_in
from tests.support.model import call, chart, delegate, email
from tests.support.waiting import eventually


def record(task):
    return task.person.all(f"{task.path}/record", limit=2)


def opened(task, title):
    return task.person.get(f"{task.path}/record/{next(each['id'] for each in record(task) if each['title'] == title)}")


def test_it_has_each_run_and_subtask_with_its_rounds_and_costs(team, me, model, settle):
    task = team.planned(delegate("甲"), delegate("乙"), credits=0.5, agent=team.agent(instructions="SECRET"))
    model.subtask("甲").reply(
        call("record_output", title="筆記", text="內容"), call("no_such_tool"), text="先記下。", credits=0.25
    )
    model.subtask("甲").say("做完了。", credits=1)
    model.run().fail(401)
    settle()
    shown = [(each["kind"], each["status"], each["rounds"], each["credits"]) for each in record(task)]
    assert shown == [
        ("run", "done", 1, 0.5),
        ("subtask", "done", 2, 1.25),
        ("subtask", "running", 0, 0),
        ("run", "failed", 0, 0),
    ]
    detail = opened(task, "甲")
    first = detail["rounds"][0]
    assert (detail["summary"], first["text"], first["input_tokens"], first["credits"]) == (
        "做完了。",
        "先記下。",
        249,
        0.25,
    )
    assert [(each["tool"], each["status"]) for each in first["calls"]] == [
        ("record_output", "done"),
        ("no_such_tool", "failed"),
    ]
    assert {"name": "text", "value": "內容"} in first["calls"][0]["arguments"]
    assert "SECRET" not in str([detail, opened(task, "")])


def test_of_an_expert_that_the_person_cannot_use_only_tool_names_are_shown(team, me, model):
    owner, agent = team.person(), team.agent()
    expert = team.agent(owner, instructions="SECRET", tools=["run_python"])
    owner.share(expert, {f"agent:{agent}": "view"})
    task = team.planned(delegate("問", expert_id=expert), agent=agent)
    model.subtask("問").reply(call("run_python", code="print('SECRET')"), text="SECRET")
    model.subtask("問").say("答案")
    eventually(lambda: task.subtasks["問"] == "done")
    detail = opened(task, "問")
    assert ("SECRET" in str(detail), detail["summary"], detail["rounds"][0]["calls"][0]["tool"]) == (
        False,
        "答案",
        "run_python",
    )
    owner.share(expert, {f"agent:{agent}": "view", f"user:{me.id}": "view"})
    assert "print('SECRET')" in str(opened(task, "問"))


@pytest.fixture
def with_a_closed_page(team, me, at_work):
    owner, agent = (
        team.person(),
        team.agent(
            tools=[
                "list_documents",
                "read_document",
                "run_python",
                "create_document",
                "create_chart",
                "create_table",
                "send_email",
            ]
        ),
    )
    page = owner.post("/documents", title="SECRET", markdown="SECRET " * 4000)["id"]
    owner.share(page, {f"agent:{agent}": "view"})
    return at_work(agent=agent), page


def test_an_item_that_the_person_cannot_open_is_never_shown(with_a_closed_page):
    work, page = with_a_closed_page
    _, read, _ = work.do(
        call("list_documents"),
        call("read_document", id=page),
        call("run_python", code=f"print(read_text('{page}')[:9])"),
    )
    work.round.reply(call("read_more", id=read["id"], offset=20_000), call("current_time"), text="It says SECRET.")
    work.results()
    detail = opened(work.task, work.title)
    assert [each["withheld"] for turn in detail["rounds"] for each in turn["calls"]] == [True] * 4 + [False]
    assert "SECRET" not in str(detail)


def test_nor_through_a_script_or_a_later_call_or_once_it_is_erased(team, with_a_closed_page):
    work, page = with_a_closed_page
    assert "SECRET" in work.do(call("run_python", code=f"print(read_text('doc_' + '{page[4:]}')[:9])"))[0]["printed"]
    work.do(call("run_python", code="print('It says SECRET.')"))
    assert "SECRET" not in str(opened(work.task, work.title))
    team.site.call(lambda db: db.exec(delete(Item).where(Item.id == page)))
    assert "SECRET" not in str(opened(work.task, work.title))


def test_outputs_come_as_one_zip_and_the_conversation_as_markdown(me, with_a_closed_page, mailbox):
    work, page = with_a_closed_page
    me.patch("/me", current_project_id=me.post("/projects", name="p")["id"])
    work.do(
        *(call("record_output", title="../筆記", text=each) for each in "一二"),
        call("record_output", title="別人的", item_id=page),
        call("create_document", title="報告", markdown="內文"),
        call("create_table", title="名單", columns=[{"name": "姓名", "type": "text"}]),
        chart(),
    )
    work.answer(work.ask(email()), "reject")
    files = zipfile.ZipFile(io.BytesIO(me.request("GET", f"{work.task.path}/outputs/export").content))
    assert files.namelist() == [
        ".. 筆記.md",
        ".. 筆記 (2).md",
        "報告.docx",
        "名單.xlsx",
        "各區營收.png",
        "你打不開的項目.txt",
    ]
    assert [files.read(files.namelist()[at]).decode() for at in (1, -1)] == ["二", "別人的\n"]
    assert (paragraphs_in(files.read("報告.docx")), rows_in(files.read("名單.xlsx"))) == (["報告", "內文"], [["姓名"]])
    markdown = me.request("GET", f"{work.task.path}/export").text
    assert [
        each for each in ("## 林怡君 · ", "## 小幫手 · ", "> **已拒絕**", "> subject: 報價") if each not in markdown
    ] == []
