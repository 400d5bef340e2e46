"""LiteLLM refuses a whole OpenAI-style reply for one field of the wrong type, so it is handed a mended one."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import httpx

from backend.llm.mending import mend_chunk, mend_completion
from backend.llm.rounds import Json

_JSON = {"content-type": "application/json"}
_EVENTS = {"content-type": "text/event-stream"}
_FAILED = range(400, 600)


class MendingClient(httpx.AsyncClient):
    async def send(self, request: httpx.Request, *, stream: bool = False, **options: Any) -> httpx.Response:
        response = await super().send(request, stream=stream, **options)
        if response.status_code != httpx.codes.OK or not request.url.path.endswith("/chat/completions"):
            return response
        if stream and "json" not in response.headers.get("content-type", ""):
            return httpx.Response(httpx.codes.OK, headers=_EVENTS, stream=_MendedEvents(response), request=request)
        try:
            status, body = mended(await response.aread(), mend_chunk if stream else mend_completion)
        except (ValueError, RecursionError):
            return response
        if not body:
            return httpx.Response(status, headers=_JSON, content=response.content, request=request)
        content = _event(body) + b"\n\n" if stream else json.dumps(body).encode()
        return httpx.Response(status, headers=_EVENTS if stream else _JSON, content=content, request=request)


def mended(content: bytes, mend: Callable[[Any], Json] = mend_completion) -> tuple[int, Json | None]:
    """What came with the status 200, and the status that it should have had. An error has no body."""
    body = json.loads(content)
    if isinstance(body, dict) and (error := body.get("error")):
        code = error.get("code") if isinstance(error, dict) else None
        return code if isinstance(code, int) and code in _FAILED else httpx.codes.BAD_GATEWAY, None
    return httpx.codes.OK, mend(body)


class _MendedEvents(httpx.AsyncByteStream):
    def __init__(self, response: httpx.Response) -> None:
        self.response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # Not `aiter_lines`, which also splits at Unicode's line separators inside a string.
        rest = b""
        async for received in self.response.aiter_bytes():
            *lines, rest = (rest + received).split(b"\n")
            yield b"".join(_mend_line(line) + b"\n" for line in lines)
        yield _mend_line(rest) + b"\n\n"

    async def aclose(self) -> None:
        await self.response.aclose()


def _mend_line(line: bytes) -> bytes:
    """What is no piece of a reply, such as an error or the end mark, is left for LiteLLM to read."""
    with suppress(ValueError, RecursionError):
        if line.startswith(b"data:"):
            return _event(mend_chunk(json.loads(line.removeprefix(b"data:").decode(errors="replace"))))
    return line


def _event(body: Any) -> bytes:
    return b"data: " + json.dumps(body).encode()
