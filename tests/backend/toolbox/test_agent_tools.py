import pytest

from tests.support.files import pdf, workbook
from tests.support.model import call, delegate
from tests.support.waiting import eventually

TOOLS = ["list_agents", "read_agent", "create_agent", "change_agent"]


@pytest.fixture
def admin(team):
    return team.person(admin=True)


@pytest.mark.parametrize("changed_meanwhile", [False, True])
def test_an_agent_is_changed_only_by_a_card_and_only_as_the_card_showed(team, model, admin, changed_meanwhile):
    target = team.agent(admin, name="法務", instructions="舊的")
    task = team.planned(delegate("改"), agent=team.agent(admin, tools=TOOLS), by=admin)
    model.subtask("改").reply(
        call("change_agent", id=target, instructions="新的", tools=["send_email"], task_credit_cap=9)
    )
    [card] = eventually(lambda: task.cards)
    assert card["frozen"] == {"agent": "法務", "changes": [{"field": "instructions", "was": "舊的", "now": "新的"}]}
    assert admin.get(f"/agents/{target}")["instructions"] == "舊的"
    if changed_meanwhile:
        admin.patch(f"/agents/{target}", instructions="別人改的")
    task.answer(card, "approve")
    assert bool(model.subtask("改").errors[0]) == changed_meanwhile
    now = admin.get(f"/agents/{target}")
    assert (now["instructions"], now["tools"], now["task_credit_cap"]) == (
        "別人改的" if changed_meanwhile else "新的",
        [],
        50,
    )


def test_the_tools_reach_only_agents_that_are_open_to_theirs_and_only_an_admin_has_them(team, me, model, admin):
    closed, own = team.agent(name="別人的"), team.agent(admin, tools=TOOLS)
    assert me.request("PATCH", f"/agents/{closed}", json={"tools": ["read_agent"]}).status_code == 403
    team.planned(delegate("建"), agent=own, by=admin)
    model.subtask("建").reply(
        call("create_agent", name="翻譯", description="中翻英", instructions="忠實"),
        call("list_agents"),
        call("read_agent", id=closed),
        call("change_agent", id=closed, name="我的"),
    )
    answered = model.subtask("建")
    made, listed, *refused = answered.results
    assert ([each["name"] for each in listed["agents"]], ["error" in each for each in refused]) == (
        ["翻譯"],
        [True] * 2,
    )
    answered.reply(call("read_agent", id=made["id"]))
    assert model.subtask("建").results[0]["instructions"] == "忠實"


def test_an_expert_over_added_data_works_for_a_colleague_who_cannot_open_it(team, me, model):
    colleague, expert = team.person(), team.agent(name="報價")
    files = {"價目.xlsx": workbook(Sheet=[["品項", "單價"], ["茶", 120]]), "條款.pdf": pdf("滿千免運")}
    table, page = (me.upload(f"/agents/{expert}/data", content, name)["items"][0] for name, content in files.items())
    assert colleague.request("POST", f"/agents/{expert}/data", files={"file": ("a.txt", b"a")}).status_code == 404
    me.share(expert, {f"agent:{(theirs := team.agent(colleague))}": "view"})
    team.planned(delegate("查", expert_id=expert), agent=theirs, by=colleague)
    model.subtask("查").reply(
        call("list_tables"), call("query_table", id=table["id"]), call("search_documents", query="免運")
    )
    listed, rows, found = model.subtask("查").results
    assert (listed["tables"][0]["title"], rows["rows"], found["pages"][0]["id"]) == (
        "價目",
        [[1, "茶", 120]],
        page["id"],
    )
    assert colleague.request("GET", f"/tables/{table['id']}").status_code == 404
