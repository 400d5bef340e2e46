"""What the tests of conversations set up and look at again and again."""

import json

from tests.support.model import call, delegate, email

STOPPED = "已停止工作，這個子任務沒有做完。"
NEVER_STARTED = "已停止工作，這個子任務沒有開始。"
DIED = "這項工作在同一個步驟中斷了 3 次，所以停了下來。"


def read(run, heading):
    """The entries under one heading of what a run was given."""
    section = run.body["messages"][1]["content"].partition(f"## {heading}")[2].split("\n#")[0]
    return [json.loads(line) for line in section.splitlines() if line.startswith("{")]


def new_messages(run):
    return [each["text"] for each in read(run, "Messages") if each.get("new")]


def summaries(run):
    return {each["title"]: each.get("summary") for each in read(run, "Subtasks")}


def kinds(conversation):
    return [kind for kind, _ in conversation.written]


def held(model):
    return sorted(each.kind for each in model.held)


def end_every_run(model):
    model.always("run", lambda each: each.end())


def look_at_the_clock():
    return call("current_time")


def next_run(task, model):
    task.send_now("One more thing.")
    return model.run("One more thing.")


def with_card(team, *others, agent=None, **more):
    """A conversation whose subtask 寄信 waits on a card."""
    task = team.planned(delegate("寄信"), *others, agent=agent or team.agent(tools=["send_email"]), **more)
    team.model.subtask("寄信").reply(email())
    team.site.settle(team.model)
    return task


def lent_agent(team, **fields):
    """An agent that another person shares with me, and a function that gives or takes my access."""
    owner = team.person()
    agent = team.agent(owner, **fields)

    def lend(lent):
        owner.share(agent, {f"user:{team.me.id}": "edit"} if lent else {})

    lend(True)
    return agent, lend


def own_key(person, secret="sk-a-persons-own-key"):
    return {"openai": person.post("/keys", name="Mine", provider="openai", api_key=secret)["id"]}


def set_allowance(team, credits):
    team.admin.patch(f"/users/{team.me.id}", weekly_credits=credits)
