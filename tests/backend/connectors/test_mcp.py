import json
import re

import httpx
import psutil
import pytest
from sqlmodel import select

from backend.connectors.mcp import pool
from backend.connectors.mcp.schemas import repaired
from backend.connectors.mcp.tables import McpServer, OAuthValue
from backend.loop.outcomes import OUTCOME_UNKNOWN
from tests.support.mcp_servers import ODD, TIME, Issuer, Shop, from_npm
from tests.support.model import call
from tests.support.waiting import eventually


@pytest.fixture
def admin(site, team):
    yield team.person(admin=True)
    site.run(pool.close_all())


@pytest.fixture
def shop(site, at_work, monkeypatch):
    monkeypatch.setattr(pool, "FRESH_SECONDS", 0)
    with Shop() as shop:
        yield shop
        site.run(pool.close_all())


def add(person, name="system", **target):
    """Return its tools' names for agents, by their own."""
    return {each["remote_name"]: each["name"] for each in person.post("/mcp-servers", name=name, **target)["tools"]}


def test_the_time_server_answers_and_its_refusal_is_a_tool_error(admin, at_work):
    tools = add(admin, command=TIME)
    work = at_work(*tools.values(), by=admin)
    zones = {"source_timezone": "UTC", "time": "01:00"}
    good, bad = work.do(*(call(tools["convert_time"], **zones, target_timezone=to) for to in ("Asia/Taipei", "Mars")))
    assert ("T09:00:00+08:00" in good["result"], "Mars" in bad["error"], work.task.cards) == (True, True, [])


def test_the_file_server_reads_at_once_and_writes_after_a_card(admin, at_work, tmp_path):
    (tmp_path / "a.txt").write_text("甲")
    tools = add(admin, "檔案", command=from_npm("filesystem", tmp_path))
    work = at_work(*tools.values(), by=admin)
    assert work.do(call(tools["read_text_file"], path=f"{tmp_path}/a.txt")) == [{"result": "甲"}]

    card = work.ask(call(tools["write_file"], path=f"{tmp_path}/b.txt", content="乙"))
    assert (card["frozen"]["fields"][1], (tmp_path / "b.txt").exists()) == ({"name": "content", "value": "乙"}, False)
    assert work.task.written[0][1].endswith("要先經過你同意：檔案 · write_file。")
    work.answer(card)
    assert (tmp_path / "b.txt").read_text() == "乙"


def test_a_program_gets_none_of_our_environment_and_its_pictures_are_named(admin, at_work, monkeypatch):
    monkeypatch.setenv("OUR_OWN_SECRET", "hush")
    tools = add(admin, command=from_npm("everything"), env={"GIVEN": "yes"})
    for name in tools.values():
        admin.patch(f"/mcp-tools/{name}", needs_approval=False)
    seen, picture = at_work(*tools.values(), by=admin).do(call(tools["get-env"]), call(tools["get-tiny-image"]))
    environment = json.loads(seen["result"])
    assert (environment["GIVEN"], [name for name in environment if re.match("COWORK|OUR", name)]) == ("yes", [])
    assert "[image, which cannot be shown: image/png]" in picture["result"]


def test_only_a_super_admin_adds_a_program_and_only_an_owner_ticks_a_tool(team, me, shop, configure):
    assert me.request("POST", "/mcp-servers", json={"name": "n", "command": TIME}).status_code == 403
    name, other = add(me, url=shop.url)["stock"], team.person()
    agent = {"name": "n", "default_model": team.default_model, "tools": [name]}
    assert other.request("POST", "/agents", json=agent).status_code == 422
    assert other.request("PATCH", f"/mcp-tools/{name}", json={"needs_approval": False}).status_code == 404

    configure(allow_private_hosts=[])
    before = len(shop.headers)
    refused = me.request("POST", "/mcp-servers", json={"name": "n", "url": shop.url.replace("http", "https")})
    assert (refused.status_code, len(shop.headers)) == (422, before)


def test_odd_tools_are_mended_and_the_connection_is_kept(admin, at_work):
    tools = add(admin, command=ODD)
    work = at_work(*tools.values(), by=admin)
    offered = {each["function"]["name"]: each["function"]["parameters"] for each in work.round.body["tools"]}
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in offered)
    assert offered[tools["no_items"]]["properties"]["tags"] == {"type": "array", "items": {"type": "string"}}
    assert ("$ref" in json.dumps(offered), tools["odd_property"] in offered) == (False, False)

    odd = ["x" * 67, "查 訂單", "查 庫存", "no_schema"]
    results = work.do(*(call(tools[each]) for each in odd), call("use_tool", name=tools["odd_property"]))
    assert [each["result"] for each in results] == [*odd, "odd_property"]
    assert work.do(call(tools["pid"])) == work.do(call(tools["pid"]))


@pytest.mark.parametrize("fault", ["hang", "crash", "flood"])
def test_a_failing_program_is_a_tool_error_and_is_started_again(admin, at_work, monkeypatch, fault):
    tools = add(admin, command=ODD)
    work = at_work(*tools.values(), by=admin)
    first = work.do(call(tools["pid"]))[0]["result"]
    with monkeypatch.context() as patch:
        patch.setattr(pool, "CALL_SECONDS", 0.3 if fault == "hang" else 600)
        assert "system" in work.do(call(tools[fault]))[0]["error"]
    assert work.do(call(tools["pid"]))[0]["result"] != first
    eventually(lambda: not psutil.pid_exists(int(first)))


