"""LiteLLM, set to contact nothing but the model. Its import takes seconds, so it is done once, in a thread."""

import asyncio
import logging
import os
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import httpx
import orjson

from backend.llm.mending import mend_completion


class _MendingClient(httpx.AsyncClient):
    """LiteLLM refuses a whole OpenAI-style reply for one field of the wrong type, so it gets a mended one."""

    async def send(self, request: httpx.Request, *, stream: bool = False, **options: Any) -> httpx.Response:
        response = await super().send(request, stream=stream, **options)
        if stream or response.status_code != httpx.codes.OK or not request.url.path.endswith("/chat/completions"):
            return response
        try:
            body = mend_completion(response.json())
        except (ValueError, RecursionError):
            return response
        headers = {"content-type": "application/json"}
        return httpx.Response(response.status_code, headers=headers, content=orjson.dumps(body), request=request)


def _import() -> Any:
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    import litellm  # noqa: PLC0415
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler  # noqa: PLC0415

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    litellm.drop_params = True  # `tool_choice` and `reasoning_effort`, for providers that lack them
    litellm.modify_params = True  # lets Claude go on from a call whose thinking was left out
    litellm.aclient_session = _MendingClient(transport=AsyncHTTPHandler.create_async_transport())
    # Both would quote a model's text or a provider's error, which can hold a key.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    return litellm


@cache
def start_loading() -> Future[Any]:
    return ThreadPoolExecutor(1, "litellm").submit(_import)


async def loaded() -> Any:
    loading = start_loading()
    return loading.result() if loading.done() else await asyncio.shield(asyncio.wrap_future(loading))


async def close() -> None:
    if start_loading.cache_info().currsize and start_loading().done():
        await start_loading().result().aclient_session.aclose()
