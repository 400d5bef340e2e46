"""`search_papers`, through OpenAlex or Crossref."""

import asyncio
import html
import re
from http import HTTPStatus
from typing import Any

import orjson
from pydantic import Field
from yarl import URL

from backend.connectors.searching import QueryText
from backend.connectors.services import Answered, Service, charge_and_note, service_for
from backend.conversations.workplace import Workplace
from backend.core import guarded_http
from backend.core.strings import one_line
from backend.credits.tables import ServiceKind
from backend.llm.rounds import Json
from backend.llm.search import service_failure
from backend.loop.tools import Arguments, Tool

RESULTS = 10
AUTHORS = 4
SECONDS = 30
LONGEST_WAIT = 5


class SearchPapers(Arguments):
    """Search scholarly papers. Each result has an address to cite. English words find the most."""

    query: QueryText
    from_year: int | None = Field(None, ge=1500, le=2200)
    page: int = Field(1, ge=1, le=20, description="2 for further results.")


async def find_papers(service: Service, wanted: SearchPapers) -> Json:
    ask = _openalex if service.provider == "openalex" else _crossref
    try:
        total, papers = await ask(service, wanted)
    except (ValueError, LookupError, TypeError, AttributeError):  # not the documented reply
        raise service_failure(service.provider, None) from None
    more = {"next": f"For more, ask for page {wanted.page + 1}."} if total > wanted.page * RESULTS else {}
    return {
        "total": total,
        "papers": [{name: value for name, value in each.items() if value} for each in papers],
    } | more


async def _get(service: Service, usual_base: str, query: dict[str, Any]) -> Any:
    """Both allow only a few requests at once, which calls that run side by side can pass."""
    address = (URL(service.api_base or usual_base) / "works").with_query({k: v for k, v in query.items() if v})
    for waits_left in (2, 1, 0):
        answer = await guarded_http.request("GET", str(address), max_bytes=5 * 2**20, seconds=SECONDS)
        wait = answer.headers.get("retry-after", "1")
        if answer.status != HTTPStatus.TOO_MANY_REQUESTS or not (
            waits_left and wait.isdecimal() and int(wait) <= LONGEST_WAIT
        ):
            break
        await asyncio.sleep(int(wait))
    if answer.status != HTTPStatus.OK:  # pyright: ignore[reportPossiblyUnboundVariable]
        raise service_failure(service.provider, answer.status)  # pyright: ignore[reportPossiblyUnboundVariable]
    return orjson.loads(answer.body)  # pyright: ignore[reportPossiblyUnboundVariable]


async def _openalex(service: Service, wanted: SearchPapers) -> tuple[int, list[Json]]:
    query = {
        "search": re.sub(r"[*?~|]", " ", wanted.query),  # they are operators there
        "filter": wanted.from_year and f"from_publication_date:{wanted.from_year}-01-01",
        "select": "id,doi,title,publication_year,cited_by_count,is_retracted,authorships,primary_location,"
        "open_access,abstract_inverted_index",
    }
    paging = {"per_page": RESULTS, "page": wanted.page, "api_key": service.key}
    found = await _get(service, "https://api.openalex.org", query | paging)
    return found["meta"]["count"], [_from_openalex(each) for each in found["results"]]


def _from_openalex(work: Json) -> Json:
    words = sorted((at, word) for word, places in (work.get("abstract_inverted_index") or {}).items() for at in places)
    return {
        "title": _plain(work.get("title"), 300),
        "authors": [each["author"].get("display_name") for each in (work.get("authorships") or [])[:AUTHORS]],
        "year": work.get("publication_year"),
        "in": ((work.get("primary_location") or {}).get("source") or {}).get("display_name"),
        "citations": work.get("cited_by_count"),
        "retracted": work.get("is_retracted"),
        "url": work.get("doi") or work["id"],
        "full_text": (work.get("open_access") or {}).get("oa_url"),
        "abstract": _plain(" ".join(word for _, word in words), 1000),
    }


async def _crossref(service: Service, wanted: SearchPapers) -> tuple[int, list[Json]]:
    query = {
        "query.bibliographic": wanted.query,
        "filter": wanted.from_year and f"from-pub-date:{wanted.from_year}",
        "select": "DOI,title,author,issued,container-title,is-referenced-by-count,abstract",
    }
    paging = {"rows": RESULTS, "offset": (wanted.page - 1) * RESULTS}
    found = (await _get(service, "https://api.crossref.org", query | paging))["message"]
    return found["total-results"], [_from_crossref(each) for each in found["items"]]


def _from_crossref(work: Json) -> Json:
    names = ([each.get(part) for part in ("given", "family", "name")] for each in work.get("author", [])[:AUTHORS])
    return {
        "title": _plain(" ".join(work.get("title", [])), 300),
        "authors": [" ".join(filter(None, each)) for each in names],
        "year": next(iter(work.get("issued", {}).get("date-parts", [[]])[0]), None),
        "in": _plain(" ".join(work.get("container-title", [])[:1]), 200),
        "citations": work.get("is-referenced-by-count"),
        "url": str(URL("https://doi.org").with_path(work["DOI"])),
        "abstract": _plain(work.get("abstract"), 1000),
    }


def _plain(marked_up: str | None, limit: int) -> str:
    return one_line(html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", " ", marked_up or "")), limit)


async def _search(place: Workplace, wanted: SearchPapers) -> Answered:
    service = await service_for(place, ServiceKind.RESEARCH)
    return Answered(service, await find_papers(service, wanted))


SEARCH_PAPERS = Tool(
    name="search_papers", arguments=SearchPapers, prepare=_search, run=charge_and_note, only_reads=True
)
