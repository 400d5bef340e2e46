"""`web_search`."""

import asyncio
from typing import Annotated

from pydantic import Field, StringConstraints

from backend.connectors.services import Answered, Service, charge_and_note, service_for
from backend.conversations.workplace import Workplace
from backend.core.errors import Conflict
from backend.core.strings import one_line
from backend.credits.tables import ServiceKind
from backend.llm.rounds import Json
from backend.llm.search import Hit, search_through
from backend.loop.tools import Arguments, Tool

RESULTS = 10
SECONDS = 30

QueryText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]


class WebSearch(Arguments):
    """Search the web. Read a result with fetch_page before you rely on it, and cite only addresses that you were given.
    The query goes to an outside service, so put nothing confidential in it."""

    query: QueryText
    page: int = Field(1, ge=1, le=10, description="2 for further results.")


async def search_web(service: Service, query: str, page: int = 1) -> Json:
    try:
        async with asyncio.timeout(SECONDS):
            if service.provider == "duckduckgo":  # LiteLLM's gives only instant answers, not web results
                hits = await asyncio.to_thread(_duckduckgo, query, page)
            else:
                hits = await search_through(service.provider, service.api_base, service.key, query, page, RESULTS)
    except TimeoutError:
        raise Conflict("service_slow", provider=service.provider) from None
    results = [
        {"title": one_line(each.title, 200), "url": each.url, "snippet": one_line(each.snippet, 600)}
        for each in hits[: RESULTS * 2]
    ]
    return {"results": results} | ({} if results else {"next": "Nothing was found. Try other or fewer words."})


def _duckduckgo(query: str, page: int) -> list[Hit]:
    from ddgs import DDGS  # noqa: PLC0415
    from ddgs.exceptions import DDGSException  # noqa: PLC0415

    try:
        found = DDGS(timeout=10).text(query, backend="duckduckgo", region="wt-wt", page=page, max_results=RESULTS * 2)
    except DDGSException:  # it cannot tell an empty page from a refusal
        raise Conflict("search_empty_or_refused") from None
    return [Hit(each["title"], each["href"], each["body"]) for each in found]


async def _search(place: Workplace, wanted: WebSearch) -> Answered:
    service = await service_for(place, ServiceKind.SEARCH)
    return Answered(service, await search_web(service, wanted.query, wanted.page))


WEB_SEARCH = Tool(name="web_search", arguments=WebSearch, prepare=_search, run=charge_and_note, only_reads=True)
