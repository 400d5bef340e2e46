"""How the SDK reaches a server: only public or allowed addresses, and no reply without end."""

import asyncio
import codecs
import socket
from collections.abc import AsyncIterator
from encodings import utf_8
from functools import cache
from typing import Any

import anyio
import httpcore2
import httpx2

from backend.core.guarded_http import AddressRefused, check_address, require_public

MAX_MEGABYTES = 16
BOUNDED_UTF8 = "cowork_bounded_utf_8"


class _PublicOnly(httpcore2.AsyncNetworkBackend):
    network: Any = httpcore2.AnyIOBackend()

    async def connect_tcp(self, host: str, port: int, *arguments: Any, **options: Any) -> Any:
        """To the very addresses that were checked, so no second look-up can differ."""
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpcore2.ConnectError(str(error)) from None
        *others, last = addresses = [str(each[4][0]) for each in found]
        for address in addresses:
            require_public(host, address)
        for address in others:
            try:
                return await self.network.connect_tcp(address, port, *arguments, **options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await self.network.connect_tcp(last, port, *arguments, **options)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for piece in self.stream:
            if (received := received + len(piece)) > MAX_MEGABYTES * 2**20:
                raise httpx2.ReadError(f"The reply is longer than {MAX_MEGABYTES} MB")
            yield piece

    async def aclose(self) -> None:
        await self.stream.aclose()


class _Guarded(httpx2.AsyncHTTPTransport):
    def __init__(self) -> None:
        self._pool = httpcore2.AsyncConnectionPool(_certificates(), keepalive_expiry=4, network_backend=_PublicOnly())

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        check_address(str(request.url))
        response = await super().handle_async_request(request)
        if response.headers.get("content-encoding", "identity") != "identity":  # unpacked, it could be any size
            await response.aclose()
            raise AddressRefused("address_too_large", host=request.url.host, limit=MAX_MEGABYTES * 2**20)
        response.stream = _Bounded(response.stream)
        return response


@cache
def _certificates() -> Any:
    return httpx2.create_ssl_context()


def http_client(headers: dict[str, str] | None = None, auth: httpx2.Auth | None = None) -> httpx2.AsyncClient:
    headers = (headers or {}) | {"Accept-Encoding": "identity"}
    timeout = httpx2.Timeout(None, connect=10)
    return httpx2.AsyncClient(transport=_Guarded(), headers=headers, auth=auth, timeout=timeout, trust_env=False)


class _BoundedLines(utf_8.IncrementalDecoder):
    """The SDK gathers a program's line however long it gets. Its one hook on that stream is the encoding."""

    length = 0

    def decode(self, input: Any, final: bool = False) -> str:
        piece = bytes(input)
        self.length = len(piece.rpartition(b"\n")[2]) + (0 if b"\n" in piece else self.length)
        if self.length > MAX_MEGABYTES * 2**20:
            raise anyio.BrokenResourceError
        return super().decode(piece, final)


_UTF8 = codecs.lookup("utf-8")
_CODEC = codecs.CodecInfo(_UTF8.encode, _UTF8.decode, incrementaldecoder=_BoundedLines, name=BOUNDED_UTF8)
codecs.register({BOUNDED_UTF8: _CODEC}.get)
