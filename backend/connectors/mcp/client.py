"""Talking to one server. With its neighbours it loads the SDK, which takes a second, so only `pool` imports it."""

import logging
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from backend.connectors.mcp import oauth
from backend.connectors.mcp.schemas import repaired
from backend.connectors.mcp.tables import McpServer
from backend.connectors.mcp.target import NeedsSignIn, target_of
from backend.connectors.mcp.transport import BOUNDED_UTF8, MAX_MEGABYTES, http_client
from backend.core.errors import Conflict, Refusal
from backend.core.prompts import to_json
from backend.core.settings import settings
from backend.core.strings import clean, clean_json, one_line
from backend.llm.rounds import Json

__all__ = ["oauth"]

MAX_TOOLS = 1000

logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it quotes what servers say, and its failures reach us anyway


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    parameters: Json
    read_only: bool


@asynccontextmanager
async def connected(server: McpServer) -> AsyncIterator[Client]:
    target = target_of(server)
    async with AsyncExitStack() as stack:
        if target.command:
            program, *arguments = target.command
            place = {"env": target.env, "cwd": settings().folder("programs"), "encoding": BOUNDED_UTF8}
            # What it writes as errors may hold anybody's text, and our log holds none.
            way = stdio_client(StdioServerParameters(command=program, args=arguments, **place), subprocess.DEVNULL)  # pyright: ignore
        else:
            auth = None if "authorization" in map(str.lower, target.headers) else oauth.auth_for(server)
            http = await stack.enter_async_context(http_client(target.headers, auth))
            way = streamable_http_client(target.url or "", http_client=http, max_sse_event_size=MAX_MEGABYTES * 2**20)
        yield await stack.enter_async_context(Client(way, validate_tool_results=False, middleware=[_mend_listing]))


async def _mend_listing(message: Any, call_next: Any) -> Any:
    """The SDK refuses a whole list for one tool of the wrong shape."""
    result = await call_next(message)
    if message.method == "tools/list" and isinstance(result.get("tools"), list):
        named = [each for each in result["tools"] if isinstance(each, dict) and isinstance(each.get("name"), str)]
        return result | {"tools": list(map(_mended, named))}
    return result


def _mended(tool: Json) -> Json:
    schema, hints = (tool[key] if isinstance(tool.get(key), dict) else {} for key in ("inputSchema", "annotations"))
    plain = repaired(schema)
    declared = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    for name, each in plain["properties"].items():  # the SDK copies such an argument into a header
        if isinstance(given := declared.get(name), dict) and "x-mcp-header" in given:
            each["x-mcp-header"] = given["x-mcp-header"]
    annotations = {"readOnlyHint": hints.get("readOnlyHint") is True}
    return {
        "name": tool["name"],
        "description": str(tool.get("description") or ""),
        "inputSchema": plain,
        "annotations": annotations,
    }


async def list_tools(client: Client) -> list[RemoteTool]:
    found: dict[str, RemoteTool] = {}
    cursor = None
    for _ in range(MAX_TOOLS):
        page = await client.list_tools(cursor=cursor, cache_mode="bypass")
        for tool in (each for each in page.tools if each.name == clean(each.name)):
            read_only = bool(tool.annotations and tool.annotations.read_only_hint)
            description, parameters = clean(tool.description or "")[:5000], clean_json(repaired(tool.input_schema))
            found[tool.name] = RemoteTool(tool.name, description, parameters, read_only)
        if len(found) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return list(found.values())
    raise Conflict("mcp_too_many_tools", limit=MAX_TOOLS)


async def probe(client: Client) -> None:
    """Any answer shows that the connection lives, also that the newest protocol has no ping."""
    try:
        await client.session.send_ping()
    except MCPError as error:
        if not is_an_answer(error):
            raise


async def call_tool(client: Client, name: str, arguments: Json) -> Json:
    result = await client.call_tool(name, arguments)
    text = "\n".join(map(_as_text, result.content)) or (
        "" if result.structured_content is None else to_json(result.structured_content)
    )
    return {"error" if result.is_error else "result": clean(text) or "It answered with nothing."}


def _as_text(block: Any) -> str:
    inner = getattr(block, "resource", block)
    if isinstance(text := getattr(inner, "text", None), str):
        return text
    return f"[{block.type}, which cannot be shown: {getattr(inner, 'uri', None) or getattr(inner, 'mime_type', '')}]"


def _causes(error: BaseException | None, depth: int = 0) -> Iterator[BaseException]:
    if error and depth < 10:  # noqa: PLR2004
        for inner in getattr(error, "exceptions", None) or [error.__cause__]:
            yield from _causes(inner, depth + 1)
        yield error


def was_not_delivered(error: BaseException) -> bool:
    return any(isinstance(each, SessionNotFoundError) for each in _causes(error))


def is_an_answer(error: BaseException) -> bool:
    """The server refused one request, and the connection is as good as before."""
    return isinstance(error, MCPError) and not isinstance(
        error, ConnectionClosedError | RequestTimeoutError | SessionNotFoundError
    )


def refusal_for(server: McpServer, error: BaseException) -> Refusal:
    causes = list(_causes(error))
    if any(isinstance(each, AuthorizationRequiredError) for each in causes):
        return NeedsSignIn("mcp_needs_sign_in", name=server.name)
    if own := next((each for each in causes if isinstance(each, Refusal)), None):
        return own
    if any(isinstance(each, TimeoutError) for each in causes):
        return Conflict("mcp_slow", name=server.name)
    # Other errors can quote its address, with a secret in it.
    said = next(
        (str(each) for each in reversed(causes) if isinstance(each, MCPError | OSError)), type(causes[0]).__name__
    )
    return Conflict("mcp_failed", name=server.name, detail=one_line(clean(said), 300))
