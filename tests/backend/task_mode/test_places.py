import pytest

from tests.backend.task_mode.scenes import held, with_card
from tests.support.model import delegate


@pytest.fixture
def occupy(team, model):
    """Start conversations whose runs stay in flight."""
    agent = team.agent()
    return lambda count: [(team.started(agent=agent), model.run()) for _ in range(count)]


def activities(*tasks):
    return [task.status["activity"] for task in tasks]


def test_a_sixth_conversation_waits_and_a_freed_place_goes_to_the_longest_wait(team, model, site, settle, occupy):
    (_, run), *_ = occupy(5)
    later, earlier = team.conversation(), team.started()
    later.start_now()
    site.pass_time(60)
    later.start_now()
    settle()
    assert (activities(earlier, later), later.status["can_start_now"]) == (["no_place"] * 2, True)
    run.end()
    settle()
    assert activities(earlier, later) == ["working", "no_place"]


def test_another_persons_tasks_and_my_chats_need_none_of_my_places(team, model, settle, occupy):
    occupy(5)
    team.started(by=team.person())
    team.conversation(mode="chat")
    settle()
    assert held(model) == ["chat"] + ["run"] * 6


def test_a_place_is_kept_through_subtasks_and_their_run_but_not_into_a_messages_run(team, model, settle, occupy):
    (task, run), *_ = occupy(5)
    waiting = team.started()
    run.end(delegate("A"))
    model.subtask("A").say("Done.")
    run = model.run("Done.")
    assert activities(task, waiting) == ["working", "no_place"]
    task.send_now()
    run.end()
    settle()
    assert activities(task, waiting) == ["no_place", "working"]


def test_a_card_frees_the_place_and_its_answer_resumes_by_itself_when_there_is_one(team, settle, mailbox, occupy):
    task = with_card(team)
    (_, run), *_ = occupy(5)
    task.answer(task.cards[0], "approve")
    settle()
    assert (task.subtasks, mailbox.messages) == ({"寄信": "queued"}, [])
    run.end()
    settle()
    assert (task.subtasks, len(mailbox.messages)) == ({"寄信": "running"}, 1)


def test_a_place_passes_over_those_that_were_stopped_deleted_or_must_pause(team, me, settle, occupy):
    (first, run), *_ = occupy(5)
    stopped, deleted = team.started(), team.started()
    capped, last = team.started(agent=team.agent(task_credit_cap=0)), team.started()
    stopped.stop()
    me.delete(deleted.path)
    first.stop()
    assert activities(last) == ["no_place"]
    run.end()
    settle()
    assert activities(stopped, capped, last) == ["idle", "paused", "working"]
