import json
import re

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from backend.api.app import PREFIX, create_api
from tests.support.client import PASSWORD, unique
from tests.support.mcp_servers import Shop
from tests.support.model import PRICES, chart, delegate, email
from tests.support.waiting import eventually

ACCOUNT = {"email": "{fresh}@example.com", "name": "n", "password": PASSWORD}
WRONG = {"email": "{fresh}@example.com", "password": "wrong"}
AGENT = {"name": "n", "default_model": "{model}", "project_id": "{project_id}"}
MODEL = {"name": "{fresh}", "litellm_model": "openai/m", **PRICES}
SKILL = "---\nname: n\ndescription: d\n---"
RARELY = "0 0 29 2 *"
PUSH = {"endpoint": "https://push.test/x", "keys": {"p256dh": "AAAA", "auth": "AAAA"}}

# The status when signed out, the status for a stranger, and the body. Every id is of something that is mine.
ROUTES = {
    "GET /healthz": (200, 200, None),
    "GET /metrics": (404, 404, None),
    "GET /openapi.json": (200, 200, None),
    "POST /login": (401, 401, WRONG),
    "POST /session": (401, 401, WRONG),
    "POST /setup": (403, 403, ACCOUNT | {"token": "x"}),
    "POST /join": (403, 403, ACCOUNT | {"token": "x"}),
    "POST /password": (403, 403, {"token": "x", "password": PASSWORD}),
    "POST /password-links": (409, 409, {"email": "a@example.com"}),
    "GET /me": (401, 200, None),
    "PATCH /me": (401, 404, {"current_project_id": "{project_id}"}),
    "GET /oidc": (200, 200, None),
    "POST /oidc": (404, 404, {"goto": "/"}),
    "GET /oidc/callback": (303, 303, None),
    "GET /me/sign-ins": (401, 200, None),
    "GET /me/export": (401, 200, None),
    "GET /audit": (401, 403, None),
    "POST /users/{user_id}/remove": (401, 403, {"email": "a@example.com"}),
    "GET /users/{user_id}/handover": (401, 403, None),
    "GET /inbox": (401, 200, None),
    "GET /search": (401, 200, None),
    "GET /conversations/{conversation_id}/record": (401, 404, None),
    "GET /conversations/{conversation_id}/record/{work_id}": (401, 404, None),
    "GET /conversations/{conversation_id}/export": (401, 404, None),
    "GET /conversations/{conversation_id}/outputs/export": (401, 404, None),
    "POST /users": (401, 403, ACCOUNT),
    "PATCH /users/{user_id}": (401, 403, {"name": "n"}),
    "POST /projects": (401, 201, {"name": "n"}),
    "PUT /projects/{project_id}/members/{user_id}": (401, 404, None),
    "POST /models": (401, 403, MODEL),
    "GET /models": (401, 200, None),
    "POST /keys": (401, 201, {"name": "n", "provider": "openai", "api_key": "k"}),
    "GET /keys": (401, 200, None),
    "POST /agents": (401, 404, AGENT),
    "GET /agents": (401, 200, None),
    "GET /agents/{agent_id}": (401, 404, None),
    "PATCH /agents/{agent_id}": (401, 404, {"name": "n"}),
    "GET /permissions/{item_id}": (401, 404, None),
    "PUT /permissions/{item_id}": (401, 404, {"grants": []}),
    "POST /permissions/{item_id}/accept": (401, 404, None),
    "POST /attachments": (401, 422, None),
    "GET /attachments/{attachment_id}": (401, 404, None),
    "POST /conversations": (401, 404, {"agent_id": "{agent_id}", "mode": "task", "text": "t"}),
    "GET /conversations": (401, 200, None),
    "GET /conversations/{conversation_id}": (401, 404, None),
    "PATCH /conversations/{conversation_id}": (401, 404, {"title": "t"}),
    "POST /conversations/{conversation_id}/messages": (401, 404, {"text": "t"}),
    "GET /conversations/{conversation_id}/messages": (401, 404, None),
    "GET /conversations/{conversation_id}/sidebar": (401, 404, None),
    "GET /conversations/{conversation_id}/events": (401, 404, None),
    "POST /approvals/{approval_id}": (401, 404, {"decision": "reject"}),
    "POST /conversations/{conversation_id}/start-now": (401, 404, None),
    "POST /conversations/{conversation_id}/stop": (401, 404, None),
    "POST /documents": (401, 404, {"title": "t", "markdown": "m", "parent_id": "{document_id}"}),
    "GET /documents/{document_id}": (401, 404, None),
    "GET /documents": (401, 200, None),
    "POST /documents/import": (401, 422, None),
    "PATCH /documents/{document_id}": (401, 404, {"version": 1}),
    "GET /documents/{document_id}/versions": (401, 404, None),
    "POST /documents/{document_id}/restore": (401, 404, {"number": 1, "version": 1}),
    "GET /documents/{document_id}/export": (401, 404, None),
    "POST /tables": (
        401,
        404,
        {"title": "t", "columns": [{"name": "a", "type": "text"}], "project_id": "{project_id}"},
    ),
    "POST /tables/import": (401, 422, None),
    "GET /tables": (401, 200, None),
    "GET /tables/{table_id}": (401, 404, None),
    "PATCH /tables/{table_id}": (401, 404, {"title": "t"}),
    "POST /tables/{table_id}/import": (401, 422, None),
    "POST /tables/{table_id}/types": (401, 404, {"types": {"a": "text"}}),
    "POST /tables/{table_id}/query": (401, 404, {"limit": 1}),
    "GET /tables/{table_id}/export": (401, 404, None),
    "GET /tables/{table_id}/changes": (401, 404, None),
    "POST /tables/{table_id}/changes/{change_id}/undo": (401, 404, None),
    "GET /tables/{table_id}/records": (401, 404, None),
    "POST /tables/{table_id}/records": (401, 404, {"records": [{"a": 1}]}),
    "GET /records/{record_id}": (401, 404, None),
    "PATCH /records/{record_id}": (401, 404, {"values": {"a": 2}}),
    "POST /agents/{agent_id}/data": (401, 422, None),
    "POST /conversations/{conversation_id}/messages/{message_id}/edit": (401, 404, {"text": "t"}),
    "POST /conversations/{conversation_id}/messages/{message_id}/regenerate": (401, 404, None),
    "POST /skills": (401, 404, {"markdown": SKILL, "project_id": "{project_id}"}),
    "POST /skills/import": (401, 422, None),
    "GET /skills": (401, 200, None),
    "GET /skills/{skill_id}": (401, 404, None),
    "GET /skills/{skill_id}/versions": (401, 404, None),
    "GET /skills/{skill_id}/versions/{number}": (401, 404, None),
    "POST /skills/{skill_id}/restore": (401, 404, {"number": 1, "version": 1}),
    "PATCH /skills/{skill_id}": (401, 404, {"markdown": SKILL, "version": 1}),
    "POST /workflows": (401, 404, {"yaml": "name: n", "project_id": "{project_id}"}),
    "POST /workflows/import": (401, 422, None),
    "GET /workflows": (401, 200, None),
    "GET /workflows/{workflow_id}": (401, 404, None),
    "PATCH /workflows/{workflow_id}": (401, 404, {"yaml": "name: m", "version": 1}),
    "GET /workflows/{workflow_id}/export": (401, 404, None),
    "GET /workflows/{workflow_id}/versions": (401, 404, None),
    "GET /workflows/{workflow_id}/versions/{number}": (401, 404, None),
    "POST /workflows/{workflow_id}/runs": (401, 404, {"inputs": {}}),
    "GET /workflows/{workflow_id}/runs": (401, 404, None),
    "POST /workflows/{workflow_id}/confirm": (401, 404, {"version": 1}),
    "GET /workflows/{workflow_id}/reach": (401, 404, None),
    "PUT /workflows/{workflow_id}/reach/{item_id}": (401, 404, {"level": "view"}),
    "POST /workflow-runs/{run_id}/stop": (401, 404, None),
    "GET /workflow-runs/{run_id}": (401, 404, None),
    "GET /workflow-runs/{run_id}/steps/{step}": (401, 404, None),
    "GET /files/{file_id}": (401, 404, None),
    "POST /mcp-servers": (401, 422, {"name": "n"}),
    "GET /mcp-servers": (401, 200, None),
    "POST /mcp-servers/{server_id}/refresh": (401, 404, None),
    "GET /mcp-servers/{server_id}/sign-in": (401, 404, None),
    "GET /mcp-sign-ins/{issuer_hash}": (401, 303, None),
    "PATCH /mcp-tools/{tool_name}": (401, 404, {"needs_approval": False}),
    "PUT /services/{kind}": (401, 403, {"provider": ""}),
    "GET /api-usage": (401, 200, None),
    "POST /schedules": (401, 404, {"agent_id": "{agent_id}", "text": "t", "cron": RARELY}),
    "GET /schedules": (401, 200, None),
    "PATCH /schedules/{schedule_id}": (401, 404, {"paused": True}),
    "POST /schedules/{schedule_id}/run": (401, 404, None),
    "GET /schedule-times": (401, 422, None),
    "GET /push-key": (401, 200, None),
    "POST /push-subscriptions": (401, 422, PUSH),
    "GET /usage": (401, 200, None),
    "GET /usage/export": (401, 200, None),
    "DELETE /push-subscriptions": (401, 204, {"endpoint": "https://push.test/x"}),
    "DELETE /projects/{project_id}/members/{user_id}": (401, 404, None),
    "DELETE /keys/{key_id}": (401, 404, None),
    "DELETE /conversations/{conversation_id}": (401, 404, None),
    "DELETE /agents/{agent_id}": (401, 404, None),
    "DELETE /records/{record_id}": (401, 404, None),
    "DELETE /tables/{table_id}": (401, 404, None),
    "DELETE /documents/{document_id}": (401, 404, None),
    "DELETE /skills/{skill_id}": (401, 404, None),
    "DELETE /workflows/{workflow_id}": (401, 404, None),
    "DELETE /mcp-servers/{server_id}": (401, 404, None),
    "DELETE /schedules/{schedule_id}": (401, 404, None),
    "DELETE /me/sign-ins/{sign_in_id}": (401, 404, None),
    "DELETE /session": (401, 204, None),
}
ODD_VALUES = ["nul\x00 and \ud83d, long enough", None, -(10**30), float("nan"), ["\x00"], {"\x00": "\x00"}]