def test_a_program_that_does_not_start_is_named_and_not_stored(admin):
    refused = admin.request("POST", "/mcp-servers", json={"name": "壞的", "command": ["no-such-program"]})
    assert (refused.status_code, "壞的" in refused.text, admin.all("/mcp-servers")) == (409, True, [])


def test_the_owner_lifts_a_tools_approval_and_a_removed_server_is_out_of_reach(me, shop, at_work):
    tools = add(me, url=shop.url, headers={"X-Key": "hush"})
    work, order = at_work(*tools.values()), {"product": "茶", "count": 2}
    work.answer(work.ask(call(tools["place_order"], **order)), "reject")
    me.patch(f"/mcp-tools/{tools['place_order']}", needs_approval=False)
    assert (work.do(call(tools["place_order"], **order)), shop.placed) == ([{"result": "placed"}], [("茶", 2)])
    assert ({each[b"x-key"] for each in shop.headers}, "hush" in str(me.all("/mcp-servers"))) == ({b"hush"}, False)

    me.delete(f"/mcp-servers/{me.all('/mcp-servers')[0]['id']}")
    results = work.do(call(tools["place_order"], **order), call(tools["stock"], product="茶"))
    assert (["error" in each for each in results], len(shop.placed)) == ([True, True], 1)


@pytest.mark.parametrize("lifted", [False, True])
def test_a_call_that_a_restart_interrupts_is_not_made_again(site, me, shop, at_work, lifted):
    name = add(me, url=shop.url)["place_order"]
    me.patch(f"/mcp-tools/{name}", needs_approval=not lifted)
    work, order = at_work(name), call(name, product="茶", count=1)
    shop.open.clear()
    if lifted:
        work.round.reply(order)
    else:
        work.task.answer(work.ask(order), "approve")
    eventually(lambda: shop.placed)
    site.stop_worker()
    site.start_worker()
    shop.open.set()
    assert (work.results(), len(shop.placed)) == ([{"error": OUTCOME_UNKNOWN}], 1)


def test_a_call_that_outlasts_the_time_limit_has_an_unknown_outcome(me, shop, at_work, configure):
    work = at_work(name := add(me, url=shop.url)["place_order"])
    card = work.ask(call(name, product="茶", count=1))
    shop.open.clear()
    configure(task_time_limit_seconds=2, task_grace_seconds=0)
    work.task.answer(card, "approve")
    eventually(lambda: work.task.subtasks[work.title] == "failed")
    shop.open.set()
    assert work.task.cards[0]["outcome"] == "unknown"


def test_with_200_tools_the_request_is_one_that_providers_take(site, me, at_work):
    with Shop(more_tools=198) as shop:
        tools = add(me, url=shop.url)
        work = at_work(*tools.values())
        assert (len(tools), len(work.round.tools) < 10) == (200, True)
        found = work.do(call("find_tools", query="stock of branch 150"))[0]["tools"][0]["name"]
        used = work.do(call("use_tool", name=found, arguments='{"product": "茶"}'))
        assert (found, used) == (tools["branch_150"], [{"result": "茶: 7"}])
        card = work.ask(call("use_tool", name=tools["place_order"], arguments={"product": "茶", "count": 1}))
        assert (card["tool"], shop.placed) == (tools["place_order"], [])
        site.run(pool.close_all())


def test_a_sign_in_is_sealed_kept_and_refreshed(site, team, me, at_work):
    async def stored(db):
        return repr([*await db.exec(select(OAuthValue)), *await db.exec(select(McpServer))])

    with Shop(issuer := Issuer()) as shop:
        server = me.post("/mcp-servers", name="shop", url=shop.url)
        assert (server["needs_sign_in"], server["tools"]) == (True, [])
        theirs = me.request("GET", f"/mcp-servers/{server['id']}/sign-in").headers["location"]
        back = httpx.get(theirs, trust_env=False).headers["location"].partition("/api/v1")[2]
        assert me.request("GET", back).headers["location"] == "/mcp"
        assert "problem=" in team.person().request("GET", back).headers["location"]
        name = me.all("/mcp-servers")[0]["tools"][1]["name"]
        work = at_work(name)

        site.run(pool.close_all())
        issuer.access.clear()
        assert (work.do(call(name, product="茶")), len(issuer.issued)) == ([{"result": "茶: 7"}], 4)
        assert not any(token in site.call(stored) for token in issuer.issued)

        issuer.access.clear()
        issuer.refresh.clear()
        assert "要求登入" in work.do(call(name, product="茶"))[0]["error"]
        assert me.all("/mcp-servers")[0]["needs_sign_in"]
        site.run(pool.close_all())


def test_alternatives_keep_all_their_values():
    forms = [{"properties": {"op": {"const": op}, "size": {"enum": [1, 2]}}} for op in ("read", "delete")]
    assert repaired({"oneOf": forms})["properties"] == {
        "op": {"type": "string", "enum": ["read", "delete"]},
        "size": {"type": "number", "description": "One of [1, 2]."},
    }


def test_a_program_that_died_unnoticed_is_started_before_a_call_that_acts(admin, at_work, monkeypatch):
    monkeypatch.setattr(pool, "FRESH_SECONDS", 0)
    tools = add(admin, command=ODD)
    admin.patch(f"/mcp-tools/{tools['act']}", needs_approval=False)
    work = at_work(*tools.values(), by=admin)
    assert work.do(call(tools["act"])) == [{"result": "act"}]
    psutil.Process(pid := int(work.do(call(tools["pid"]))[0]["result"])).kill()
    eventually(lambda: not psutil.pid_exists(pid))
    assert work.do(call(tools["act"])) == [{"result": "act"}]
