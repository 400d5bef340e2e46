"""Web search through LiteLLM's providers."""

from dataclasses import dataclass
from typing import Any

from backend.core.errors import Conflict, Refusal
from backend.llm import library
from backend.llm.gateway import NO_KEY

_PAGING = {"searxng": ("pageno", 0), "serper": ("page", 0), "brave": ("offset", 1)}  # its name, and what to take off


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


def service_failure(provider: str, status: object) -> Refusal:
    key = {401: "service_key", 403: "service_key", 429: "service_rate_limit"}.get(status, "service_failed")  # pyright: ignore
    return Conflict(key, provider=provider)


async def search_through(
    provider: str, api_base: str | None, key: str | None, query: str, page: int, count: int
) -> list[Hit]:
    if page > 1 and provider not in _PAGING:
        raise Conflict("search_has_one_page")
    litellm, paging = await library.loaded(), dict[str, Any]()
    if page > 1:
        name, first = _PAGING[provider]
        paging[name] = page - first
    try:
        found = await litellm.asearch(query, provider, count, api_key=key or NO_KEY, api_base=api_base, **paging)
    except Exception as error:  # LiteLLM's errors share no base class, and may quote the key
        raise service_failure(provider, getattr(error, "status_code", None)) from None
    return [Hit(each.title, each.url, each.snippet) for each in found.results]
