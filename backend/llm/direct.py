"""A round that does not stream, in OpenAI's format: LiteLLM's own transformations, over one pool of connections.

`acompletion` around them, with its logging and OpenAI's SDK, takes more CPU than all the rest of a round.
This module is imported once LiteLLM is loaded.
"""

import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import aiohttp
import httpx
import litellm
import openai
import orjson
from litellm.litellm_core_utils.exception_mapping_utils import exception_type
from litellm.litellm_core_utils.llm_response_utils.convert_dict_to_response import convert_to_model_response_object
from litellm.litellm_core_utils.prompt_templates.factory import THOUGHT_SIGNATURE_SEPARATOR
from litellm.llms.custom_httpx.http_handler import get_ssl_configuration
from litellm.llms.openai.chat.gpt_transformation import OpenAIGPTConfig
from litellm.llms.openai.common_utils import OpenAIError, drop_params_from_unprocessable_entity_error
from litellm.responses.bridge_check import responses_api_bridge_check
from litellm.types.utils import LlmProviders, ModelResponse
from litellm.utils import (
    ProviderConfigManager,
    get_optional_params,
    messages_without_foreign_thought_signatures,
    validate_and_fix_openai_messages,
)

from backend.llm.rounds import Json
from backend.llm.wire import mended

PROVIDER = "openai"
_OF_THE_REQUEST = ("model", "api_base", "tools", "tool_choice", "temperature", "reasoning_effort")
_Headers = Sequence[tuple[bytes, bytes]]
_PROXIED = bool(urllib.request.getproxies().keys() - {"no"})


class _Way:
    """All that does not depend on the messages or the key."""

    def __init__(self, model: str, api_base: str | None, **wanted: Any) -> None:
        self.model, self.base = model.partition("/")[2], OpenAIGPTConfig.get_api_base(api_base)
        self.config: Any = ProviderConfigManager.get_provider_chat_config(self.model, LlmProviders.OPENAI)
        options: Json = get_optional_params(self.model, custom_llm_provider=PROVIDER, stream=None, **wanted)
        options = options.pop("extra_body", {}) | options
        self.context = {"custom_llm_provider": PROVIDER, "api_base": self.base}
        self.address = self.config.get_complete_url(self.base, None, self.model, options, self.context)
        listing, _ = responses_api_bridge_check(
            self.model, PROVIDER, None, wanted.get("tools"), wanted.get("reasoning_effort"), api_base=api_base
        )
        self.usable = listing.get("mode") != "responses"
        rest = self.config.transform_request(self.model, [], options, self.context, {})
        self.rest = {name: orjson.Fragment(orjson.dumps(value)) for name, value in rest.items()}

    async def body(self, messages: list[Json], sent: list[Json]) -> Json:
        """`sent` are the first messages, already transformed. The others are added to it."""
        if new := messages[len(sent) :]:
            name, signed = f"{PROVIDER}/{self.model}", THOUGHT_SIGNATURE_SEPARATOR.encode() in orjson.dumps(new)
            unsigned: Any = signed and messages_without_foreign_thought_signatures("acompletion", name, new, None)
            sound: Any = validate_and_fix_openai_messages(unsigned or new)
            sent += (await self.config.async_transform_request(self.model, sound, {}, self.context, {}))["messages"]
        return self.rest | {"messages": sent}


def way_for(options: Json) -> _Way:
    return _way(orjson.dumps({name: options[name] for name in _OF_THE_REQUEST if name in options}))


@lru_cache(128)
def _way(wanted: bytes) -> _Way:
    return _Way(**orjson.loads(wanted))


@cache
def _session() -> aiohttp.ClientSession:
    verifying: Any = get_ssl_configuration()
    connector = aiohttp.TCPConnector(limit=0, ssl=verifying)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


async def close() -> None:
    if _session.cache_info().currsize:
        await _session().close()
        _session.cache_clear()


async def completion(options: Json, sent: list[Json]) -> Any:
    """As `litellm.acompletion(**options)`, which is what it calls for all that it does not do itself."""
    if options["model"].startswith(f"{PROVIDER}/") and not _PROXIED:
        way = way_for(options)
        if way.usable:
            try:
                return await _ask(way, options, sent)
            except Exception as error:
                raise exception_type(way.model, error, PROVIDER) from error
    return await litellm.acompletion(**options)


async def _ask(way: _Way, options: Json, sent: list[Json]) -> Any:
    headers = way.config.validate_environment({}, way.model, [], {}, way.context, options["api_key"])
    post = partial(_post, way.address, headers, options["timeout"])
    status, answered, content = await post(body := await way.body(options["messages"], sent))
    if status == httpx.codes.UNPROCESSABLE_ENTITY:  # LiteLLM asks once more, without the parameters that it names
        refused: Any = httpx.Response(status, request=httpx.Request("POST", way.address))
        error = openai.UnprocessableEntityError("", response=refused, body=_refusal(status, answered, content).body)
        body = drop_params_from_unprocessable_entity_error(error, body, model=way.model, drop_params_gated=True)
        status, answered, content = await post(body)
    if status == httpx.codes.OK:
        try:
            status, answer = mended(content)
        except (ValueError, RecursionError):
            return None
        if answer:
            return convert_to_model_response_object(answer, ModelResponse(choices=[]))
    raise _refusal(status, answered, content)


async def _post(address: str, headers: Json, seconds: float, body: Json) -> tuple[int, _Headers, bytes]:
    try:
        async with _session().post(
            address,
            data=orjson.dumps(body),
            headers=headers,
            timeout=aiohttp.ClientTimeout(seconds),
            allow_redirects=False,
        ) as response:
            return response.status, response.raw_headers, await response.read()
    except TimeoutError as error:
        raise OpenAIError(httpx.codes.REQUEST_TIMEOUT, "Request timed out.") from error


def _refusal(status: int, headers: _Headers, content: bytes) -> OpenAIError:
    said = text = content.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        said = orjson.loads(text)
    error = said.get("error", said) if isinstance(said, dict) else None
    message = error.get("message") if isinstance(error, dict) else None
    summary = f"Error code: {status}" + (f" - {message}" if message and isinstance(message, str) else "")
    return OpenAIError(status, summary, headers=httpx.Headers(headers), body=error)