@pytest.fixture
def shop(configure):
    configure(allow_private_hosts=["127.0.0.1"])
    with Shop() as shop:
        yield shop


@pytest.fixture
def ids(team, me, model, settle, mailbox, shop):
    agent = team.agent(tools=["send_email", "create_chart"])
    task = team.planned(delegate("寄"), agent=agent)
    model.subtask("寄").reply(chart(), email())
    eventually(lambda: task.cards)
    settle()
    server = me.post("/mcp-servers", name="n", url=shop.url)
    document = me.post("/documents", title="t", markdown="m")["id"]
    table = me.upload("/tables/import", b"a\n1\n")["id"]
    workflow = me.post("/workflows", yaml="name: n")["id"]
    return {
        "workflow_id": workflow,
        "work_id": task.sidebar["subtasks"][0]["id"],
        "sign_in_id": me.all("/me/sign-ins")[0]["id"],
        "run_id": me.post(f"/workflows/{workflow}/runs")["id"],
        "skill_id": me.post("/skills", markdown=SKILL)["id"],
        "file_id": task.sidebar["outputs"][0]["item_id"],
        "server_id": server["id"],
        "tool_name": server["tools"][0]["name"],
        "schedule_id": me.post("/schedules", agent_id=agent, text="t", cron=RARELY)["id"],
        "table_id": table,
        "record_id": me.all(f"/tables/{table}/records")[0]["id"],
        "change_id": me.all(f"/tables/{table}/changes")[0]["id"],
        "message_id": task.messages[0]["id"],
        "user_id": me.id,
        "project_id": me.post("/projects", name="n")["id"],
        "key_id": me.post("/keys", name="n", provider="openai", api_key="k")["id"],
        "agent_id": agent,
        "item_id": document,
        "document_id": document,
        "attachment_id": me.attach(b"notes"),
        "conversation_id": task.id,
        "approval_id": task.cards[0]["id"],
    }


