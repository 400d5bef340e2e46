"""A model that answers by itself, fails by the seed, and keeps a log for each task until that is checked."""

import itertools
import json
import random
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field

from tests.chaos import script
from tests.support.http_server import HttpServer, Response
from tests.support.model import Round, completion, faults_of

FAILURES = ("429", "500", "nothing", "half a reply")


@dataclass
class Exchange:
    number: int  # its mark, and the input tokens that it is charged for
    kind: str
    work: int  # the same in all rounds of one run or subtask
    step: int  # the same when a round is asked again
    asked_at: float
    mentions: set  # the numbers of the earlier replies that the request shows
    new_messages: list
    errors: list
    knows_of_a_stop: bool
    calls: list = field(default_factory=list)
    failure: str | None = None
    answered_at: float | None = None


class ChaosModel(HttpServer):
    """`failing` is the share of requests that fail. A twentieth of that share of rounds fail at every attempt."""

    def __init__(self, seed=0, failing=0.0, longest_thought=0.0):
        super().__init__(self._answer)
        self.api_base, self.received = f"{self.url}/v1", deque(maxlen=0)
        self.seed, self.failing, self.longest_thought = seed, failing, longest_thought
        self.logs, self.injected, self.violations = {}, Counter(), []
        self.answering, self._lock = threading.Event(), threading.Lock()
        self.answering.set()

    def exchanges(self):
        return list(itertools.chain(*list(self.logs.values())))

    def _answer(self, received):
        request = Round(received)
        task = script.TASK.search(request.text)[1]
        self.violations += [f"{task}: the model was sent {each}" for each in faults_of(request.body)]
        if (log := self.logs.get(task)) is None:
            self.violations.append(f"{task}: the model was asked for a {request.kind} long after the task's end")
            return Response(400)
        with self._lock:
            log.append(exchange := _exchange(request, number=len(log) + 1))
        chance = random.Random(f"{self.seed} {task} {exchange.number}")
        first = next(each for each in log if each.step == exchange.step)
        doomed = random.Random(f"{self.seed} {task} {first.number} doomed").random() < self.failing / 20
        reply = _reply(task, request, exchange)
        # Titles are slow, so that faults often meet one. Unlike a step, a title has no guard but the fence.
        time.sleep(chance.uniform(0, self.longest_thought) * (6 if request.kind == "title" else 1))
        self.answering.wait(60)
        spared = request.kind == "title" and exchange is not first  # so that every task gets its title in the end
        if (doomed or chance.random() < self.failing) and not spared:
            exchange.failure = chance.choice(FAILURES)
            with self._lock:
                self.injected[exchange.failure] += 1
        exchange.answered_at = time.monotonic()
        return _failed(exchange.failure, reply, chance) if exchange.failure else Response(200, reply)


def _exchange(request, number):
    messages = request.body["messages"]
    whole = json.dumps(messages)
    return Exchange(
        number=number,
        kind=request.kind,
        work=hash(json.dumps(messages[:2])),
        step=hash(whole),
        asked_at=request.at,
        mentions={int(each) for each in script.MARK.findall(whole)},
        new_messages=script.new_messages(request.text),
        errors=[each for each in request.errors if each],
        knows_of_a_stop=bool(script.STOPPED.search(request.text)),
    )


def _reply(task, request, exchange):
    mark, earlier = f"<{exchange.number}>", sum(each["role"] == "assistant" for each in request.body["messages"])
    play = {"run": script.coordinate, "subtask": script.do_subtask, "step": script.do_subtask}.get(request.kind)
    calls = play(task, request.text, earlier, mark, request.tools) if play else []
    exchange.calls = [(each["function"]["name"], json.loads(each["function"]["arguments"])) for each in calls]
    return completion({"tool_calls": calls} if calls else {"content": f"Said {mark}"}, tokens=exchange.number + 1)


def _failed(failure, reply, chance):
    whole, as_json = json.dumps(reply).encode(), {"Content-Type": "application/json"}
    if failure == "nothing":
        return chance.choice([Response(0), Response(200, b"", as_json)])
    if failure == "half a reply":
        half = whole[: len(whole) // 2]
        cut_off = Response(200, iter([half]), as_json | {"Content-Length": len(whole)})
        return chance.choice([cut_off, Response(200, half, as_json)])
    return Response(int(failure), {"error": {"message": "Not now.", "type": "error"}}, {"Retry-After": 1})
