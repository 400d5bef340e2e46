"""Replies in the providers' own formats, and a way to put one round to a server that gives them."""

import json
import time

from backend.core.secrets import seal
from backend.llm.gateway import ask_patiently
from backend.llm.rounds import Request, Route, Thinking
from backend.llm.tables import Model
from tests.support.client import SITE_KEY
from tests.support.http_server import HttpServer, Response

TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object", "properties": {}}}}]
QUESTION = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]


class Provider(HttpServer):
    """Gives the responses in turn, and the last one from then on."""

    def __init__(self, *responses):
        super().__init__(lambda _: self._next())
        self.responses = list(responses)

    def _next(self):
        response = self.responses.pop(0) if self.responses[1:] else self.responses[0]
        return response if isinstance(response, Response) else Response(200, response)

    @property
    def bodies(self):
        return [json.loads(each.body) for each in self.received]

    async def ask(self, name="openai/m", *, key=SITE_KEY, listed=False, deep=False, last=False, seconds=0, **options):
        """A token costs one unit, unless the price is `listed`. There is time for a retry only within `seconds`."""

        async def never():
            return False

        prices = {} if listed else {"input_units": 10**6, "output_units": 10**6}
        prices["temperature"], messages = options.pop("temperature", None), options.pop("messages", QUESTION)
        model = Model(name="M", litellm_model=name, api_base=self.url, sealed_key=key and seal(key), **prices)
        request = Request(messages, TOOLS, last, options.pop("sent", []))
        route = Route(model, thinking=Thinking.DEEP if deep else Thinking.FAST)
        options = {"deadline": time.monotonic() + seconds, "stopped": never} | options
        return await ask_patiently(route, request, **options)


def events(*items):
    lines = [
        (f"event: {each['type']}\n" if isinstance(each, dict) and "type" in each else "")
        + f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n"
        for each in items
    ]
    return Response(200, "".join(lines).encode(), {"Content-Type": "text/event-stream"})


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def streamed(*deltas, finish_reason="stop", usage=None):
    counted = [chunk({}) | {"choices": [], "usage": usage}] if usage else []
    return events(*map(chunk, deltas), chunk({}, finish_reason), *counted, "[DONE]")


def claude(*blocks, **usage):
    stop_reason = "tool_use" if any(each["type"] == "tool_use" for each in blocks) else "end_turn"
    envelope = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    usage = {"input_tokens": 10, "output_tokens": 5} | usage
    return envelope | {"content": list(blocks), "stop_reason": stop_reason, "usage": usage}


def claude_events(*blocks):
    whole = claude(*blocks)
    found = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        kinds = {"text": "text_delta", "thinking": "thinking_delta", "signature": "signature_delta"}
        deltas = [{"type": kind, name: block[name]} for name, kind in kinds.items() if name in block]
        empty = {name: "" for name in kinds if name in block}
        if "input" in block:
            deltas, empty = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}], {"input": {}}
        found.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        found += [{"type": "content_block_delta", "index": index, "delta": each} for each in deltas]
        found.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 5}}
    return [*found, ending, {"type": "message_stop"}]


def gemini(*parts, finish_reason="STOP", **usage):
    candidate = {"index": 0, "content": {"role": "model", "parts": list(parts)}}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15} | usage
    ending = {"finishReason": finish_reason} if finish_reason else {}
    return {"candidates": [candidate | ending], "usageMetadata": usage}
