"""Stand-ins for search and research services, which answer as their documentation says."""

from urllib.parse import parse_qsl, urlsplit

from tests.support.http_server import HttpServer, Response

TOTAL = 12


class StandIn(HttpServer):
    """It has 12 results for any query but "nothing", 10 to a page. `refusals` are answered first."""

    def __init__(self, provider):
        super().__init__(self._answer)
        self.provider, self.refusals, self.queries = provider, [], []

    def _answer(self, received):
        address = urlsplit(received.path)
        if address.path.startswith("/page/"):
            return Response(200, f"Page {address.path}".encode(), {"Content-Type": "text/plain"})
        self.queries.append(query := dict(parse_qsl(address.query)))
        if self.refusals:
            return self.refusals.pop(0)
        if address.path != ("/search" if self.provider == "searxng" else "/works"):
            return Response(404)
        return Response(200, getattr(self, self.provider)(query, 0 if "nothing" in query.values() else TOTAL))

    def searxng(self, query, total):
        assert query["format"] == "json"
        numbers = range(total)[(int(query.get("pageno", 1)) - 1) * 10 :][:10]
        results = [
            {"url": f"{self.url}/page/{n}", "title": f"結果 {n}", "content": "摘要", "engine": "e"} for n in numbers
        ]
        return {"query": query["q"], "number_of_results": 0, "results": results, "unresponsive_engines": []}

    def openalex(self, query, total):
        size, page = int(query["per_page"]), int(query["page"])
        works = [
            {
                "id": f"https://openalex.org/W{n}",
                "doi": f"https://doi.org/10.5555/{n}",
                "title": f"<i>Tea</i> {n}",
                "publication_year": 2020,
                "cited_by_count": 3,
                "is_retracted": False,
                "authorships": [{"author_position": "first", "author": {"id": None, "display_name": "A Author"}}],
                "primary_location": {"source": None} if n else None,
                "open_access": {"is_oa": False, "oa_url": None},
                "abstract_inverted_index": None if n else {"good": [2], "Tea": [0], "is": [1]},
            }
            for n in range(total)[(page - 1) * size :][:size]
        ]
        return {"meta": {"count": total, "page": page, "per_page": size}, "results": works, "group_by": []}

    def crossref(self, query, total):
        works = [
            {
                "DOI": f"10.5555/{n}",
                "title": [f"<i>Tea</i> {n}"],
                "author": [{"given": "A", "family": "Author", "sequence": "first"}],
                "issued": {"date-parts": [[None] if n else [2020, 1]]},
                "is-referenced-by-count": 3,
            }
            | ({} if n else {"abstract": "<jats:p>Tea is good</jats:p>"})
            for n in range(total)[int(query.get("offset", 0)) :][: int(query["rows"])]
        ]
        return {"status": "ok", "message-type": "work-list", "message": {"total-results": total, "items": works}}
