import pytest
from sqlmodel import select

from backend.accounts.projects import is_member
from backend.agents.agents import access_agent, view_agent
from backend.agents.picker import pickable_agents
from backend.agents.routes import remove_model
from backend.agents.starter import offer_on_starter_agent
from backend.agents.tables import InstructionsVersion
from backend.core.site import lock_site
from backend.everyday.groups import EVERYDAY
from backend.llm.models import model_named, model_names
from tests.support.client import SITE_KEY


def refusal(person, agent, **change):
    return person.request("PATCH", f"/agents/{agent}", json=change).json().get("code")


def test_a_new_agent_has_the_defaults(team, me):
    project = me.post("/projects", name="專案")["id"]
    agent = me.get(f"/agents/{team.agent(project_id=project)}")
    assert [agent[name] for name in ("allowed_models", "tools", "allow_chat", "task_credit_cap", "keys")] == [
        [team.default_model],
        [],
        True,
        50,
        {},
    ]
    assert me.get(f"/permissions/{agent['id']}")["grants"] == [
        {"to": "all_agents", "level": "edit"},
        {"to": f"project:{project}", "level": "view"},
    ]


def test_each_change_of_instructions_is_a_version(site, team, me):
    agent = team.agent(instructions="一")
    for instructions in ("一", "二", None, ""):
        me.patch(f"/agents/{agent}", instructions=instructions)
    query = select(InstructionsVersion.instructions).where(InstructionsVersion.agent_id == agent)
    assert site.call(lambda db: db.exec(query.order_by(InstructionsVersion.id))).all() == ["一", "二", ""]


def test_only_its_owner_chooses_a_key_and_it_pays_until_it_is_deleted(team, me, model):
    editor, agent = team.person(), team.agent()
    me.share(agent, {f"user:{editor.id}": "edit"})
    key = me.post("/keys", name="我的", provider="OpenAI", api_key=" sk-mine\n")["id"]
    assert refusal(editor, agent, keys={"openai": key}) == "key_not_found"
    assert refusal(me, agent, keys={"gemini": key}) == "key_of_another_provider"
    assert [refusal(each, agent, keys={"openai": key}) for each in (me, editor)] == [None, None]
    assert "sk-mine" not in str([me.get("/keys"), me.get(f"/agents/{agent}")])
    team.started("甲", agent=agent, by=editor)
    assert model.run("甲").headers["authorization"] == "Bearer sk-mine"
    me.delete(f"/keys/{key}")
    team.started("乙", agent=agent, by=editor)
    assert model.run("乙").headers["authorization"] == f"Bearer {SITE_KEY}"


def test_an_admin_only_tool_needs_an_admin_who_owns_the_agent_and_closes_it(team, me):
    admin, mine, admins = team.admin, team.agent(), team.agent(team.admin)
    me.share(mine, {f"user:{admin.id}": "edit"})
    assert [refusal(each, mine, tools=["usage_report"]) for each in (me, admin)] == ["admin_only_tool"] * 2
    admin.patch(f"/agents/{admins}", tools=["usage_report"])
    assert admin.get(f"/permissions/{admins}")["grants"] == []
    assert (
        admin.request(
            "PUT", f"/permissions/{admins}", json={"grants": [{"to": "all_agents", "level": "view"}]}
        ).status_code
        == 409
    )


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("預算", ["預算專家", "會計"]),
        ("reviews", ["Code Reviewer"]),
        ("會", ["會計"]),
        ("revi", ["Code Reviewer"]),
        ("天氣", []),
    ],
)
def test_agents_are_found_in_chinese_and_english_with_names_first(site, team, me, words, names):
    team.agent(name="會計", description="編列年度預算")
    for name in ("預算專家", "Code Reviewer"):
        team.agent(name=name)
    team.agent(name="預算", allow_chat=False)
    team.agent(team.admin, name="預算")
    assert [each.name for each in site.call(pickable_agents, me, words, 10)] == names


def test_an_agent_whose_default_model_is_removed_goes_on_with_another(site, team, me):
    second = team.add_model()
    agent = team.agent(allowed_models=[second])
    task = team.conversation(agent=agent, model=team.default_model)
    site.call(remove_model, site.admin, site.call(model_named, team.default_model).id)
    changed = me.get(f"/agents/{agent}")
    assert (changed["default_model"], changed["allowed_models"]) == (second, [second])
    assert task.status["model"] != team.default_model


def test_the_first_model_makes_a_starter_agent_for_everyone_and_later_ones_join_it(site, team, me):
    names = [team.default_model, team.add_model()]

    async def on_a_new_site(db, admin, person):
        row = await lock_site(db)
        row.starter_agent_id = row.starter_project_id = None
        for name in names:
            await offer_on_starter_agent(db, admin, await model_named(db, name), EVERYDAY)
        agent = view_agent(await access_agent(db, person, row.starter_agent_id), await model_names(db))
        assert (agent.allowed_models, await is_member(db, person.id, agent.project_id)) == (names, True)
        assert ("send_email" in agent.tools, "usage_report" in agent.tools) == (True, False)
        await db.rollback()

    site.call(on_a_new_site, site.admin, me)


def test_instructions_based_on_an_old_version_are_refused_with_the_rest_of_the_change(team, me):
    path = f"/agents/{team.agent(instructions='第一版')}"
    version = me.get(path)["version"]
    me.patch(path, instructions="第二版", version=version)
    stale = me.request("PATCH", path, json={"instructions": "舊草稿", "name": "新名字", "version": version})
    assert (stale.status_code, me.get(path)["instructions"], me.get(path)["name"]) == (409, "第二版", "小幫手")
