from types import SimpleNamespace

import pytest

from backend.core.errors import Forbidden, NotFound
from backend.sharing import bell, dialog, grants, trash
from backend.sharing.access import find_item, open_to_agent
from backend.sharing.reach import reach_of
from backend.sharing.tables import Level


@pytest.fixture
def office(team, me):
    """I and a colleague are in `ours`. The colleague and an outsider are in `theirs`."""
    colleague, outsider = team.person("同事"), team.person("外人")
    ours, theirs = (each.post("/projects", name=name)["id"] for each, name in [(me, "我們"), (outsider, "他們")])
    me.bring_into(ours, colleague)
    outsider.bring_into(theirs, colleague)
    agents = {
        "mine": team.agent(),
        "ours": team.agent(colleague, project_id=ours),
        "colleagues": team.agent(colleague),
        "theirs": team.agent(outsider, project_id=theirs),
    }
    return SimpleNamespace(colleague=colleague, outsider=outsider, ours=ours, theirs=theirs, agents=agents)


def page(person, **fields):
    return person.post("/documents", title="頁", markdown="內容", **fields)["id"]


def test_a_grant_gives_its_level_to_exactly_its_people(me, team, office):
    def rights():
        people = (office.colleague, office.outsider, team.admin)
        return [
            each.request("POST", "/documents", json={"title": "子", "markdown": "", "parent_id": item}).status_code
            for each in people
        ]

    item = page(me, project_id=office.ours)
    assert rights() == [404, 404, 404]
    me.share(item, {f"project:{office.ours}": "view", f"user:{office.outsider.id}": "edit", "all_agents": "edit"})
    assert rights() == [403, 201, 404]
    me.delete(f"/projects/{office.ours}/members/{office.colleague.id}")
    assert rights() == [404, 201, 404]


@pytest.mark.parametrize(("in_project", "reached"), [(True, ["ours"]), (False, ["mine", "ours"])])
def test_all_agents_means_the_projects_or_the_owners(site, me, office, in_project, reached):
    async def reaches(db, agent_id, level):
        return await find_item(db, item, open_to_agent(await find_item(db, agent_id), level))

    me.share(item := page(me, project_id=office.ours if in_project else None), {"all_agents": "view"})
    for level, names in [(Level.VIEW, reached), (Level.EDIT, [])]:
        assert [name for name, agent in office.agents.items() if site.call(reaches, agent, level)] == names


@pytest.mark.parametrize(
    ("agent", "names"),
    [
        ("mine", ["林怡君", "同事"]),
        ("ours", ["林怡君", "同事"]),
        ("colleagues", ["林怡君", "同事", "外人"]),
        ("theirs", ["同事", "外人"]),
    ],
)
def test_the_dialog_names_everyone_who_can_put_an_agent_to_work(site, me, office, agent, names):
    for owner, private in ((me, "mine"), (office.colleague, "colleagues")):
        owner.patch(f"/agents/{office.agents[private]}", serves_others=True)
    me.share(item := page(me), {f"agent:{office.agents[agent]}": "view"})
    [grantee] = site.call(dialog.read_sharing, me, item).grantees
    assert (grantee.reach.names, grantee.reach.people) == (names, len(names))


def test_an_experts_own_callers_reach_nothing_through_it(site, me, team, office):
    async def names(db):
        return (await reach_of(db, await find_item(db, office.agents["mine"]))).names

    me.share(office.agents["mine"], {})
    assert site.call(names) == ["林怡君"]
    me.share(office.agents["mine"], {f"agent:{office.agents['colleagues']}": "view"})
    assert site.call(names) == ["林怡君", "同事"]
    team.admin.patch(f"/users/{office.colleague.id}", active=False)
    assert site.call(names) == ["林怡君"]


def test_the_dialog_offers_what_the_person_sees_and_has_not_chosen(site, me, office):
    item = page(me)
    site.call(grants.change_grant, me, item, f"agent:{office.agents['mine']}", Level.VIEW)
    offered = [each.to for each in site.call(dialog.find_grantees, me, item, "") if each.kind != "user"]
    assert offered == [f"project:{office.ours}", f"agent:{office.agents['ours']}", "all_agents"]
    assert [each.name for each in site.call(dialog.find_grantees, me, item, office.outsider.email.upper())] == [
        "外人",
        "",
    ]
    assert [each.to for each in site.call(dialog.find_grantees, me, item, "%")] == ["all_agents"]


def test_a_list_with_an_unknown_grantee_changes_nothing(me):
    me.share(item := page(me), {"all_agents": "view"})
    assert (
        me.request("PUT", f"/permissions/{item}", json={"grants": [{"to": "user:x", "level": "view"}]}).status_code
        == 422
    )
    assert me.get(f"/permissions/{item}")["grants"] == [{"to": "all_agents", "level": "view"}]


def test_the_bell_rings_once_and_lists_only_what_can_be_opened(site, me, office):
    def bells():
        return [
            [each.seen for each in site.call(bell.shared_with, who)] for who in (me, office.colleague, office.outsider)
        ]

    me.share(item := page(me), {f"project:{office.ours}": "view"})
    assert bells() == [[], [False], []]
    site.call(bell.mark_seen, office.colleague)
    site.call(grants.change_grant, me, item, f"project:{office.ours}", Level.EDIT)
    assert bells() == [[], [True], []]
    site.call(grants.change_grant, me, item, f"project:{office.ours}", None)
    assert bells() == [[], [], []]


def test_only_the_owner_trashes_and_restores_a_page_and_its_children_follow(site, me, team):
    editor = team.person()
    me.share(parent := page(me), {f"user:{editor.id}": "edit"})
    child = page(editor, parent_id=parent)
    with pytest.raises(Forbidden):
        site.call(trash.trash_item, editor, parent)
    site.call(trash.trash_item, me, parent)
    assert [each.request("GET", f"/documents/{child}").json()["code"] for each in (editor, team.admin)] == [
        "item_trashed",
        "item_closed",
    ]
    assert [each.id for each in site.call(trash.trashed_items, me)] == [parent]
    with pytest.raises(NotFound):
        site.call(trash.restore_item, editor, parent)
    site.call(trash.restore_item, me, parent)
    assert editor.get(f"/documents/{child}")["owner_id"] == me.id
    assert me.request("PUT", f"/permissions/{child}", json={"grants": []}).json()["code"] == "follows_parent"