@pytest.fixture
def ask(site, team, ids):
    def ask(person, route, body=None, params=None, **other_ids):
        values = (
            ids
            | {"model": team.default_model, "fresh": unique("fresh"), "kind": "search", "issuer_hash": "x"}
            | {"number": "1", "step": "s"}
            | other_ids
        )
        method, path = route.format(**values).split()
        content = (
            body
            if isinstance(body, bytes | None)
            else re.sub(r"\{(\w+)\}", lambda name: values[name[1]], json.dumps(body))
        )
        headers = {"Content-Type": "application/json"} | (person.headers if person else {})
        url = site.url + ("" if path in ("/healthz", "/metrics") else PREFIX) + path
        with client.stream(method, url, content=content, params=params, headers=headers) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                response.read()
            return response

    with httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)) as client:
        yield ask


def test_every_route_is_listed():
    served = {
        f"{method} {route.path.removeprefix(PREFIX)}"
        for route in iter_route_contexts(create_api().routes)
        for method in route.methods - {"HEAD"}
    }
    assert served == ROUTES.keys()


def test_nothing_of_mine_is_open_when_signed_out_or_to_a_stranger(team, ask, ids):
    stranger = team.person()
    answers = {route: [ask(who, route, body) for who in (None, stranger)] for route, (*_, body) in ROUTES.items()}
    statuses = {route: tuple(each.status_code for each in pair) for route, pair in answers.items()}
    assert statuses == {route: row[:2] for route, row in ROUTES.items()}
    told = "".join(each.text for pair in answers.values() for each in pair)
    assert [name for name, value in ids.items() if value in told] == []


