"""This process's open connections, one for each server. One that is idle for a while is closed."""

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio

from backend.connectors.mcp.tables import McpServer
from backend.core.errors import Conflict

CONNECT_SECONDS = 60  # `npx` may have to fetch the program first
CALL_SECONDS = 120
IDLE_SECONDS = 300
FRESH_SECONDS = 1

T = TypeVar("T")

_CLIENT = "backend.connectors.mcp.client"
_loaded: list[Any] = []


async def sdk() -> Any:
    """The module `client`."""
    if not _loaded:
        _loaded.append(await asyncio.to_thread(importlib.import_module, _CLIENT))
    return _loaded[0]


class _Connection:
    """The SDK must be entered and left by one task, so each connection has its own."""

    def __init__(self, server: McpServer, module: Any) -> None:
        self.opened: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.users, self.used_at, self.retired = 0, time.monotonic(), asyncio.Event()
        self.scope = anyio.CancelScope()  # cancelling the task would break into the SDK's ending of a program
        holder = asyncio.create_task(self._hold(server, module))
        _holders[holder] = self.scope
        holder.add_done_callback(_holders.pop)

    async def _hold(self, server: McpServer, module: Any) -> None:
        try:
            with self.scope:
                async with module.connected(server) as client:
                    await module.list_tools(client)  # the SDK learns from it how to send each tool's arguments
                    self.opened.set_result(client)
                    while self.users or time.monotonic() < self.used_at + IDLE_SECONDS:  # noqa: ASYNC110
                        await asyncio.sleep(IDLE_SECONDS / 4)
                    self.retired.set()
        except Exception as error:
            if not self.opened.done():
                self.opened.set_result(error)
        finally:
            self.retired.set()
            if not self.opened.done():
                self.opened.set_result(ConnectionError("closed"))

    def release(self) -> None:
        self.users, self.used_at = self.users - 1, time.monotonic()
        if self.retired.is_set() and not self.users:
            self.scope.cancel()


_connections: dict[str, _Connection] = {}
_holders: dict[asyncio.Task[None], anyio.CancelScope] = {}


class OutcomeUnknown(Conflict):
    """The request went out, and no answer came."""


async def with_client(server: McpServer, request: Callable[[Any], Awaitable[T]], *, repeatable: bool) -> T:
    """A kept connection may have died unnoticed. Then a new one is tried, if the request cannot act twice."""
    module = await sdk()
    kept = _connections.get(server.id)
    reused, sent = kept is not None and not kept.retired.is_set(), False
    connection = _connections[server.id] = kept if kept and reused else _Connection(server, module)
    connection.users += 1
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            if isinstance(client := await asyncio.shield(connection.opened), Exception):
                raise client
            if reused and not repeatable and time.monotonic() > connection.used_at + FRESH_SECONDS:
                await module.probe(client)
        async with asyncio.timeout(CALL_SECONDS):
            sent = True
            return await request(client)
    except Exception as error:
        if module.is_an_answer(error) and sent:
            raise module.refusal_for(server, error) from None
        connection.retired.set()
        unsent = not sent or module.was_not_delivered(error)
        if not (reused and (repeatable or unsent)) or isinstance(error, TimeoutError):
            refusal = module.refusal_for(server, error)
            raise (refusal if repeatable or unsent else OutcomeUnknown(refusal.key, **refusal.values)) from None
    finally:
        connection.release()
    return await with_client(server, request, repeatable=repeatable)


def forget(server_id: str) -> None:
    if connection := _connections.pop(server_id, None):
        connection.retired.set()
        if not connection.users:
            connection.scope.cancel()


async def close_all() -> None:
    _connections.clear()
    for scope in _holders.values():
        scope.cancel()
    await asyncio.gather(*_holders)
