from tests.backend.task_mode.scenes import read
from tests.support.model import call, delegate


def test_an_input_is_in_the_first_request_and_read_more_gives_the_rest_of_it_and_of_nothing_else(team, me, model):
    given, other = me.attach(b"word " * 4000 + b"the end"), me.attach(b"not given")
    team.planned(delegate("A", inputs=[given]), attachment_ids=[given, other])
    first = model.subtask("A")
    assert ("word " * 4000 in first.text, "the end" in first.text, "not given" in first.text) == (True, False, False)
    first.reply(call("read_more", id=given, offset=20_000), call("read_more", id=other))
    rest, refusal = model.subtask("A").results
    assert (rest, list(refusal)) == ({"id": given, "text": "the end"}, ["error"])


def test_an_output_and_a_summary_are_passed_on_by_id(team, model):
    team.planned(delegate("A"))
    model.subtask("A").reply(call("record_output", title="Figures", text="Up 12%"))
    model.subtask("A").say("From the ledger")
    run = model.run()
    run.end(delegate("B", inputs=[read(run, part)[0]["id"] for part in ("Outputs", "Subtasks")]))
    text = model.subtask("B").text
    assert ("Up 12%" in text, "From the ledger" in text) == (True, True)


def test_an_unfinished_subtask_and_what_another_conversation_has_are_no_inputs(team, me, model, settle):
    attachment = me.attach(b"elsewhere")
    other = team.planned(call("record_output", title="Other", text="elsewhere"), attachment_ids=[attachment])
    settle()
    task = team.started()
    model.run().reply(delegate("A"))
    run = model.run()
    ids = [run.results[0]["id"], attachment, other.sidebar["outputs"][0]["id"]]
    run.reply(*(delegate("B", inputs=[each]) for each in ids))
    assert (all(model.run().errors), list(task.subtasks)) == (True, ["A"])


def test_a_very_long_summary_is_cut_for_the_run_and_kept_whole_as_an_output(team, model):
    task = team.planned(delegate("A"))
    model.subtask("A").say(summary := "長" * 20_005)
    assert read(model.run(), "Subtasks")[0]["summary"] == "長" * 20_000 + "… [5 more characters]"
    assert [(each["title"], each["text"]) for each in task.sidebar["outputs"]] == [("A", summary)]
