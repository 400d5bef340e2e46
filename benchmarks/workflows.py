"""A workflow's steps against a subtask's rounds, and a for-each at two sizes."""

import time

import psutil

from benchmarks.figure import Figure, interleaved, rest
from tests.support.client import Team, Workflow
from tests.support.model import ScriptedModel, call, delegate
from tests.support.served import Served
from tests.support.waiting import eventually

STEPS = {"model": 'prompt: "Read {{ item }}"', "tool": 'tool: read_document, with: {id: "{{ item }}"}'}
ROUNDS, SUBTASKS = 19, 3


def workflows(folder):
    with Served(folder) as site, ScriptedModel() as model:
        team, server = Team(site.set_up(), model), psutil.Process(site.process.pid)
        team.admin.patch(f"/users/{team.me.id}", unlimited_credits=True)
        agent, page = (
            team.agent(tools=["read_document"]),
            team.me.post("/documents", title="t", markdown="word " * 200)["id"],
        )
        team.me.share(page, {f"agent:{agent}": "view"})
        model.always("step", lambda each: each.say("word " * 200))
        model.always("run", lambda each: each.end(*([] if "## Subtasks" in each.text else map(delegate, "ABC"))))
        model.always(
            "subtask",
            lambda each: (
                each.say("Read.")
                if len(each.body["messages"]) > ROUNDS * 2 - 2
                else each.reply(call("read_document", id=page))
            ),
        )

        def measured(start, has_ended):
            """Wall time and CPU. It looks seldom, since looking costs the server CPU too."""
            rest()
            began, before, work = time.monotonic(), sum(server.cpu_times()[:2]), start()
            eventually(lambda: time.sleep(0.1) or has_ended(work))
            return time.monotonic() - began, sum(server.cpu_times()[:2]) - before

        def for_each(kind, items):
            steps = f'[{{id: each, for_each: "{{{{ inputs.all }}}}", steps: [{{id: one, {STEPS[kind]}}}]}}]'
            workflow = Workflow(team.me, f"name: n\ninputs: [{{name: all, type: list}}]\nsteps: {steps}\nresult: ok")
            return lambda: measured(
                lambda: workflow.run(all=[page] * items), lambda run: not run.conversation.status["can_stop"]
            )

        def subtasks():
            return measured(lambda: team.started(agent=agent), lambda task: not task.status["can_stop"])[1] / (
                ROUNDS * SUBTASKS
            )

        for kind in STEPS:
            large, small, rounds = interleaved(for_each(kind, 1000), for_each(kind, 100), subtasks, times=3, warm_up=1)
            yield Figure(f"CPU of a {kind} step", [cpu / 100 for _, cpu in small], "a subtask's round", rounds, 1.5)
            walls = [[wall for wall, _ in each] for each in (large, small)]
            yield Figure(f"a for-each of {kind} steps over 1,000 items", walls[0], "over 100", walls[1], 12)