def test_a_super_admin_reads_my_conversation_but_cannot_act_in_it(team, ask):
    for route, (*_, body) in ROUTES.items():
        if "{conversation_id}" in route or "{approval_id}" in route:
            reads = "GET" in route and "/record" not in route and "/outputs" not in route
            assert (route, ask(team.admin, route, body).status_code) == (route, 200 if reads else 403)


def test_no_odd_input_breaks_a_route(site, team, me, ask, ids):
    def odd_requests(route, body):
        method, path = route.split()
        operation = spec["paths"].get(PREFIX + path, {}).get(method.lower(), {})
        for parameter in operation.get("parameters", []):
            if parameter["in"] == "path":
                yield {"body": body, parameter["name"]: "%00"}
            elif parameter["in"] == "query":
                yield from ({"params": {parameter["name"]: each}} for each in ("\x00", "9" * 30, "²"))
        if body:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            for name in spec["components"]["schemas"][schema]["properties"]:
                yield from ({"body": body | {name: each}} for each in ODD_VALUES)
            yield from ({"body": each} for each in ([], b"{", b"\xff", b"[" * 5000))

    spec, broken = me.get("/openapi.json"), []
    for route, (_, for_a_stranger, body) in ROUTES.items():
        person = team.admin if for_a_stranger == 403 else me
        broken += [(route, each) for each in odd_requests(route, body) if ask(person, route, **each).status_code >= 500]
    assert broken == []
    for each in me.all("/conversations"):
        me.post(f"/conversations/{each['id']}/stop")
