"""What others use outlasts its owner's account, under a new owner, and nobody gains by that."""

import asyncio
from types import SimpleNamespace

import pytest
from sqlmodel import delete, update

from backend.accounts.tables import Membership, Person
from backend.core import jobs
from backend.personal import erasure
from backend.sharing import bell, dialog, grants
from backend.sharing.tables import Item, Level
from tests.backend.task_mode.scenes import own_key
from tests.support.client import Workflow
from tests.support.experts import experts_of
from tests.support.model import call, chart, delegate
from tests.support.waiting import eventually


@pytest.fixture
def office(team, me):
    """The maker, a member and I are in a project. `shared` is the maker's agent there."""
    maker, member = team.person("陳志明"), team.person("王小美")
    project = maker.post("/projects", name="p")["id"]
    for each in (member, me):
        maker.bring_into(project, each)
    return SimpleNamespace(maker=maker, member=member, project=project, shared=team.agent(maker, project_id=project))


@pytest.fixture
def remove(site, me):
    def remove(**more):
        me.post(f"/users/{me.id}/remove", email=me.email, **more)
        job = {"subject_id": me.id, "kind": jobs.JobKind.ERASE_ACCOUNT}
        eventually(lambda: not site.call(lambda db: db.get(jobs.Job, job)))

    return remove


@pytest.fixture
def owner_of(site):
    def owner_of(item_id):
        item = site.call(lambda db: db.get(Item, item_id))
        return item.owner_id if item and not item.trashed_at else None

    return owner_of


def page(person, grants=None, **fields):
    made = person.post("/documents", **{"title": "頁", "markdown": "內容"} | fields)["id"]
    if grants:
        person.share(made, grants)
    return made


@pytest.mark.parametrize("transaction_seconds", [0, 10])
def test_an_expert_and_its_data_go_on_working_for_the_team_under_an_heir_who_is_told(
    site, team, me, model, office, remove, owner_of, monkeypatch, transaction_seconds
):
    monkeypatch.setattr(erasure, "TRANSACTION_SECONDS", transaction_seconds)
    expert, own, of_the_project = team.agent(name="報價"), team.agent(), team.agent(project_id=office.project)
    data = me.upload(f"/agents/{expert}/data", "茶 120".encode(), "價目.txt", serves_others="true")["items"][0]["id"]
    salaries = page(me, {f"agent:{own}": "view"})
    child, trashed = page(me, parent_id=data), page(me, parent_id=data)
    me.delete(f"/documents/{trashed}")
    plan = me.get(f"/users/{me.id}/handover")
    assert {each["id"]: each["heir"] for each in plan["items"]} == dict.fromkeys(
        [expert, of_the_project, data], "陳志明"
    )
    assert {each["id"] for each in plan["heirs"]} == {office.maker.id, office.member.id}

    remove(heir_id=(heir := office.member).id)
    assert [owner_of(each) for each in (expert, of_the_project, data, child)] == [heir.id] * 4
    assert [owner_of(each) for each in (own, salaries, trashed)] == [None] * 3
    told = {each.item_id for each in site.call(bell.shared_with, heir) if each.reason == "handed_over"}
    assert told == {expert, of_the_project, data}
    team.planned(delegate("查", expert_id=expert), agent=office.shared, by=office.maker)
    model.subtask("查").reply(call("read_document", id=data))
    assert "茶 120" in str(model.subtask("查").results)
    heir.patch(f"/agents/{expert}", name="我的了")
    heir.delete(f"/documents/{data}")


def test_a_private_agent_that_its_owner_never_shared_stays_only_if_somebody_used_it(
    team, model, office, remove, owner_of
):
    used, unused = team.agent(), team.agent()
    team.planned(delegate("A", expert_id=used), agent=office.shared, by=office.maker)
    model.subtask("A").say("Done.")
    remove()
    assert (owner_of(used), owner_of(unused)) == (office.maker.id, None)


def test_an_heir_gets_only_what_they_could_use(team, me, office, remove, owner_of):
    away, stranger = team.person(), team.person()
    for_one = page(me, {f"user:{office.maker.id}": "view"})
    for_two = page(me, {f"user:{office.maker.id}": "view", f"user:{away.id}": "edit"})
    for_all, for_away = page(me, {f"project:{office.project}": "view"}), page(me, {f"user:{away.id}": "view"})
    team.admin.patch(f"/users/{away.id}", active=False)
    refused = me.request("POST", f"/users/{me.id}/remove", json={"email": me.email, "heir_id": stranger.id})
    assert (refused.status_code, stranger.request("GET", f"/users/{me.id}/handover").status_code) == (422, 403)

    remove(heir_id=office.member.id)
    heirs = [office.maker, office.maker, office.member, away]
    assert [owner_of(each) for each in (for_one, for_two, for_all, for_away)] == [each.id for each in heirs]


