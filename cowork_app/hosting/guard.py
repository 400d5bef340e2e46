"""The outermost layer: it closes what Reflex leaves open, for every request and socket."""

import base64
import hashlib
import re
from contextlib import suppress
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from backend.accounts.sign_ins import COOKIE, signed_in_person
from backend.api.dependencies import is_own_origin
from backend.core.database import reading
from backend.core.errors import SignedOut
from backend.core.outages import Outage
from backend.core.secrets import fingerprint, new_token

_INLINE_SCRIPT = re.compile(r"<script[^>]*>(.*?)</script>", re.DOTALL)
_OK = 200


def content_security_policy(page: str) -> str:
    """No other host and no `eval`. The page's inline scripts are allowed by their hashes."""
    digests = {
        base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in _INLINE_SCRIPT.findall(page)
    }
    scripts = " ".join(f"'sha256-{digest}'" for digest in sorted(digests))
    return (
        f"default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "object-src 'none'; frame-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


class Guard:
    def __init__(self, app: ASGIApp, policy: str) -> None:
        self.app = app
        self.headers = {
            "content-security-policy": policy,
            "x-content-type-options": "nosniff",
            "referrer-policy": "same-origin",
            "cross-origin-opener-policy": "same-origin",
            "cross-origin-resource-policy": "same-origin",
            "permissions-policy": "camera=(), microphone=(), geolocation=()",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self.headers)
                if scope["scheme"] == "https":
                    headers["strict-transport-security"] = "max-age=31536000"
                headers.setdefault("cache-control", _caching(scope["path"], message["status"]))
            await send(message)

        if scope["type"] == "websocket":
            await self._open_socket(HTTPConnection(scope), receive, send)
        else:
            await self.app(scope, receive, send_with_headers)

    async def _open_socket(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        origin, query = connection.headers.get("origin"), None
        with suppress(Outage):  # the page then says that it is offline, and tries again
            if origin is None or await is_own_origin(origin, connection.headers.get("host")):
                query = dict(connection.query_params) | {"token": await _state_key(connection)}
        if not query:
            await WebSocketClose()(connection.scope, receive, send)
            return
        await self.app({**connection.scope, "query_string": urlencode(query).encode()}, receive, send)


async def _state_key(connection: HTTPConnection) -> str:
    """Reflex hands a tab's state to whoever names its token. This makes that take the live sign-in as well."""
    cookie = connection.cookies.get(COOKIE)
    with suppress(SignedOut):
        async with reading() as db:
            await signed_in_person(db, cookie)
        return fingerprint(f"{cookie} {connection.query_params.get('token')}")
    return fingerprint(new_token())


def _caching(path: str, status: int) -> str:
    if path.startswith("/assets/") and status == _OK:  # named by their content
        return "public, max-age=31536000, immutable"
    return "no-store" if path.startswith("/api/") else "no-cache"
