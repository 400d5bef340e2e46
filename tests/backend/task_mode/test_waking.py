from backend.core import events
from backend.core.events import Changed, Part
from tests.backend.task_mode.scenes import held, new_messages, summaries
from tests.support.model import delegate, write
from tests.support.waiting import eventually


def test_a_later_message_restarts_the_quiet_time_and_one_run_reads_both(team, model, site, settle):
    task = team.conversation("first")
    site.pass_time(20)
    task.send("second")
    site.pass_time(20)
    settle()
    assert (held(model), task.status["can_start_now"]) == ([], True)
    site.pass_time(10)
    assert new_messages(model.run()) == ["first", "second"]
    assert task.status["can_start_now"] is False


def test_neither_start_now_nor_its_own_message_wakes_the_agent_with_nothing_unread(team, model, site, settle):
    task = team.planned(write("answer", "Hello."))
    settle()
    task.start_now()
    site.pass_time(120)
    settle()
    assert len(model.of("run")) == 1


def test_start_now_during_a_run_is_remembered_until_that_run_ends(team, model, settle):
    task, first = team.started("first"), model.run()
    task.send_now("second")
    settle()
    assert held(model) == ["run"]
    first.end()
    assert new_messages(model.run()) == ["second"]


def test_a_later_message_outweighs_a_remembered_wake(team, model, site, settle):
    task, first = team.started("first"), model.run()
    task.send_now("second")
    task.send("third")
    first.end()
    settle()
    assert held(model) == []
    site.pass_time(30)
    assert new_messages(model.run()) == ["second", "third"]


def test_a_subtasks_end_cuts_the_quiet_time_short_for_what_was_sent_before_it(team, model, settle):
    task, subtask = team.planned(delegate("A")), model.subtask("A")
    task.send("before")
    subtask.say("Found it.")
    run = model.run()
    assert (new_messages(run), summaries(run)) == (["before"], {"A": "Found it."})
    task.send("after")
    run.end()
    settle()
    assert (held(model), task.written) == ([], [])


def test_several_ends_during_a_run_make_one_more_run(team, model, settle):
    team.planned(*map(delegate, "ABC"))
    model.subtask("A").say("a")
    run = model.run()
    model.subtask("B").say("b")
    model.subtask("C").say("c")
    settle()
    run.end()
    last = model.run()
    last.end()
    settle()
    assert (summaries(last), len(model.of("run"))) == ({"A": "a", "B": "b", "C": "c"}, 3)


def test_a_run_that_no_worker_has_opened_takes_in_a_later_wake_and_says_so(team, model, site, settle):
    settle()
    site.stop_worker()
    task, heard = team.started("first"), []
    task.send_now("second")
    with events.listening(heard.append):
        site.start_worker()
        run = model.run()
        eventually(lambda: task.status["title"] != "first")
        settle()
    assert (new_messages(run), task.status["can_start_now"]) == (["first", "second"], False)
    assert heard.count(Changed(team.me.id, task.id, Part.STATUS)) == 2  # the other one is the title's
    run.end()
    settle()
    assert held(model) == []


def test_a_change_of_model_holds_from_the_next_run_and_only_while_it_is_offered(team, me, model):
    other = team.add_model()
    agent = team.agent(allowed_models=[team.default_model, other])
    task, first = team.started(agent=agent), model.run()
    me.patch(task.path, model=other)
    first.reply(delegate("A"))
    second, clone = model.run(), model.subtask("A")
    second.end()
    task.send_now()
    third = model.run()
    me.patch(f"/agents/{agent}", allowed_models=[team.default_model])
    third.end()
    task.send_now()
    assert [second.model, clone.model, third.model, model.run().model] == [first.model, other, other, first.model]
