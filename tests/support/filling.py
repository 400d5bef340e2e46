"""A site with some of everything in it, and what its people can read of it."""

import json
import sqlite3
from contextlib import closing

from tests.support.client import Person, Team, Workflow
from tests.support.model import TITLE, call, delegate, email, goal, write
from tests.support.waiting import eventually

SKILL = "---\nname: quotes\ndescription: 比較報價\n---\n\n先看總價。\n"
WORKFLOW = """
    name: 摘要
    inputs: [{name: 主題}]
    steps:
      - {id: draft, prompt: "起草 {{ inputs.主題 }}"}
      - {id: polish, prompt: "潤飾 {{ steps.draft }}"}
"""


def fill(site, model):
    """Leaves a card waiting, and returns its person's email."""
    team = Team(site.set_up(), model)
    me, colleague = team.me, team.person("陳志明", weekly_credits=12.5)
    project = me.post("/projects", name="採購部")["id"]
    me.bring_into(project, colleague)
    me.patch("/me", current_project_id=project)
    key = me.post("/keys", name="部門金鑰", provider="openai", api_key="sk-the-departments")["id"]
    agent = team.agent(project_id=project, instructions="先查價目表", tools=["send_email", "create_document"])
    expert = team.agent(name="法務", project_id=project, keys={"openai": key}, task_credit_cap=0.5)

    table = me.upload("/tables/import", "品項,單價,到貨,含稅\n筆電,27400.5,115/3/5,是\n滑鼠,,,\n".encode())["id"]
    me.patch(f"/tables/{table}", add=[{"name": "備註", "type": "text"}], remove=["到貨"])
    me.post(f"/tables/{table}/records", records=[{"品項": "螢幕", "備註": "27 吋"}])
    page = me.post("/documents", title="辦法", markdown="初稿")["id"]
    me.patch(f"/documents/{page}", version=1, markdown="定稿")

    me.post("/skills", markdown=SKILL)
    team.agent(name="私人助理", keys={"openai": key})
    (workflow := Workflow(me, WORKFLOW.replace("潤飾", "修改"))).save(WORKFLOW)
    run = workflow.run(主題="年報")
    for said in ("草稿", "定稿"):
        model.take("step").say(said)
    run.ended()

    chat = team.conversation("你好 🧑‍🍳", agent=agent, mode="chat")
    model.take("chat").say("你好，**有什麼事**？")
    paused = team.started(agent=team.agent(task_credit_cap=0))
    task = team.started(
        "比較報價", agent=agent, attachment_ids=[me.attach("廠商,總價\n青嵐,548000\n".encode("big5"), "報價.csv")]
    )
    facts = call("set_background", items=[{"key": "budget", "kind": "constraint", "text": "60 萬"}])
    model.run("比較報價").end(
        goal("g", "採購"),
        facts,
        write("need_user", "哪一天？"),
        delegate("審閱", expert_id=expert),
        delegate("寄信", goal="g"),
    )
    model.always("run", lambda each: each.end())
    model.subtask("審閱").reply(call("record_output", title="意見", text="沒有問題"))
    model.subtask("審閱").say("看過了")
    model.subtask("寄信").reply(call("create_document", title="議價重點", markdown="# 重點"), email())
    eventually(lambda: chat.written and paused.written and task.cards and task.subtasks["審閱"] == "done")
    eventually(
        lambda: (
            len(me.all("/usage")) == len(model.rounds)
            and all(each["title"] == TITLE for each in me.all("/conversations"))
        )
    )
    eventually(lambda: "cowork_jobs_running{" not in site.metrics() and "cowork_jobs_ready{" not in site.metrics())
    return me.email


def leave_a_run_in_flight(site, model, address):
    """Return the id of a workflow run whose first step is done and whose second waits for the model."""
    me = Person(site, address)
    run = me.post(f"/workflows/{me.all('/workflows')[0]['id']}/runs", inputs={"主題": "季報"})
    model.take("step").say("季報草稿")
    model.take("step", "潤飾 季報草稿")
    return run["id"]


def readable(site, address):
    """Every answer of the API that shows stored data, by path."""
    me = Person(site, address)
    seen = {path: me.all(path) for path in ("/agents", "/keys", "/models", "/usage", "/conversations")} | {
        "/me": me.get("/me")
    }
    paths = [f"/permissions/{each['id']}" for each in seen["/agents"]]
    paths += [
        f"/conversations/{each['id']}/{part}" for each in seen["/conversations"] for part in ("messages", "sidebar")
    ]
    paths += [f"/tables/{each['id']}{part}" for each in me.all("/tables") for part in ("", "/records", "/changes")]
    paths += [f"/documents/{each['id']}{part}" for each in me.all("/documents") for part in ("", "/versions")]
    paths += [f"/skills/{each['id']}" for each in me.all("/skills")]
    for workflow in [f"/workflows/{each['id']}" for each in me.all("/workflows")]:
        paths += [workflow, f"{workflow}/versions"]
        paths += [f"/workflow-runs/{each['id']}" for each in me.all(f"{workflow}/runs") if each["status"] == "done"]
    seen |= {path: me.get(path) for path in paths}
    for answer in [seen[path] for path in paths]:
        for output in answer.get("outputs", []):
            seen |= (
                {f"/documents/{output['item_id']}": me.get(f"/documents/{output['item_id']}")}
                if output["item_id"]
                else {}
            )
        for file in (file for message in answer.get("items", []) for file in message.get("attachments", [])):
            seen[f"/attachments/{file['id']}"] = me.request("GET", f"/attachments/{file['id']}").content.hex()
    return seen


def as_restored(seen):
    """A card that waits comes back from a backup with a warning."""
    return json.loads(json.dumps(seen).replace('"restored": false', '"restored": true'))


def point_models_at(data_folder, model):
    with closing(sqlite3.connect(data_folder / "cowork.sqlite3")) as db, db:
        db.execute("UPDATE model SET api_base = ?", (model.api_base,))
