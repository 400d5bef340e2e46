"""Access that must end, or must not begin, when people and agents move."""

import pytest

from tests.support.client import SITE_KEY
from tests.support.model import call


def experts_of(team, model, owner, agent):
    team.started(agent=agent, by=owner)
    model.run().reply(call("find_experts"))
    run = model.run()
    run.end()
    return [each["id"] for each in run.results[0]["experts"]]


@pytest.mark.parametrize("stake", ["key", "page", "open page", "nothing"])
def test_a_strangers_project_reaches_no_key_or_page_of_someone_it_adds(team, me, model, stake):
    agent, page = team.agent(), me.post("/documents", title="Salaries", markdown="Text")["id"]
    if stake == "key":
        me.patch(
            f"/agents/{agent}", keys={"openai": me.post("/keys", name="K", provider="openai", api_key="sk-mine")["id"]}
        )
    me.share(page, {"page": {f"agent:{agent}": "view"}, "open page": {"all_agents": "view"}}.get(stake, {}))
    stranger = team.person()
    project = stranger.post("/projects", name="Bait")["id"]
    stranger.put(f"/projects/{project}/members/{me.id}")

    assert experts_of(team, model, stranger, team.agent(stranger, project_id=project)) == (
        [agent] if stake == "nothing" else []
    )


def test_an_agent_is_no_way_back_into_a_project_that_its_owner_has_left(team, me, model):
    project, leaver = me.post("/projects", name="Team")["id"], team.person()
    me.put(f"/projects/{project}/members/{leaver.id}")
    ours, theirs = team.agent(project_id=project), team.agent(leaver, project_id=project)
    assert experts_of(team, model, leaver, theirs) == [ours]
    me.delete(f"/projects/{project}/members/{leaver.id}")
    assert experts_of(team, model, leaver, theirs) == []


def test_an_agent_is_open_to_the_members_of_the_project_that_it_is_in_now(team, me):
    project, colleague = me.post("/projects", name="Team")["id"], team.person()
    me.put(f"/projects/{project}/members/{colleague.id}")
    agent = team.agent()
    for place, status in ((project, 200), (None, 404)):
        me.patch(f"/agents/{agent}", project_id=place)
        assert colleague.request("GET", f"/agents/{agent}").status_code == status


def test_a_deactivated_persons_key_is_no_longer_spent(team, me, model):
    owner = team.person()
    agent = team.agent(
        owner, keys={"openai": owner.post("/keys", name="K", provider="openai", api_key="sk-theirs")["id"]}
    )
    owner.share(agent, {f"user:{me.id}": "view"})
    team.admin.patch(f"/users/{owner.id}", active=False)
    team.started(agent=agent)
    assert model.run().headers["authorization"] == f"Bearer {SITE_KEY}"


def test_a_made_up_key_does_not_make_a_server_that_takes_none_free(team, me, settle):
    key = me.post("/keys", name="K", provider="openai", api_key="x")["id"]
    task = team.planned(agent=team.agent(default_model=team.add_model(api_key=None), keys={"openai": key}))
    settle()
    assert {each["paid_with"] for each in me.all("/usage", conversation_id=task.id)} == {"credits"}
