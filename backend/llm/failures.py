"""Why a round failed, in words that a person can act on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum

import aiohttp
import httpx

from backend.core import clock
from backend.core.errors import BadInput
from backend.core.strings import clean, one_line
from backend.core.texts import Language, text


class Cause(StrEnum):
    KEY = "key"
    UNKNOWN_MODEL = "unknown_model"
    UNPAID = "unpaid"
    TOO_LONG = "too_long"
    NO_TOOLS = "no_tools"
    REFUSED = "refused"
    RATE_LIMIT = "rate_limit"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    UNREADABLE = "unreadable"
    SERVER = "server"


PASSING = {Cause.RATE_LIMIT, Cause.UNREACHABLE, Cause.TIMEOUT, Cause.UNREADABLE, Cause.SERVER}

_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.UNPAID,
    403: Cause.KEY,
    404: Cause.UNKNOWN_MODEL,
    408: Cause.TIMEOUT,
    413: Cause.TOO_LONG,
    429: Cause.RATE_LIMIT,
}
# Ollama, vLLM and llama.cpp say so only in words.
_NO_TOOLS = re.compile(r"does not support tools|enable-auto-tool-choice|requires --jinja", re.IGNORECASE)
# Not "exceeded your current quota": Gemini says that of its limit for a minute.
_UNPAID = re.compile(r"insufficient_quota|credit balance is too low")
_UNREADABLE = re.compile(r"Invalid response object|Empty or invalid response|provider returned")
_PREAMBLE = re.compile(r"^(?:[\w.]*(?:Error|Exception)\w*\s*[:-]\s*)+|\. Handle with `litellm.*")


class ModelFailure(BadInput):
    def __init__(self, cause: Cause, model: str, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(f"model_{cause}", model=model)
        self.cause, self.detail, self.retry_after = cause, detail, retry_after

    def message(self, language: Language) -> str:
        said = text("work.provider_said", language, detail=self.detail) if self.detail else ""
        return super().message(language) + said


def failure_from(error: Exception, model: str, key: str | None) -> ModelFailure:
    said = clean(str(getattr(error, "message", None) or error))
    cause = _cause(error, said)
    # A provider that refuses a key tends to quote part of it.
    quoted = cause not in (Cause.KEY, Cause.UNREACHABLE, Cause.TIMEOUT, Cause.UNREADABLE)
    detail = one_line(_PREAMBLE.sub("", said.replace(key, "…") if key else said), 300) if quoted else ""
    return ModelFailure(cause, model, detail, _retry_after(error))


def _cause(error: Exception, said: str) -> Cause:
    status = getattr(error, "status_code", None)
    if type(error).__name__ == "ContextWindowExceededError":
        return Cause.TOO_LONG
    if _NO_TOOLS.search(said):
        return Cause.NO_TOOLS
    if _UNPAID.search(f"{said} {[getattr(each, 'body', None) for each in _chain(error)]}"):
        return Cause.UNPAID
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if any(isinstance(each, httpx.TransportError | aiohttp.ClientError | OSError) for each in _chain(error)):
        return Cause.UNREACHABLE
    if not isinstance(status, int) or _UNREADABLE.search(said):
        return Cause.UNREADABLE
    return Cause.SERVER if status >= httpx.codes.INTERNAL_SERVER_ERROR else Cause.REFUSED


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float:
    """`Retry-After` is seconds or a date."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = str(headers.get("retry-after", ""))
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(value) - clock.now()).total_seconds()
    return 0
