"""Access that must end, or must not begin, when people and agents move."""

import pytest

from backend.accounts.joining import invitations_for
from tests.support.client import SITE_KEY
from tests.support.experts import experts_of


@pytest.fixture
def invitation(team, me):
    """The path of my membership of a project to which its maker has invited me, and the maker."""
    maker = team.person()
    path = f"/projects/{maker.post('/projects', name='Team')['id']}/members/{me.id}"
    assert me.request("PUT", path).status_code == 404
    assert maker.request("PUT", path).status_code == 202
    return path, maker


def test_a_project_reaches_nothing_of_an_invited_person_until_they_agree(team, me, invitation):
    path, maker = invitation
    mine, theirs = team.agent(), team.agent(maker, project_id=path.split("/")[2])
    assert maker.request("PUT", path).status_code == 202
    assert team.person().request("PUT", path).status_code == 404
    assert experts_of(team, maker, theirs) == []
    assert [each.request("PUT", path).status_code for each in (me, me, maker)] == [204] * 3
    assert experts_of(team, maker, theirs) == [mine]


@pytest.mark.parametrize("end", ["withdrawn", "declined", "used", "maker left", "maker deactivated", "maker removed"])
def test_an_invitation_that_has_ended_lets_nobody_in(site, team, me, invitation, end):
    path, maker = invitation
    {
        "withdrawn": lambda: maker.delete(path),
        "declined": lambda: me.delete(path),
        "used": lambda: (team.admin.put(path), maker.delete(path)),
        "maker left": lambda: maker.delete(path.replace(me.id, maker.id)),
        "maker deactivated": lambda: team.admin.patch(f"/users/{maker.id}", active=False),
        "maker removed": lambda: maker.post(f"/users/{maker.id}/remove", email=maker.email),
    }[end]()
    assert site.call(invitations_for, me) == []
    assert me.request("PUT", path).status_code == 404


def test_an_agent_is_no_way_back_into_a_project_that_its_owner_has_left(team, me):
    project, leaver = me.post("/projects", name="Team")["id"], team.person()
    me.bring_into(project, leaver)
    ours, theirs = team.agent(project_id=project), team.agent(leaver, project_id=project)
    assert experts_of(team, leaver, theirs) == [ours]
    me.delete(f"/projects/{project}/members/{leaver.id}")
    assert experts_of(team, leaver, theirs) == []


def test_an_agent_is_open_to_the_members_of_the_project_that_it_is_in_now(team, me):
    project, colleague = me.post("/projects", name="Team")["id"], team.person()
    me.bring_into(project, colleague)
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