def test_nothing_gains_the_heirs_reach_until_they_accept_it(team, me, office, remove, at_work):
    heir, outsider = office.maker, team.person()
    heir.bring_into(elsewhere := heir.post("/projects", name="q")["id"], outsider)
    agent, ours = team.agent(tools=["read_document"]), page(me, {"all_agents": "view"})
    me.share(agent, {"all_agents": "view", f"user:{office.member.id}": "view"})
    heirs_own = page(heir, {"all_agents": "view"})
    remove(heir_id=heir.id)

    def readable(work):
        return ["error" not in each for each in work.do(*(call("read_document", id=its) for its in (ours, heirs_own)))]

    outsiders = team.agent(outsider, project_id=elsewhere, tools=["read_document"])
    assert agent not in experts_of(team, outsider, outsiders)
    assert readable(at_work(agent=outsiders, by=outsider)) == [False, True]
    assert readable(work := at_work(agent=agent, by=office.member)) == [True, False]
    assert office.member.request("POST", f"/permissions/{agent}/accept").status_code == 403
    heir.post(f"/permissions/{agent}/accept")
    assert readable(work) == [True, True]


def test_the_default_entry_is_no_consent_under_an_heir_either(site, team, me, office, remove):
    def serves_maker():
        return agent in experts_of(team, office.maker, office.shared)

    def reached():
        return site.call(dialog.read_sharing, heir, data).grantees[0].reach.names

    heir, agent = office.member, team.agent()
    site.call(grants.change_grant, me, agent, f"user:{heir.id}", Level.VIEW)
    page(heir, {"all_agents": "view"})
    remove()
    assert serves_maker()

    data = page(heir, {f"agent:{agent}": "view"})
    heir.patch(f"/agents/{agent}", keys=own_key(heir))
    site.call(grants.change_grant, heir, agent, f"user:{team.person('李大同').id}", Level.VIEW)
    asked = site.call(dialog.read_sharing, heir, agent).consent
    assert (asked.asked, asked.allowed, asked.reach.names) == (True, False, ["陳志明", "王小美"])
    assert (serves_maker(), reached()) == (False, ["王小美", "李大同"])
    heir.patch(f"/agents/{agent}", serves_others=True)
    assert (serves_maker(), reached()) == (True, ["陳志明", "王小美", "李大同"])


def test_an_editor_cannot_stretch_the_first_owners_consent_over_the_heirs_projects(site, team, me, office, remove):
    heir, editor, outsider = office.maker, office.member, team.person()
    heir.bring_into(elsewhere := heir.post("/projects", name="q")["id"], outsider)
    agent = team.agent(keys=own_key(me))
    me.share(agent, {"all_agents": "view", f"user:{editor.id}": "edit"})
    remove(heir_id=heir.id)
    site.call(grants.change_grant, editor, agent, f"user:{team.person().id}", Level.VIEW)
    assert agent in experts_of(team, editor, office.shared)
    site.call(grants.change_grant, editor, agent, "all_agents", Level.VIEW)
    assert agent not in experts_of(team, outsider, team.agent(outsider, project_id=elsewhere))


@pytest.mark.parametrize("who_leaves", ["its owner", "the agent"])
def test_an_agent_that_leaves_the_project_loses_what_it_had_through_all_agents(
    team, me, office, remove, at_work, who_leaves
):
    member = office.member
    theirs = team.agent(member, project_id=office.project, tools=["read_document"])
    for_all, for_it = page(me, {"all_agents": "view"}), page(me, {"all_agents": "view", f"agent:{theirs}": "view"})
    expert = team.agent(serves_others=True)
    remove()

    def reach():
        work = at_work(agent=theirs, by=member)
        results = work.do(*(call("read_document", id=each) for each in (for_all, for_it)))
        return [*("error" not in each for each in results), expert in experts_of(team, member, theirs)]

    assert reach() == [True, True, True]
    if who_leaves == "its owner":
        office.maker.delete(f"/projects/{office.project}/members/{member.id}")
    else:
        member.patch(f"/agents/{theirs}", project_id=None)
    assert reach() == [False, True, False]


