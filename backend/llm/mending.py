"""A provider's reply is untrusted input. What can be understood of it is kept, in the shape that it should have had."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import orjson

from backend.core.ids import new_id
from backend.core.strings import clean, clean_json
from backend.llm.rounds import Call, Json, Reply

MAX_TOKENS = 50_000_000
MAX_DEPTH = 50  # far less than what can be stored
_PROVIDER_STATE = ("thinking_blocks", "reasoning_items", "reasoning_content")
_WRAPPING = re.compile(r"(?:\s|</?tool_call>|```(?:json)?)*")
_FENCE = re.compile(r"\A```(?:json)?|```\Z")


def mend_completion(body: Any) -> Json:
    """Give each field of an OpenAI-style body its proper type."""
    choices: list[Json] = []
    for choice in _choices(body):
        message = _mend_message(choice.get("message") or choice.get("delta"))
        for call in message["tool_calls"] or []:
            if _arguments(call["function"]["arguments"]) is None:  # LiteLLM parses them too, and some make it raise
                call["function"]["arguments"] = "[]"
        choices.append({"index": 0, "finish_reason": _text(choice.get("finish_reason")) or "stop", "message": message})
    return {"model": _text(body.get("model")), "usage": _mend_usage(body.get("usage")), "choices": choices}


def mend_chunk(body: Any) -> Json:
    """The same for a piece of a stream. A whole completion becomes the only piece."""
    choices = [
        {
            "index": 0,
            "finish_reason": _text(choice.get("finish_reason")) or None,
            "delta": _mend_message(choice.get("delta") or choice.get("message")),
        }
        for choice in _choices(body)
    ]
    usage = _mend_usage(body["usage"]) if body.get("usage") else None
    return {"id": "chunk", "created": 0, "model": _text(body.get("model")), "usage": usage, "choices": choices}


def _choices(body: Any) -> list[Json]:
    if not isinstance(body, dict) or body.get("error") or not isinstance(body.get("choices"), list):
        raise ValueError("not a completion")
    return [_object(choice) for choice in body["choices"][:1]]


def _mend_usage(raw: Any) -> Json:
    usage = _object(raw)
    counts = {name: token_count(usage.get(name)) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
    details = {
        name: {kind: token_count(count) for kind, count in value.items()} if isinstance(value, dict) else value
        for name, value in usage.items()
        if isinstance(value, dict) or (name.endswith("_tokens") and value == token_count(value))
    }
    return details | counts


def _mend_message(raw: Any) -> Json:
    message = _object(raw)
    calls = message.get("tool_calls") or message.get("function_call") or []
    thinking = {
        "reasoning_content": _text(message.get("reasoning_content") or message.get("reasoning")),
        "thinking_blocks": _objects(message.get("thinking_blocks")),
        "reasoning_items": _objects(message.get("reasoning_items")),
    }
    return {name: value for name, value in thinking.items() if value} | {
        "role": "assistant",
        "content": clean(_text(message.get("content")) or _text(message.get("refusal"))),
        "tool_calls": [_mend_call(call) for call in (calls if isinstance(calls, list) else [calls]) if call] or None,
    }


def _mend_call(raw: Any) -> Json:
    call = _object(raw)
    function = _object(call.get("function")) or call
    arguments = function.get("arguments", function.get("parameters"))
    written = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
    mended = {"name": _text(function.get("name")), "arguments": written}
    index = token_count(call.get("index"))
    return {"index": index, "id": _text(call.get("id")), "type": "function", "function": mended}


def with_written_calls(message: Json, tools: Collection[str]) -> Json:
    """Some models write their calls out as text, which their server passes on. They are read as calls."""
    rest, calls = _text(message.get("content")), list[Json]()
    with suppress(ValueError, RecursionError):
        while not message.get("tool_calls"):
            written, end = json.JSONDecoder(strict=False).raw_decode(rest, _WRAPPING.match(rest).end())  # pyright: ignore[reportOptionalMemberAccess]
            if _text(_object(written).get("name")) not in tools or not written.keys() <= {
                "name",
                "arguments",
                "parameters",
            }:
                break
            calls.append(written)
            rest = rest[end:]
    return message | {"content": _WRAPPING.sub("", rest, count=1), "tool_calls": calls} if calls else message


def sound_reply(message: Json, finish_reason: str | None, used_ids: Collection[str]) -> Reply:
    """`used_ids` are the transcript's earlier call ids: some servers number each reply's calls from zero."""
    signatures = _object(message.get("provider_specific_fields")).get("thought_signatures")
    message = _mend_message(message)
    calls: dict[str, Call] = {}
    for call in message["tool_calls"] or []:
        call_id = call["id"]
        if not call_id.strip() or call_id != clean(call_id) or call_id in used_ids or call_id in calls:
            call_id = new_id("call")
        calls[call_id] = Call(call_id, _name(call["function"]["name"]), _arguments(call["function"]["arguments"]))
    state = {name: message[name] for name in _PROVIDER_STATE if message.get(name)}
    if signatures:
        state["provider_specific_fields"] = {"thought_signatures": signatures}
    return Reply(message["content"], tuple(calls.values()), finish_reason == "length", _storable(state) or {})


def token_count(value: Any) -> int:
    """0 for what is no plausible count."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (count := int(value)) <= MAX_TOKENS:
            return count
    return 0


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    match value:
        case str():
            return value
        case int() | float():
            return str(value)
        case list():
            return "".join(_text(part) for part in value)
        case dict():
            return _text(value.get("text"))
        case _:
            return ""


def _name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name.strip().removeprefix("functions."))[:64] or "unnamed"


def _arguments(written: str) -> Json | None:
    """Wrappings are taken off, but JSON that is cut short is never completed: that would run half an order."""
    value: Any = _FENCE.sub("", written.strip()).strip() or "{}"
    try:
        for _ in range(2):  # some servers encode the object twice
            if isinstance(value, str):
                value = json.loads(value, strict=False)
        return _storable(clean_json({} if value is None else value))
    except (ValueError, RecursionError):
        return None


def _storable(value: Any) -> Json | None:
    """None for what is no object, or cannot be stored. It cleans no text, as that would break a signature."""
    with suppress(TypeError, RecursionError):
        if isinstance(value, dict) and _depth(value) <= MAX_DEPTH:
            return orjson.loads(orjson.dumps(value))
    return None


def _depth(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
