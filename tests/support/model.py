"""A model that speaks OpenAI's chat completions and says what a test tells it to."""

import itertools
import json
import queue
import re
import threading
import time

from tests.support.http_server import HttpServer, Response
from tests.support.waiting import eventually

# A token costs 0.001 credits at these prices, and a scripted round is 10 tokens unless the test says otherwise.
PRICES = {"input_credits_per_million": 1000, "output_credits_per_million": 1000}
TITLE = "季度報告"
_call_numbers = itertools.count()


def call(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{next(_call_numbers)}", "type": "function", "function": function}


def goal(key, title="A goal", **more):
    return call("set_goals", goals=[{"key": key, "title": title, **more}])


def delegate(title, **more):
    return call("delegate", **{"title": title, "instructions": f"Do {title}.", **more})


def write(kind, text, **more):
    return call("write_message", kind=kind, text=text, **more)


def email(**more):
    return call("send_email", **{"to": ["buyer@example.com"], "subject": "報價", "body": "請見報價。", **more})


def chart(**more):
    usual = {
        "title": "各區營收",
        "kind": "bar",
        "labels": ["臺北", "高雄"],
        "series": [{"name": "營收", "values": [3, 2]}],
    }
    return call("create_chart", **usual | more)


def completion(message, finish_reason="stop", tokens=10):
    usage = {"prompt_tokens": tokens - 1, "completion_tokens": 1, "total_tokens": tokens}
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def faults_of(body):
    """What OpenAI would answer with a 400."""
    faults, waiting, used = [], [], set()
    for message in body["messages"]:
        calls = message.get("tool_calls") or []
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                faults.append("a result without a call")
            waiting = [each for each in waiting if each != message["tool_call_id"]]
        else:
            faults += [f"no result for {each}" for each in waiting]
            waiting = [each["id"] for each in calls]
        if not calls and not str(message.get("content") or "").strip():
            faults.append("an empty message")
        for each in calls:
            if (
                not each["id"]
                or each["id"] in used
                or not re.fullmatch(r"[\w-]{1,64}", each["function"]["name"], re.ASCII)
            ):
                faults.append(f"an unsound call {each}")
            if not isinstance(json.loads(each["function"]["arguments"]), dict):
                faults.append(f"arguments that are no object in {each}")
            used.add(each["id"])
    return faults + [f"no result for {each}" for each in waiting]


class Round:
    """One request, held until the test answers it."""

    def __init__(self, received):
        self.at, self.body, self.headers = time.monotonic(), json.loads(received.body), received.headers
        self.model = self.body["model"]
        self.tools = [tool["function"]["name"] for tool in self.body.get("tools", [])]
        self.text = "\n".join(str(message.get("content") or "") for message in self.body["messages"])
        self.taken = self.answered = False
        self._responses, self._pieces = queue.SimpleQueue(), None

    @property
    def kind(self):
        if self.text.startswith("You do one step"):
            return "step"
        by_tool = {"delegate": "run", "record_output": "subtask", "confirm": "probe", "current_time": "chat"}
        return next((kind for tool, kind in by_tool.items() if tool in self.tools), "title")

    @property
    def results(self):
        """The results of the previous reply's calls."""
        since_reply = itertools.takewhile(lambda each: each["role"] != "assistant", reversed(self.body["messages"]))
        return [json.loads(each["content"]) for each in since_reply if each["role"] == "tool"][::-1]

    @property
    def errors(self):
        return [result.get("error") for result in self.results]

    def reply(self, *calls, text=None, finish_reason="stop", credits=0.01):
        body = completion(
            {"content": text} | ({"tool_calls": list(calls)} if calls else {}), finish_reason, round(credits * 1000)
        )
        if not self.body.get("stream"):
            self.respond(Response(200, body))
            return
        self.stream(text or "")
        for index, each in enumerate(calls):
            self.delta({"tool_calls": [{"index": index, **each}]})
        self.delta({}, finish_reason)
        self._pieces.put(_event({"choices": [], "usage": body["usage"]}) + b"data: [DONE]\n\n")
        self._pieces.put(None)
        self.answered = True

    def say(self, text, **more):
        self.reply(text=text, **more)

    def end(self, *calls, **more):
        self.reply(*calls, call("end_run"), **more)

    def stream(self, text):
        """Send part of a streamed reply. `reply` or `say` sends the rest."""
        self.delta({"role": "assistant", "content": text})

    def delta(self, delta, finish_reason=None):
        if self._pieces is None:
            self._pieces = queue.SimpleQueue()
            self._responses.put(Response(200, iter(self._pieces.get, None), {"Content-Type": "text/event-stream"}))
        self._pieces.put(_event({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}))

    def fail(self, status, message="The scripted model failed.", headers=None):
        """A status of 0 hangs up."""
        self.respond(Response(status, {"error": {"message": message, "type": "error", "code": None}}, headers or {}))

    def respond(self, response):
        self.answered = True
        self._responses.put(response)
        if self._pieces:
            self._pieces.put(None)


def _event(chunk):
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return f"data: {json.dumps(envelope | chunk)}\n\n".encode()


class ScriptedModel(HttpServer):
    """`automatic` answers the rounds of a kind as they come. Others wait for the test to take them."""

    def __init__(self):
        super().__init__(self._hold)
        self.api_base = f"{self.url}/v1"
        self.rounds, self.faults, self._lock = [], [], threading.Lock()
        self.automatic = {
            "title": lambda each: each.say(TITLE),
            "probe": lambda each: each.reply(call("confirm", word="ready")),
        }

    def _hold(self, received):
        held = Round(received)
        self.faults += faults_of(held.body)
        with self._lock:
            if answer := self.automatic.get(held.kind):
                answer(held)
            self.rounds.append(held)
        return held._responses.get()

    def always(self, kind, answer):
        with self._lock:
            self.automatic[kind] = answer
            for each in self.of(kind):
                if not each.answered:
                    answer(each)

    def of(self, kind):
        return [each for each in self.rounds if each.kind == kind]

    def take(self, kind, *markers):
        """Wait for the oldest round of a kind that mentions the markers and has not been taken."""
        __tracebackhide__ = True
        found = eventually(
            lambda: [each for each in self.of(kind) if not each.taken and all(m in each.text for m in markers)]
        )[0]
        found.taken = True
        return found

    def run(self, *markers):
        return self.take("run", *markers)

    def subtask(self, title):
        return self.take("subtask", f"# Your subtask: {title}\n")

    @property
    def held(self):
        return [each for each in self.rounds if not each.answered]

    @property
    def untaken(self):
        return [each for each in self.held if not each.taken]

    def __exit__(self, *details):
        for kind in ("run", "subtask", "chat", "title", "probe", "step"):
            self.always(kind, lambda each: each.fail(400))
        super().__exit__(*details)
