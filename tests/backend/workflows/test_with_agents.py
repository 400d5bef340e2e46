from tests.support.client import Workflow
from tests.support.model import call, email
from tests.support.waiting import eventually

ASK = (
    'name: 摘要\ndescription: Sums up.\ninputs: [{name: text}]\nsteps: [{id: ask, prompt: "Sum up {{ inputs.text }}"}]'
)
SEND = "name: 寄信\nsteps: [{id: send, tool: send_email, with: {to: a@example.com, subject: Inner, body: b}}]"


def test_as_a_tool_its_rounds_are_its_owners_and_outside_the_cap(team, me, model, at_work):
    owner = team.person()
    workflow = Workflow(owner, ASK)
    agent = team.agent(owner, tools=[workflow.id], task_credit_cap=1)
    owner.share(agent, {f"user:{me.id}": "view"})
    work = at_work(agent=agent)
    assert f"{workflow.id} (the workflow “摘要”)" in work.first_run.text
    work.round.reply(call(workflow.id, text="the news"))
    model.take("step", "Sum up the news").say("Short.", credits=5)
    assert work.results() == [{"workflow": "摘要", "result": "Short."}]
    assert [(each["purpose"], each["credits"]) for each in owner.all("/usage")] == [("workflow", 5)]
    assert work.task.status["credits_used"] < 1
    work.round.say("Done.")
    model.run().end()
    assert work.task.status["paused"] is None


def test_a_card_inside_it_is_the_subtasks(me, at_work, mailbox):
    workflow = Workflow(me, SEND)
    work = at_work(workflow.id, "send_email")
    card = work.ask(call(workflow.id), email(subject="Outer"))
    assert (card["tool"], work.task.subtasks[work.title]) == ("send_email", "awaiting_approval")
    workflow.save(f"{SEND}\ninputs: [{{name: needed_from_now_on}}]")
    work.task.answer(card, "approve")
    second = eventually(lambda: work.task.cards[1:])[0]
    assert work.answer(second, "reject")[0]["result"] == {"sent_to": ["a@example.com"]}
    assert [each["Subject"] for each in mailbox.messages] == ["Inner"]
    assert [each["by_hand"] for each in me.all(f"{workflow.path}/runs")] == [False]


def test_it_counts_only_while_it_is_open_to_the_agent(team, me, at_work):
    workflow, viewer = Workflow(me, ASK), team.person()
    agent = team.agent(tools=[workflow.id])
    me.share(workflow.id, {f"user:{viewer.id}": "view"})
    assert workflow.id not in at_work(agent=agent).round.tools
    for change in ({"tools": [workflow.id]}, {"workflow_id": workflow.id}):
        assert viewer.request("PATCH", f"/agents/{team.agent(viewer)}", json=change).status_code == 403


def test_an_answering_workflow_replies_in_chats_and_turns_task_mode_off(team, me, model):
    workflow = Workflow(
        me, ASK.replace("text}]", "text}, {name: history, default: ''}]").replace('}}"', '}} {{ inputs.history }}"')
    )
    earlier = team.conversation(agent=(agent := team.agent()))
    me.patch(f"/agents/{agent}", workflow_id=workflow.id)
    refused = me.request("POST", "/conversations", json={"agent_id": agent, "mode": "task", "text": "Hi"})
    assert (refused.status_code, refused.json()["detail"]) == (409, "這個 AI Agent 由工作流回覆，不能使用任務模式。")
    earlier.start_now()
    model.run().end()
    chat = team.conversation("Hello", agent=agent, mode="chat")
    model.take("step", "Sum up Hello").say("Hi there")
    assert eventually(lambda: chat.written) == [("text", "Hi there")]
    chat.send("More")
    model.take("step", "Sum up More", "Hi there").fail(401)
    assert "步驟「ask」失敗" in eventually(lambda: chat.written[1:])[0][1]
    me.delete(workflow.path)
    chat.send("Again")
    assert "垃圾桶" in eventually(lambda: chat.written[2:])[0][1]


def test_an_agent_imports_lists_reads_and_with_approval_changes_workflows(me, at_work):
    attached, closed = me.attach(SEND.encode(), "send.yaml"), Workflow(me, ASK)
    work = at_work("import_workflow", "list_workflows", "read_workflow", "change_workflow", attached=[attached])
    assert work.do(call("import_workflow", yaml=ASK)) == [{"error": "現在沒有指定專案，開不了工作流。"}]
    me.patch("/me", current_project_id=me.post("/projects", name="p")["id"])
    bad, made, _ = work.do(
        *(
            call("import_workflow", **each)
            for each in ({"yaml": "name: n\nstep: 1"}, {"yaml": ASK}, {"attachment_id": attached})
        )
    )
    assert bad["error"].startswith("第 2 行")
    listed, read, refused = work.do(
        call("list_workflows"), *(call("read_workflow", id=each) for each in (made["id"], closed.id))
    )
    assert ([each["name"] for each in listed["workflows"]], read["yaml"], "error" in refused) == (
        ["摘要", "寄信"],
        ASK,
        True,
    )
    card = work.ask(call("change_workflow", id=made["id"], version=1, yaml="name: 新的"))
    assert me.get(made["path"])["version"] == 1
    work.answer(card)
    assert (me.get(made["path"])["name"], me.get(made["path"])["owner_id"]) == ("新的", me.id)
    assert [each["kind"] for each in work.task.sidebar["outputs"]] == ["workflow"] * 2
