"""Stops reading a body at its limit. Starlette's own limit answers in plain text that does not name it."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backend.core.errors import TooLarge
from backend.formats.source import MAX_MEGABYTES

JSON_MEGABYTES = 32  # the longest document, with every character escaped
JSON_VALUES = 2_100_000  # above the longest document, which may be all commas
FORM_OVERHEAD = 2**16


class BodyTooLarge(HTTPException):
    """An `HTTPException`, since FastAPI turns any other error in reading a body into a 400."""

    def __init__(self, refusal: TooLarge) -> None:
        super().__init__(refusal.status)
        self.refusal = refusal


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        is_upload = scope["path"].endswith(("/attachments", "/import", "/data"))
        key, megabytes = ("file_too_large", MAX_MEGABYTES) if is_upload else ("request_too_large", JSON_MEGABYTES)
        announced, received, values = int(Headers(scope=scope).get("content-length", 0)), 0, 0

        async def receive_within_limit() -> Message:
            nonlocal received, values
            message = await receive()
            received += len(body := message.get("body", b""))
            if max(announced, received) > megabytes * 2**20 + FORM_OVERHEAD:
                raise BodyTooLarge(TooLarge(key, megabytes=megabytes))
            # JSON is parsed on the event loop, before the caller is known, and millions of values would take seconds.
            if not is_upload and (values := values + sum(map(body.count, b",[{"))) > JSON_VALUES:
                raise BodyTooLarge(TooLarge("request_too_many_values", limit=f"{JSON_VALUES:,}"))
            return message

        await self.app(scope, receive_within_limit, send)
