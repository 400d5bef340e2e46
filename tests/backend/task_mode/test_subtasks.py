from tests.backend.task_mode.scenes import end_every_run, held, next_run, read, summaries
from tests.support.model import call, delegate, goal, write


def test_three_subtasks_run_at_once_and_the_others_follow_in_order(team, model, settle):
    task = team.planned(*map(delegate, "ABCDE"))
    settle()
    assert list(task.subtasks.values()) == ["running"] * 3 + ["queued"] * 2
    model.subtask("B").say("b")
    statuses = [each["status"] for each in read(model.run(), "Subtasks")]
    assert statuses == ["running", "done", "running", "running", "queued"]


def test_subtasks_start_once_their_rounds_calls_have_run_while_the_run_goes_on(team, model, settle):
    team.started()
    model.run().reply(delegate("A"), call("set_background", items=[{"key": "k", "kind": "fact", "text": "Noted last"}]))
    settle()
    assert (held(model), "Noted last" in model.subtask("A").text) == (["run", "subtask"], True)


def test_a_clone_has_its_agents_instructions_and_tools_and_sees_nothing_of_the_conversation(team, model):
    task = team.started("A secret aside", agent=team.agent(instructions="Be formal.", tools=["create_document"]))
    model.run().end(goal("g", "Its goal"), goal("h", "Another goal"), delegate("A", goal="g"))
    clone = model.subtask("A")
    texts = ["Be formal.", "Do A.", "Its goal", "zh-TW", "A secret aside", "Another goal"]
    assert [text for text in texts if text in clone.text] == texts[:4]
    assert sorted(clone.tools) == ["create_document", "current_time", "read_more", "record_output"]
    clone.reply(write("answer", "Hello"), delegate("B"), goal("i"))
    assert all(model.subtask("A").errors)
    assert [(each["assignee"], each["expert"]) for each in task.sidebar["subtasks"]] == [("小幫手", False)]


def test_a_document_that_a_tool_makes_is_the_persons_and_is_listed_once(team, me, model):
    task = team.planned(delegate("A"), agent=team.agent(tools=["create_document"]))
    model.subtask("A").reply(call("create_document", title="Plan", markdown="# Plan"))
    second = model.subtask("A")
    document = second.results[0]["id"]
    second.reply(call("record_output", title="Again", item_id=document))
    assert model.subtask("A").errors == [None]
    assert [(each["kind"], each["item_id"]) for each in task.sidebar["outputs"]] == [("document", document)]
    assert me.get(f"/documents/{document}")["owner_id"] == me.id


def test_a_refused_delegation_makes_no_subtask_and_the_run_goes_on_despite_end_run(team, model):
    task = team.started()
    wrong = [{"goal": "dropped"}, {"goal": "unknown"}, {"expert_id": "nobody"}, {"inputs": ["none"]}, {"title": " "}]
    model.run().end(goal("dropped", status="dropped"), *(delegate(**{"title": "A"} | each) for each in wrong))
    assert [bool(error) for error in model.run().errors] == [False, *[True] * 5, False]
    assert task.subtasks == {}


def test_dropping_a_goal_fails_only_its_subtasks_that_never_started_and_wakes_nobody(team, model, settle):
    task = team.planned(goal("g"), *(delegate(title, goal="g") for title in "ABCD"), delegate("E"))
    next_run(task, model).end(goal("g", status="dropped"))
    settle()
    assert (list(task.subtasks.values()), held(model)) == (["running"] * 3 + ["failed", "queued"], ["subtask"] * 3)


def test_a_models_failure_is_the_subtasks_summary_and_no_message(team, model):
    task = team.planned(delegate("A"))
    model.subtask("A").fail(404)
    assert "供應商找不到模型" in summaries(model.run())["A"]
    assert (task.subtasks, task.written) == ({"A": "failed"}, [])


def test_an_empty_reply_is_asked_once_more_and_is_never_done(team, model, settle):
    task = team.planned(*map(delegate, "AB"))
    end_every_run(model)
    for title, second in (("A", " "), ("B", "b")):
        model.subtask(title).say("")
        model.subtask(title).say(second)
    settle()
    assert task.subtasks == {"A": "failed", "B": "done"}


def test_a_reply_that_was_cut_off_is_neither_a_summary_nor_a_call(team, model):
    task = team.planned(delegate("A"))
    model.subtask("A").say("Half of", finish_reason="length")
    model.subtask("A").reply(call("record_output", title="Half", text="of it"), finish_reason="length")
    model.subtask("A").say("Whole.")
    assert (summaries(model.run()), task.sidebar["outputs"]) == ({"A": "Whole."}, [])
