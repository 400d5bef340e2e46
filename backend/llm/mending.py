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
_PROVIDER_STATE = ("thinking_blocks", "reasoning_items", "reasoning_content")
_FENCE = re.compile(r"\A```(?:json)?|```\Z")


def mend_completion(body: Any) -> Any:
    """Give each field of an OpenAI-style body its proper type. A body with no choices is left to fail."""
    if not isinstance(body, dict) or not isinstance(body.get("choices"), list):
        raise ValueError("not a completion")
    choices = [_object(choice) for choice in body["choices"][:1]]
    usage = _object(body.get("usage"))
    counts = {name: token_count(usage.get(name)) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
    details = {
        name: {kind: token_count(count) for kind, count in value.items()} if isinstance(value, dict) else value
        for name, value in usage.items()
        if isinstance(value, dict) or (name.endswith("_tokens") and value == token_count(value))
    }
    mended = {
        "model": _text(body.get("model")),
        "error": body.get("error"),
        "usage": details | counts,
        "choices": [
            {
                "index": 0,
                "finish_reason": _text(choice.get("finish_reason")) or "stop",
                "message": _mend_message(_object(choice.get("message") or choice.get("delta"))),
            }
            for choice in choices
        ],
    }
    return clean_json(mended)


def _mend_message(message: Json) -> Json:
    calls = message.get("tool_calls") or message.get("function_call") or []
    return message | {
        "role": "assistant",
        "content": _text(message.get("content")) or _text(message.get("refusal")),
        "function_call": None,
        "tool_calls": [_mend_call(call) for call in (calls if isinstance(calls, list) else [calls]) if call] or None,
    }


def _mend_call(raw: Any) -> Json:
    call = _object(raw)
    function = _object(call.get("function")) or call
    arguments = function.get("arguments", function.get("parameters"))
    written = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
    mended = {"name": _text(function.get("name")), "arguments": written}
    return {"id": _text(call.get("id")), "type": "function", "function": mended}


def sound_reply(message: Json, finish_reason: str | None, used_ids: Collection[str]) -> Reply:
    """`used_ids` are the transcript's earlier call ids: some servers number each reply's calls from zero."""
    message = _mend_message(message)
    calls: dict[str, Call] = {}
    for call in message["tool_calls"] or []:
        call_id = call["id"]
        if not call_id.strip() or call_id != clean(call_id) or call_id in used_ids or call_id in calls:
            call_id = new_id("call")
        calls[call_id] = Call(call_id, _name(call["function"]["name"]), _arguments(call["function"]["arguments"]))
    state = {name: message[name] for name in _PROVIDER_STATE if message.get(name)}
    if signatures := _object(message.get("provider_specific_fields")).get("thought_signatures"):
        state["provider_specific_fields"] = {"thought_signatures": signatures}
    return Reply(clean(message["content"]), tuple(calls.values()), finish_reason == "length", clean_json(state))


def token_count(value: Any) -> int:
    """0 for what is no plausible count."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (count := int(value)) <= MAX_TOKENS:
            return count
    return 0


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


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
        value = orjson.loads(orjson.dumps(clean_json({} if value is None else value)))
    except (ValueError, TypeError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