def test_a_workflow_spends_its_heirs_credits_for_others_only_once_accepted(me, office, remove):
    workflow = Workflow(me, "name: w\nresult: r")
    me.share(workflow.id, {f"project:{office.project}": "view"})
    remove(heir_id=office.maker.id)
    assert office.member.request("POST", f"{workflow.path}/runs", json={"inputs": {}}).status_code in (403, 409)
    office.maker.post(f"/permissions/{workflow.id}/accept")
    assert workflow.run(office.member).result == "r"


def test_what_a_workflow_lends_goes_with_it_and_no_page_around_that(me, office, remove, owner_of):
    top, opened = page(me), page(me)
    named, under_opened = page(me, parent_id=top, markdown="價目"), page(me, parent_id=opened)
    under_named = page(me, parent_id=named)
    inner = Workflow(me, f"name: inner\nsteps: [{{id: read, tool: read_document, with: {{id: {named}}}}}]")
    outer = Workflow(me, f"name: outer\nsteps: [{{id: call, tool: {inner.id}}}]")
    me.put(f"{outer.path}/reach/{opened}", level="view")
    me.share(outer.id, {f"project:{office.project}": "view"})
    remove(heir_id=(heir := office.maker).id)
    assert [owner_of(each) for each in (inner.id, named, opened, under_opened)] == [heir.id] * 4
    assert (owner_of(top), owner_of(under_named), heir.get(f"/documents/{named}")["parent_id"]) == (None, None, None)
    assert [each["id"] for each in heir.get(f"{outer.path}/reach")["opened"]] == [opened]

    for each in (inner, outer):
        heir.post(f"/permissions/{each.id}/accept")
        heir.post(f"{each.path}/confirm", version=1)
    assert "價目" in str(outer.run(office.member).result)


def test_a_chart_goes_with_its_page_and_a_project_gets_a_new_manager(team, me, at_work, remove, owner_of):
    colleague, work = team.person(), at_work("create_chart")
    me.bring_into(project := me.post("/projects", name="p")["id"], colleague)
    shown, unshown = work.do(chart(), chart())
    work.end()
    page(me, {f"project:{project}": "view"}, markdown=shown["markdown"])
    page(me, markdown=unshown["markdown"])
    remove()
    assert (owner_of(shown["id"]), owner_of(unshown["id"])) == (colleague.id, None)
    assert colleague.request("PUT", f"/projects/{project}/members/{team.person().id}").status_code == 202


def test_the_account_is_locked_at_once_and_a_restart_midway_keeps_the_same_items(
    site, team, me, office, owner_of, monkeypatch
):
    expert, own = team.agent(serves_others=True), team.agent()
    data, salaries = (page(me, {f"agent:{each}": "view"}) for each in (expert, own))
    site.stop_worker()
    try:
        me.post(f"/users/{me.id}/remove", email=me.email)
        assert (me.request("GET", "/me").status_code, owner_of(salaries)) == (401, me.id)
        monkeypatch.setattr(erasure, "TRANSACTION_SECONDS", 0)
        monkeypatch.setattr(erasure, "PAUSE_SECONDS", 60)
        lease = site.call(jobs.claim, jobs.JobKind.ERASE_ACCOUNT, me.id, "worker", "token")
        attempt = asyncio.run_coroutine_threadsafe(erasure.erase_account(lease), site.loop)
        eventually(lambda: None in map(owner_of, (own, salaries)))
        attempt.cancel()
        monkeypatch.undo()
    finally:
        site.start_worker()
    eventually(lambda: [owner_of(each) for each in (expert, data, own, salaries)] == [office.maker.id] * 2 + [None] * 2)


def test_what_an_earlier_release_left_with_a_removed_owner_is_handed_over(site, team, me, office, owner_of):
    async def remove_as_it_did(db):
        await db.run(update(Person).filter_by(id=me.id).values(password_hash="", active=False))
        await db.run(delete(Membership).filter_by(person_id=me.id))
        await jobs.schedule(db, jobs.JobKind.ERASE_ACCOUNT, me.id)  # as the upgrade does

    me.share(agent := team.agent(), {f"user:{office.member.id}": "view"})
    left = agent, page(me, {"all_agents": "view"}), page(me, {"all_agents": "view"}, project_id=office.project)
    site.call(remove_as_it_did)
    eventually(lambda: list(map(owner_of, left)) == [office.member.id, office.member.id, office.maker.id])
