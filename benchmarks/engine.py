"""The engine, through the API of `cowork serve`, with a model that answers at once."""

import asyncio
import time

import psutil

from backend.llm import library
from benchmarks.figure import Figure, interleaved, rest
from tests.support.client import Team
from tests.support.model import ScriptedModel, call, delegate, email, goal, write
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.waiting import eventually

TASKS_A_SAMPLE = 5


def coordinate(run):
    if '"status":"done"' not in run.text:
        run.end(goal("g"), *(delegate(title, goal="g") for title in "ABC"))
    else:
        run.end(*([] if '"status":"running"' in run.text else [write("goal_done", "Done.")]))


def cpu(folder):
    """A task is 3 subtasks, each with 5 rounds that read 1 KB and then an answer."""
    with Served(folder) as site, ScriptedModel() as model, asyncio.Runner() as runner:
        team, server = Team(site.set_up(), model), psutil.Process(site.process.pid)
        agent = team.agent(
            instructions="Work with care. " * 125, tools=["read_document", "create_document", "send_email"]
        )
        team.me.share(
            page := team.me.post("/documents", title="Notes", markdown="word " * 200)["id"], {f"agent:{agent}": "view"}
        )
        model.always("run", coordinate)
        model.always(
            "subtask",
            lambda each: (
                each.say("Read.") if len(each.body["messages"]) > 10 else each.reply(call("read_document", id=page))
            ),
        )
        litellm = runner.run(library.loaded())

        def through_cowork():
            rounds, before = len(model.rounds), sum(server.cpu_times()[:2])
            for _ in range(TASKS_A_SAMPLE):
                asked, task = len(model.of("subtask")), team.started(agent=agent)
                eventually(lambda: len(model.of("subtask")) == asked + 18)  # noqa: B023
                rest()
                eventually(lambda: task.written)  # noqa: B023
            return (sum(server.cpu_times()[:2]) - before) / (len(model.rounds) - rounds)

        def through_litellm():
            bodies = [each.body for each in model.of("subtask")[-18:]] * 3

            async def ask():
                for body in bodies:
                    await litellm.acompletion(**body | {"model": "openai/m"}, api_base=model.api_base, api_key="none")

            before = time.thread_time()
            runner.run(ask())
            return (time.thread_time() - before) / len(bodies)

        samples = interleaved(through_cowork, through_litellm, times=8, warm_up=1)
        runner.run(library.close())
    yield Figure("CPU of the whole server, a model round", samples[0], "LiteLLM's `acompletion` alone", samples[1])


def waking(folder):
    with (
        Mailbox() as mailbox,
        Served(folder, smtp_url=mailbox.url, mail_from="cowork@example.com") as site,
        ScriptedModel() as model,
    ):
        team = Team(site.set_up(), model)
        agent = team.agent(tools=["send_email"])

        def until(kind, action):
            """The time from an action to the next request of a kind."""
            rest()
            began = time.monotonic()
            action()
            request = model.take(kind)
            return request.at - began, request

        def one_task():
            task = team.conversation(agent=agent)
            start_now, run = until("run", task.start_now)
            run.end(delegate("A"))
            model.subtask("A").reply(email())
            card = eventually(lambda: task.cards)[0]
            answer, run = until("run", lambda: task.answer(card, "reject"))
            resumed = model.subtask("A")
            first = min(answer, answer - run.at + resumed.at)
            run.end()
            ended, run = until("run", lambda: resumed.say("Done."))
            run.end()
            return start_now, first, ended

        def straight_to_the_model():
            began = time.monotonic()
            site.http.post(
                f"{model.api_base}/chat/completions",
                json={"model": "m", "messages": [{"role": "user", "content": "Hi"}]},
            )
            return model.rounds[-1].at - began

        tasks, straight = interleaved(one_task, straight_to_the_model, times=40)
    start_now, answer, ended = (list(samples) for samples in zip(*tasks, strict=True))
    yield Figure("「現在開始」 to the first model request", start_now, "a request straight to the model", straight)
    yield Figure("a card's answer to the next model request", answer, "「現在開始」", start_now, 1.5)
    yield Figure("a subtask's last reply to the next model request", ended, "「現在開始」", start_now, 1.5)
