"""The engine, through the API of `cowork serve`, with a model that answers at once."""

import time

from benchmarks.figure import Figure, interleaved, rest
from tests.support.client import Team
from tests.support.model import ScriptedModel, delegate, email
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.waiting import eventually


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
