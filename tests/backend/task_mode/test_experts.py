import pytest

from tests.backend.task_mode.scenes import end_every_run, held, kinds, own_key, set_allowance, summaries
from tests.support.model import call, delegate, email

GONE = "專家「法務」已經不再開放給這個 AI Agent，這個子任務沒有做。"


def test_experts_are_the_other_agents_that_are_open_to_this_one(team, me, model):
    agent, stranger = team.agent(), team.person()
    team.agent(name="mine")
    stranger.share(team.agent(stranger, name="named", allow_chat=False), {f"agent:{agent}": "view"})
    team.agent(stranger, name="a stranger's")
    me.share(team.agent(name="closed"), {})
    me.delete(f"/agents/{team.agent(name='trashed')}")
    team.started(agent=agent)
    model.run().reply(call("find_experts"), delegate("A", expert_id=agent))
    found, refusal = model.run().results
    assert (sorted(each["name"] for each in found["experts"]), list(refusal)) == (["mine", "named"], ["error"])


def test_an_expert_works_with_its_own_instructions_tools_model_key_and_project(team, me, model):
    owner, agent, its_model = team.person(), team.agent(instructions="Mine."), team.add_model()
    project = owner.post("/projects", name="Legal")["id"]
    own = {"default_model": its_model, "allowed_models": [its_model, team.default_model], "task_credit_cap": 0}
    own |= {"instructions": "Cite law.", "tools": ["read_document"], "keys": own_key(owner, "sk-the-experts-key")}
    expert = team.agent(owner, name="法務", project_id=project, **own)
    owner.share(expert, {f"agent:{agent}": "view"})
    task = team.planned(delegate("A", expert_id=expert), agent=agent, model=team.default_model)
    asked = model.subtask("A")
    assert (asked.model, asked.headers["authorization"]) == (its_model, "Bearer sk-the-experts-key")
    assert ("Cite law." in asked.text, "Mine." in asked.text, "read_document" in asked.tools) == (True, False, True)
    asked.say("Lawful.")
    model.run("Lawful.")
    assert [(each["assignee"], each["expert"]) for each in task.sidebar["subtasks"]] == [("法務", True)]
    [charged] = [each for each in me.all("/usage", conversation_id=task.id) if each["model"] == its_model]
    assert (charged["purpose"], charged["project_id"], charged["paid_with"]) == ("task", project, "key")


@pytest.mark.parametrize("how", ["trashed", "closed"])
def test_an_expert_that_goes_finishes_what_it_began_and_fails_what_it_had_not(team, me, model, settle, how):
    expert = team.agent(name="法務")
    task = team.planned(*(delegate(title, expert_id=expert) for title in "ABCD"))
    settle()
    me.patch(f"/agents/{expert}", name="Renamed")
    me.delete(f"/agents/{expert}") if how == "trashed" else me.share(expert, {})
    end_every_run(model)
    model.subtask("A").say("a")
    settle()
    assert summaries(model.of("run")[-1]) == {"A": "a", "B": None, "C": None, "D": GONE}
    assert (task.subtasks["D"], task.written) == ("failed", [])


def test_an_approved_step_is_not_taken_once_its_expert_has_gone(team, me, model, settle, mailbox):
    expert = team.agent(name="法務", tools=["send_email"])
    task = team.planned(delegate("A", expert_id=expert))
    model.subtask("A").reply(email())
    settle()
    me.share(expert, {})
    end_every_run(model)
    task.answer(task.cards[0], "approve")
    settle()
    assert (summaries(model.of("run")[-1]), task.cards[0]["status"], mailbox.messages) == ({"A": GONE}, "approved", [])


def test_an_expert_with_a_key_starts_although_the_credits_are_used_up(team, me, model, settle):
    expert = team.agent(keys=own_key(me))
    task, run = team.started(), model.run()
    set_allowance(team, 0)
    run.end(delegate("A", expert_id=expert))
    settle()
    assert (task.subtasks, task.written) == ({"A": "running"}, [])


def test_an_expert_that_spends_credits_holds_its_whole_batch_and_pauses_work_again(team, me, model, settle):
    set_allowance(team, 0)
    task = team.planned(delegate("A"), delegate("B", expert_id=team.agent()), agent=team.agent(keys=own_key(me)))
    settle()
    assert (task.subtasks, task.status["paused"]) == ({"A": "queued", "B": "queued"}, "credits")
    task.send_now()
    settle()
    assert (held(model), kinds(task), task.status["paused"]) == (["run"], ["paused", "paused"], "credits")


def test_a_message_after_a_pause_ends_it_although_an_older_run_was_still_unopened(team, me, model, site, settle):
    set_allowance(team, 0)
    task = team.planned(delegate("A", expert_id=team.agent()), agent=team.agent(keys=own_key(me)))
    settle()
    site.stop_worker()
    task.send_now("Too early.")
    set_allowance(team, 10)
    task.send_now("Now.")
    end_every_run(model)
    site.start_worker()
    settle()
    assert (task.status["paused"], task.subtasks) == (None, {"A": "running"})


def test_after_a_restart_an_expert_does_not_spend_a_key_that_it_got_meanwhile(team, me, model, site, settle):
    owner, project = team.person(), me.post("/projects", name="採購部")["id"]
    me.bring_into(project, owner)
    expert = team.agent(owner, name="法務")
    task = team.planned(delegate("A", expert_id=expert), agent=team.agent(project_id=project))
    model.subtask("A")
    site.stop_worker()
    owner.patch(f"/agents/{expert}", keys=own_key(owner))
    site.start_worker()
    assert (summaries(model.run("法務")), task.subtasks) == ({"A": GONE}, {"A": "failed"})
