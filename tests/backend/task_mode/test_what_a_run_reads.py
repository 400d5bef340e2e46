from tests.backend.task_mode.scenes import new_messages, next_run, read, summaries, with_card
from tests.support.model import call, delegate, goal


def test_a_run_has_only_the_sidebars_tools_whatever_its_agent_has(team, model):
    team.started("/report now", agent=team.agent(tools=["send_email"], instructions="Be formal."))
    run = model.run("Be formal.", "send_email")
    assert new_messages(run) == ["/report now"]
    assert " ".join(sorted(run.tools)) == (
        "delegate end_run find_experts record_output set_background set_goals write_message"
    )


def test_a_run_reads_every_new_message_and_the_ten_before_them(team, model):
    task = team.conversation("1")
    for number in range(2, 13):
        task.send(str(number))
    task.start_now()
    first = model.run()
    assert len(new_messages(first)) == 12
    task.send_now("13")
    first.end()
    second = model.run()
    assert [each["text"] for each in read(second, "Messages")] == [str(number) for number in range(3, 14)]
    assert (new_messages(second), len(second.body["messages"])) == (["13"], 2)


def test_a_run_reads_the_whole_sidebar(team, model):
    note = {"key": "tone", "kind": "preference", "text": "Formal"}
    noting, saving = call("set_background", items=[note]), call("record_output", title="Outline", text="1. Sales")
    team.planned(goal("g", "Report"), noting, saving, delegate("A", goal="g"))
    model.subtask("A").say("Done.")
    run = model.run()
    assert read(run, "Goals") == [{"key": "g", "title": "Report", "status": "active"}]
    assert read(run, "Background") == [note]
    assert [each["text"] for each in read(run, "Outputs")] == ["1. Sales"]
    assert [(each["goal"], each["status"], each["new"]) for each in read(run, "Subtasks")] == [("g", "done", True)]


def test_a_new_summary_and_output_come_whole_and_are_shortened_later(team, model):
    task, summary, output = team.planned(delegate("A")), "s" * 9000, "o" * 9000
    model.subtask("A").reply(call("record_output", title="Report", text=output))
    model.subtask("A").say(summary)
    run = model.run()
    assert (summaries(run)["A"], read(run, "Outputs")[0]["text"]) == (summary, output)
    run.end()
    later = next_run(task, model)
    assert summaries(later)["A"] == "s" * 2000 + "… [7000 more characters]"
    assert read(later, "Outputs")[0]["text"] == "o" * 2000 + "… [7000 more characters]"


def test_an_attachment_shows_as_its_name_its_id_and_a_beginning(team, me, model):
    attachment = me.attach(b"word " * 200, "notes.txt")
    team.started(attachment_ids=[attachment])
    assert read(model.run(), "Messages")[0]["attachments"] == [
        {"id": attachment, "name": "notes.txt", "beginning": "word " * 100 + "… [500 more characters]"}
    ]


def test_a_run_reads_the_answer_to_a_card_that_is_more_than_ten_messages_back(team, model, mailbox):
    task = with_card(team)
    for number in range(10):
        task.send(str(number))
    task.start_now()
    model.run().end()
    task.answer(task.cards[0], "reject", note="Wrong buyer")
    assert read(model.run(), "Subtasks")[0]["approvals"] == [
        {"tool": "send_email", "status": "rejected", "note": "Wrong buyer"}
    ]
