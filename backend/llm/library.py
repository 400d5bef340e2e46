"""LiteLLM, set to contact nothing but the model. Its import takes seconds, so it is done once, in a thread."""

import asyncio
import gc
import importlib
import logging
import os
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from backend.llm.rounds import Json
from backend.llm.wire import MendingClient

# These speak OpenAI's format, but LiteLLM does not reach them through its shared session.
_OWN_CLIENT_PROVIDERS = {"deepseek", "groq", "hosted_vllm", "mistral", "openrouter", "xai"}


def _import() -> Any:
    """It makes a million objects that live for ever, and that each collection would look through."""
    gc.disable()
    try:
        return _set_up()
    finally:
        gc.freeze()
        gc.enable()


def _set_up() -> Any:
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    for name in ("OPENAI_ORGANIZATION", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        os.environ.pop(name, None)  # the machine's own, which do not go with the keys that were entered
    for cap in ("AIOHTTP_CONNECTOR_LIMIT", "AIOHTTP_CONNECTOR_LIMIT_PER_HOST"):
        os.environ.setdefault(cap, "0")  # none: a round past it would wait unseen
    import litellm  # noqa: PLC0415
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler  # noqa: PLC0415

    litellm.disable_hf_tokenizer_download = True
    litellm.disable_token_counter = True  # it would tokenize each streamed prompt on the loop, for a cost we do not use
    litellm.suppress_debug_info = True
    litellm.drop_params = True  # `tool_choice` and `reasoning_effort`, for providers that lack them
    litellm.modify_params = True  # lets Claude go on from a call whose thinking was left out
    litellm.aclient_session = MendingClient(transport=AsyncHTTPHandler.create_async_transport())
    # Both would quote a model's text or a provider's error, which can hold a key.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    _direct()
    return litellm


@cache
def _direct() -> Any:
    return importlib.import_module("backend.llm.direct")


async def completion(options: Json, sent: list[Json]) -> Any:
    """A round that does not stream, once LiteLLM is loaded."""
    return await _direct().completion(options, sent)


@cache
def start_loading() -> Future[Any]:
    return ThreadPoolExecutor(1, "litellm").submit(_import)


async def loaded() -> Any:
    loading = start_loading()
    return loading.result() if loading.done() else await asyncio.shield(asyncio.wrap_future(loading))


def client_for(provider: str) -> Any:
    """LiteLLM's `client` option, once it is loaded."""
    if provider not in _OWN_CLIENT_PROVIDERS:
        return None
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler  # noqa: PLC0415

    return AsyncHTTPHandler(client=start_loading().result().aclient_session)


async def close() -> None:
    if start_loading.cache_info().currsize and start_loading().done():
        await start_loading().result().aclient_session.aclose()
        await _direct().close()
