"""A private agent with a key, data or MCP tools works for others only once its owner says so."""

from types import SimpleNamespace

import pytest

from backend.sharing import dialog, grants
from backend.sharing.tables import Level
from tests.support.client import Workflow
from tests.support.experts import experts_of
from tests.support.mcp_servers import ODD
from tests.support.model import call, delegate, email
from tests.support.waiting import eventually

SKILL = "---\nname: s\ndescription: d\n---"


@pytest.fixture
def office(team, me):
    """`private` is mine. `shared` is the maker's, in a project that we are both in."""
    maker = team.person("陳志明")
    maker.bring_into(project := maker.post("/projects", name="p")["id"], me)
    private, shared = team.agent(tools=["send_email"]), team.agent(maker, project_id=project)
    return SimpleNamespace(
        maker=maker,
        project=project,
        private=private,
        shared=shared,
        path=f"/agents/{private}",
        serves_maker=lambda: private in experts_of(team, maker, shared),
    )


def page(person):
    return person.post("/documents", title="薪資", markdown="123456")["id"]


def give_key(person, agent, **more):
    key = person.post("/keys", name="k", provider="openai", api_key="sk-mine")["id"]
    return person.patch(f"/agents/{agent}", keys={"openai": key}, **more)


@pytest.mark.parametrize("given", ["key", "upload", "page", "page for all", "skill", "workflow", "mcp"])
def test_whatever_it_is_given_it_then_works_only_in_its_owners_conversations(team, me, office, given):
    def tick_mcp_tool():
        team.admin.patch(f"/users/{me.id}", admin=True)
        me.patch(office.path, tools=[me.post("/mcp-servers", name="odd", command=ODD)["tools"][0]["name"]])

    named = {f"agent:{office.private}": "view"}
    assert office.serves_maker()
    {
        "key": lambda: give_key(me, office.private),
        "upload": lambda: me.upload(f"{office.path}/data", b"123456", "pay.txt"),
        "page": lambda: me.share(page(me), named),
        "page for all": lambda: me.share(page(me), {"all_agents": "view"}),
        "skill": lambda: me.share(me.post("/skills", markdown=SKILL)["id"], named),
        "workflow": lambda: me.patch(office.path, tools=[Workflow(me, "name: w\nresult: r").id]),
        "mcp": tick_mcp_tool,
    }[given]()
    assert not office.serves_maker()
    assert office.private in experts_of(team, me, office.shared)


def test_an_agent_of_the_owners_is_no_way_in_for_a_colleague_unless_the_list_names_it(site, team, me, office):
    give_key(me, office.private)
    me.share(lent := team.agent(), {f"user:{office.maker.id}": "view"})
    team.started(agent=lent, by=office.maker)
    team.model.run().reply(call("find_experts"), delegate("A", expert_id=office.private))
    found, delegated = (run := team.model.run()).results
    run.end()
    assert (found["experts"], "error" in delegated) == ([], True)

    site.call(grants.change_grant, me, office.private, f"agent:{lent}", Level.VIEW)
    assert (experts_of(team, office.maker, lent), office.serves_maker()) == ([office.private], False)


def test_only_the_owner_consents_and_only_to_that_entry(site, team, me, office):
    editor = team.person()
    listed = {"all_agents": "view", f"user:{editor.id}": "edit"}
    give_key(me, office.private)
    site.call(grants.change_grant, me, office.private, f"user:{editor.id}", Level.EDIT)
    site.call(grants.change_grant, me, office.private, "all_agents", Level.VIEW)
    editor.share(office.private, listed)
    assert editor.request("PATCH", office.path, json={"serves_others": True}).status_code == 403
    assert not office.serves_maker()

    me.share(office.private, listed)
    assert office.serves_maker()
    me.share(office.private, {f"user:{editor.id}": "edit"})
    editor.share(office.private, listed)
    assert not office.serves_maker()


def test_the_owner_says_yes_when_giving_it_a_key_or_data_and_a_move_takes_that_back(me, office):
    assert give_key(me, office.private, serves_others=True)["serves_others"]
    assert office.serves_maker()
    for project_id in (office.project, None):
        me.patch(office.path, project_id=project_id)
    assert not office.serves_maker()
    me.upload(f"{office.path}/data", b"123456", "pay.txt", serves_others="true")
    assert office.serves_maker()


def test_a_colleagues_subtask_does_not_resume_once_the_agent_has_a_key(team, me, model, office, mailbox):
    task = team.planned(delegate("A", expert_id=office.private), agent=office.shared, by=office.maker)
    model.subtask("A").reply(email())
    [card] = eventually(lambda: task.cards)
    give_key(me, office.private)
    task.answer(card, "approve")
    eventually(lambda: task.subtasks == {"A": "failed"})
    assert mailbox.messages == []


def test_a_colleagues_subtask_in_progress_does_not_reach_data_that_the_agent_is_given_meanwhile(
    team, me, model, office
):
    me.patch(office.path, tools=["read_document"])
    team.planned(delegate("A", expert_id=office.private), agent=office.shared, by=office.maker)
    working = model.subtask("A")
    me.share(data := page(me), {f"agent:{office.private}": "view"})
    working.reply(call("read_document", id=data))
    assert "error" in model.subtask("A").results[0]


def test_the_sharing_dialog_names_colleagues_only_once_the_owner_has_agreed(site, me, office):
    def reached():
        return [site.call(dialog.read_sharing, me, each).grantees[0].reach.names for each in (data, office.private)]

    me.share(data := page(me), {f"agent:{office.private}": "view"})
    assert reached() == [["林怡君"]] * 2
    me.patch(office.path, serves_others=True)
    assert reached() == [["林怡君", "陳志明"]] * 2

    me.share(office.private, {})
    assert site.call(dialog.find_grantees, me, office.private, "")[-1].reach.names == ["林怡君", "陳志明"]
    site.call(grants.change_grant, me, office.private, "all_agents", Level.VIEW)
    assert office.serves_maker()


def test_an_admins_agent_tools_do_not_reach_it(team, me, office, at_work):
    team.admin.patch(f"/users/{office.maker.id}", admin=True)
    agent = team.agent(office.maker, project_id=office.project, tools=["list_agents", "read_agent"])
    work = at_work(agent=agent, by=office.maker)
    assert "error" not in work.do(call("read_agent", id=office.private))[0]
    give_key(me, office.private)
    listed, read = work.do(call("list_agents"), call("read_agent", id=office.private))
    assert ([each["id"] for each in listed["agents"]], "error" in read) == ([office.shared], True)
