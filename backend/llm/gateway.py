"""Asking a model, with the one retry policy."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing, suppress
from functools import lru_cache
from typing import Any

import orjson

from backend.core.background import cancel
from backend.core.errors import BadInput
from backend.core.secrets import unseal
from backend.core.settings import settings
from backend.core.strings import clean
from backend.credits.ledger import Cost
from backend.llm import library
from backend.llm.failures import PASSING, Cause, ModelFailure, failure_from
from backend.llm.mending import sound_reply, with_written_calls
from backend.llm.pictures import as_sent
from backend.llm.prices import cost_of, has_price, listing_of
from backend.llm.rounds import Json, Reply, Request, Route, Thinking

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
FIRST_BACK_OFF_SECONDS = 0.5
STOP_CHECK_SECONDS = 0.5
# Given no key, LiteLLM would look for one in the environment.
NO_KEY = "none"

OnText = Callable[[str], None]


async def ask_patiently(
    route: Route,
    request: Request,
    on_text: OnText | None = None,
    *,
    deadline: float,
    stopped: Callable[[], Awaitable[bool]],
) -> tuple[Reply, Cost]:
    """Ask again after a passing failure, unless that would be after a stop or past `deadline` (monotonic)."""
    attempt = 1
    while True:
        try:
            return await ask(route, request, on_text)
        except ModelFailure as failure:
            log.info("A round failed: %s", failure.cause, extra={"model": route.model.name, "attempt": attempt})
            back_off = FIRST_BACK_OFF_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5)  # noqa: S311
            again_at = time.monotonic() + max(back_off, failure.retry_after)
            if failure.cause not in PASSING or attempt == MAX_ATTEMPTS or again_at >= deadline:
                raise
            while (left := again_at - time.monotonic()) > 0:
                await asyncio.sleep(min(left, STOP_CHECK_SECONDS))
                if await stopped():
                    raise
        attempt += 1


async def ask_until(
    interruption: Coroutine[Any, Any, None],
    asking: Callable[[OnText], Coroutine[Any, Any, tuple[Reply, Cost]]],
    route: Route,
    request: Request,
    on_text: OnText,
) -> tuple[Reply, Cost]:
    """Hang up when `interruption` returns. The text so far is then the reply, and its cost is an estimate."""
    so_far = ""

    def hear(text: str) -> None:
        nonlocal so_far
        on_text(so_far := text)

    answered, interrupted = tasks = asyncio.create_task(asking(hear)), asyncio.create_task(interruption)
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel(tasks)
    if not answered.cancelled():
        return answered.result()
    interrupted.result()
    reply = sound_reply({"content": so_far}, "stop", set())
    return reply, cost_of(await library.loaded(), route, request, reply, None)


async def ask(route: Route, request: Request, on_text: OnText | None = None) -> tuple[Reply, Cost]:
    """One attempt. With `on_text` the reply streams, and it is called with the text so far."""
    litellm = await library.loaded()
    if route.spends_credits and route.model.input_units is None and not has_price(litellm, route.model.litellm_model):
        raise BadInput("price_gone", model=route.model.name)  # a newer LiteLLM no longer lists it
    sealed = route.key.sealed_key if route.key else route.model.sealed_key
    key = sealed and unseal(sealed)
    sees = route.model.sees_pictures
    messages = await as_sent(request.messages, sees=_sees(litellm, route.model.litellm_model) if sees is None else sees)
    sent = [] if any("pictures" in each for each in request.messages) else request.sent  # they are not kept in memory
    try:
        options = _options(litellm, route, request) | {"messages": messages, "api_key": key or NO_KEY}
        response = await (_stream(litellm, options, on_text) if on_text else library.completion(options, sent))
    except Exception as error:  # LiteLLM's errors share no base class
        raise failure_from(error, route.model.name, key) from None
    if not response or not response.choices:
        raise ModelFailure(Cause.UNREADABLE, route.model.name)
    choice = response.choices[0]
    used_ids = {message["tool_call_id"] for message in request.messages if message["role"] == "tool"}
    tools = [] if request.last else [tool["function"]["name"] for tool in request.tools]
    message = with_written_calls(choice.message.model_dump(exclude_none=True, warnings=False), tools)
    reply = sound_reply(message, choice.finish_reason, used_ids)
    return reply, cost_of(litellm, route, request, reply, getattr(response, "usage", None))


def _options(litellm: Any, route: Route, request: Request) -> Json:
    model = route.model
    options: Json = {
        "model": model.litellm_model,
        "api_base": model.api_base,
        "client": library.client_for(model.provider),
        "max_retries": 0,
        "timeout": settings().task_time_limit_seconds + settings().task_grace_seconds + 1,
    }
    if request.tools:
        options["tools"] = list(request.tools)
        if request.last:
            options["tool_choice"] = "none"
    if model.temperature is not None:
        options["temperature"] = model.temperature
    if _reasons(litellm, model.litellm_model):
        options["reasoning_effort"] = "high" if route.thinking is Thinking.DEEP else "low"
    if request.tools and "claude" in model.litellm_model and model.provider != "openai":
        options["cache_control_injection_points"] = [{"location": "message", "index": index} for index in (0, -1)]
    return options


@lru_cache(256)
def _reasons(litellm: Any, litellm_model: str) -> bool:
    return litellm.supports_reasoning(litellm_model)


@lru_cache(256)
def _sees(litellm: Any, litellm_model: str) -> bool:
    return bool(listing_of(litellm, litellm_model).get("supports_vision"))


async def _stream(litellm: Any, options: Json, on_text: OnText) -> Any:
    chunks: list[Any] = []
    calls: list[Json] = []
    text = ""
    on_text(text)
    stream = await litellm.acompletion(**options, stream=True, stream_options={"include_usage": True})
    async with aclosing(stream):
        async for chunk in stream:
            chunks.append(chunk)
            for choice in chunk.choices[:1]:
                for piece in choice.delta.tool_calls or []:
                    _gather_call(calls, piece)
                choice.delta.tool_calls = None  # LiteLLM's builder would drop the unsound ones without a word
                if choice.delta.content:
                    text += clean(choice.delta.content)
                    on_text(text)
    if not stream.received_finish_reason and not stream.intermittent_finish_reason:  # LiteLLM makes one up
        return None
    if response := litellm.stream_chunk_builder(chunks, messages=options["messages"]):
        response.choices[0].message.tool_calls = calls
    return response


def _begins_another(call: Json, piece: Any) -> bool:
    """Some servers give every call the index 0, some give no ids, and some repeat the name in every piece."""
    if not piece.function.name or not (call["name"] or call["arguments"]):
        return False
    if (piece.id and piece.id != call["id"]) or piece.function.name != call["name"]:
        return True
    with suppress(ValueError):
        return bool(piece.function.arguments) and isinstance(orjson.loads(call["arguments"]), dict)
    return False


def _gather_call(calls: list[Json], piece: Any) -> None:
    call = next((each for each in reversed(calls) if each["index"] == piece.index), None)
    if call is None or _begins_another(call, piece):
        calls.append(call := {"index": piece.index, "id": "", "name": "", "arguments": ""})
    call["id"], call["name"] = call["id"] or piece.id, call["name"] or piece.function.name
    call["arguments"] += piece.function.arguments or ""
