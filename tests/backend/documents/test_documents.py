import pytest

from tests.support.model import call, delegate

TOOLS = ["create_document", "read_document"]


@pytest.mark.parametrize(("length", "status"), [(2_000_000, 201), (2_000_001, 422)])
def test_a_page_has_a_limit(me, length, status):
    assert me.request("POST", "/documents", json={"title": "長", "markdown": "字" * length}).status_code == status


def test_what_a_shared_agent_made_for_me_is_closed_to_it_when_it_works_for_another(team, me, model):
    colleague, agent = team.person(), team.agent(tools=TOOLS)
    me.share(agent, {f"user:{colleague.id}": "view"})
    task = team.planned(delegate("寫"), agent=agent)
    model.subtask("寫").reply(call("create_document", title="報告", markdown="機密"))
    made = model.subtask("寫").results[0]
    assert [(each["kind"], each["item_id"]) for each in task.sidebar["outputs"]] == [("document", made["id"])]

    for person, markdown in [(me, "機密"), (colleague, None)]:
        team.planned(delegate(person.id), agent=agent, by=person)
        model.subtask(person.id).reply(call("read_document", id=made["path"]))
        assert model.subtask(person.id).results[0].get("markdown") == markdown


def test_a_task_reaches_what_the_agent_can_and_a_chat_only_what_both_can(team, me, model):
    owner, agent = team.person(), team.agent(tools=TOOLS)
    agents, mine = (each.post("/documents", title="頁", markdown="內容")["id"] for each in (owner, me))
    owner.share(agents, {f"agent:{agent}": "view"})
    calls = [
        call("read_document", id=agents),
        call("read_document", id=mine),
        call("create_document", title="子", markdown="", parent_id=agents),
    ]
    team.planned(delegate("讀"), agent=agent)
    model.subtask("讀").reply(*calls)
    assert list(map(bool, model.subtask("讀").errors)) == [False, True, True]
    team.conversation(agent=agent, mode="chat")
    model.take("chat").reply(*calls)
    assert list(map(bool, model.take("chat").errors)) == [True, True, True]
