"""`python -m benchmarks.peers.model PORT`: the scripted model, in a process of its own, which also keeps the times."""

import asyncio
import itertools
import os
import re
import sys
import time

import orjson
import uvloop
from aiohttp import web

from benchmarks.peers.work import SUBTASKS, TOOL_ROUNDS, prose

NAME = re.compile(r"job-\d+(/\d)?")
ids = itertools.count()


def call(name, **arguments):
    function = {"name": name, "arguments": orjson.dumps(arguments).decode()}
    return {"id": f"call_{os.urandom(12).hex()}", "type": "function", "function": function}


class Model:
    def __init__(self):
        self.reset({})

    def reset(self, settings):
        self.delay, self.pages, self.tasks = (
            settings.get("delay", 0),
            settings.get("pages", ["page"]),
            settings.get("tasks", 0),
        )
        self.tool_rounds, self.keeps = settings.get("tool_rounds", TOOL_ROUNDS), settings.get("keeps", False)
        self.searches = settings.get("searches", False)
        self.gaps, self.replied, self.prompts, self.rounds, self.last_answer = [], {}, [], 0, 0
        self.ended, self.all_ended = set(), asyncio.Event()

    def coordinate(self, name, messages, tools):
        """Cowork's coordinator starts afresh at each subtask's end. A peer's goes on with the results of its calls."""
        text, is_cowork = messages[-1]["content"], "end_run" in tools
        if messages[-1]["role"] == "user" and "## Subtasks" not in text:
            parts = [
                {"title": f"Offer {n}", "instructions": f"{name}/{n}: {prose(next(ids), 200)}"} for n in range(SUBTASKS)
            ]
            if not is_cowork:
                return [call("delegate", **each) for each in parts]
            goals = call("set_goals", goals=[{"key": "g", "title": f"Compare the offers, {name}"}])
            return [goals, *(call("delegate", goal="g", **each) for each in parts), call("end_run")]
        if is_cowork and (text.count('"status":"done"') != SUBTASKS or name in self.ended):
            return [call("end_run")]
        self.ended.add(name)
        answer = prose(next(ids), 400)
        return [call("write_message", kind="goal_done", text=answer), call("end_run")] if is_cowork else answer

    async def complete(self, request):
        body, came = orjson.loads(await request.read()), time.monotonic()
        messages, tools = body["messages"], [each["function"]["name"] for each in body.get("tools", [])]
        name = NAME.search(next(each["content"] for each in messages if each["role"] == "user"))[0]
        earlier, self.rounds = sum(each["role"] == "assistant" for each in messages), self.rounds + 1
        if self.keeps:  # as a provider lays it out for its cache
            self.prompts.append(orjson.dumps([body.get("tools"), *messages]).decode())
        ended_before = len(self.ended)
        if "delegate" in tools:
            said = self.coordinate(name.partition("/")[0], messages, tools)
        elif not tools:
            said = "Comparing three offers"
        elif earlier < self.tool_rounds and self.searches:
            said = [call("search_documents", query=f"Notes {5 + next(ids) % 5}")]  # five pages, in about 1 KB
        elif earlier < self.tool_rounds:
            said = [call("read_document", id=self.pages[next(ids) % len(self.pages)])]
        else:
            said = prose(next(ids), 400)
        ends_the_last = ended_before < len(self.ended) == self.tasks
        if self.delay:
            await asyncio.sleep(self.delay)
        if "read_document" in tools:
            if earlier:
                self.gaps.append((earlier + 1, came - self.replied[name]))
            self.replied[name] = time.monotonic()
        if ends_the_last:
            self.last_answer = time.monotonic()
            self.all_ended.set()
        message = {"role": "assistant"} | (
            {"content": said} if isinstance(said, str) else {"content": None, "tool_calls": said}
        )
        choice = {"index": 0, "finish_reason": "stop" if isinstance(said, str) else "tool_calls", "message": message}
        usage = {"prompt_tokens": 1500, "completion_tokens": 50, "total_tokens": 1550}
        reply = {
            "id": f"c{next(ids)}",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
        return web.Response(body=orjson.dumps(reply), content_type="application/json")

    async def begin(self, request):
        self.reset(await request.json())
        return web.json_response({})

    async def report(self, _request):
        await self.all_ended.wait()
        return web.json_response({name: getattr(self, name) for name in ("gaps", "rounds", "last_answer", "prompts")})


model, app = Model(), web.Application(client_max_size=2**26)
app.add_routes(
    [
        web.post("/v1/chat/completions", model.complete),
        web.post("/begin", model.begin),
        web.get("/report", model.report),
    ]
)
web.run_app(
    app,
    host="127.0.0.1",
    port=int(sys.argv[1]),
    print=None,
    access_log=None,
    backlog=4096,
    loop=uvloop.new_event_loop(),
)
