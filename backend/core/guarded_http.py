"""The one client for addresses that come from a person or a model."""

import asyncio
import ipaddress
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
from yarl import URL

from backend.core.errors import BadInput
from backend.core.settings import settings

MAX_REDIRECTS = 5
_REDIRECTS = {301, 302, 303, 307, 308}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class AddressRefused(BadInput):
    """Asking again will not help."""


class Unreachable(BadInput):
    pass


@dataclass(frozen=True)
class Answer:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if ip.is_site_local:
            return False
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def check_address(address: str) -> URL:
    """What can be told without connecting. Where a name leads is checked when it is connected to."""
    try:
        url = URL(address)
        host = url.host  # decoding it can fail too
    except ValueError:
        raise AddressRefused("address_invalid") from None
    if url.scheme not in ("http", "https") or not host or url.user or url.password:
        raise AddressRefused("address_invalid")
    if url.scheme != "https" and host.lower() not in settings().allow_private_hosts:
        raise AddressRefused("address_not_https", host=host)
    with suppress(ValueError):  # it is a name
        require_public(host, "127.0.0.1" if host.rpartition(".")[2] == "localhost" else host)
    return url


def require_public(host: str, address: str) -> None:
    if host.lower() not in settings().allow_private_hosts and not is_public(address):
        raise AddressRefused("address_private", host=host)


async def request(
    method: str,
    address: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    max_bytes: int,
    seconds: float,
) -> Answer:
    """Only a GET follows redirects, and it takes no header to another origin."""
    url = first = check_address(address)
    try:
        async with asyncio.timeout(seconds):
            for _ in range(MAX_REDIRECTS + 1):
                answer = await _once(method, url, headers if url.origin() == first.origin() else None, body, max_bytes)
                if method != "GET" or answer.status not in _REDIRECTS or "location" not in answer.headers:
                    return answer
                url = check_address(str(url.join(URL(answer.headers["location"]))))
    except TimeoutError:
        raise Unreachable("address_slow", host=url.host, seconds=f"{seconds:g}") from None
    except aiohttp.ClientSSLError:
        raise Unreachable("address_certificate", host=url.host) from None
    except (aiohttp.ClientError, OSError, ValueError):
        raise Unreachable("address_unreachable", host=url.host) from None
    raise AddressRefused("address_redirects", limit=MAX_REDIRECTS)


async def _once(method: str, url: URL, headers: Mapping[str, str] | None, body: bytes | None, max_bytes: int) -> Answer:
    def open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        """Given the very address that is about to be connected to, so no second look-up can differ."""
        family, kind, protocol, _, (address, *_) = target
        require_public(url.host or "", str(address))
        return socket.socket(family, kind, protocol)

    async with (
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(socket_factory=open_socket, happy_eyeballs_delay=None)
        ) as session,
        session.request(method, url, headers=headers, data=body, allow_redirects=False) as response,
    ):
        received = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            received += chunk
            if len(received) > max_bytes:
                raise AddressRefused("address_too_large", host=url.host, limit=max_bytes)
        return Answer(str(url), response.status, response.headers, bytes(received))
