from contextlib import ExitStack
from urllib.parse import parse_qs

import pytest
from ddgs.engines.duckduckgo import Duckduckgo

from tests.support.http_server import HttpServer, Response
from tests.support.model import call
from tests.support.services import StandIn


@pytest.fixture
def service(team):
    def service(provider, **more):
        stand_in = stack.enter_context(StandIn(provider))
        kind = "search" if provider == "searxng" else "research"
        team.admin.put(f"/services/{kind}", provider=provider, api_base=stand_in.url, **more)
        return stand_in

    with ExitStack() as stack:
        yield service
    for kind in ("search", "research"):
        team.admin.put(f"/services/{kind}", provider="")


def search(query="茶 & 咖啡", **more):
    return call("web_search", query=query, **more)


def test_until_a_service_is_set_up_the_tools_say_so(at_work):
    results = at_work("web_search", "search_papers").do(search(), call("search_papers", query="tea"))
    assert ["搜尋服務" in each["error"] for each in results] == [True, True]


def test_a_search_pages_and_its_results_are_fetched_without_a_card(at_work, service):
    searxng, work = service("searxng"), at_work("web_search", "fetch_page")
    first, second, empty = work.do(search(), search(page=2), search("nothing"))
    assert [len(each["results"]) for each in (first, second, empty)] == [10, 2, 0]
    assert second["results"][0] == {"title": "結果 10", "url": f"{searxng.url}/page/10", "snippet": "摘要"}
    assert "茶 & 咖啡" in [each["q"] for each in searxng.queries]
    assert work.do(call("fetch_page", url=second["results"][0]["url"]))[0]["text"] == "Page /page/10"


@pytest.mark.parametrize(("status", "words"), [(429, "太頻繁"), (403, "JSON"), (200, "看不懂"), (502, "連不上")])
def test_a_refused_search_names_the_cause_and_costs_nothing(me, at_work, service, status, words):
    service("searxng", credits=1).refusals += [Response(status, b"<html>No</html>")] * 5
    assert words in at_work("web_search").do(search())[0]["error"]
    assert me.all("/api-usage") == []


def test_searches_count_toward_the_allowance_and_not_the_cap(team, at_work, service):
    service("searxng", credits=2)
    person = team.person(weekly_credits=3)
    work = at_work(by=person, agent=team.agent(person, tools=["web_search"], task_credit_cap=1))
    results = [work.do(search())[0] for _ in range(3)]
    assert [each.get("error") for each in results] == [None, None, "你的點數已經用完了。"]
    assert [(each["kind"], each["credits"]) for each in person.all("/api-usage")] == [("search", 2)] * 2
    assert work.task.status["credits_used"] < 1


def test_duckduckgo_needs_no_key(team, at_work, service, monkeypatch):
    def answer(received):
        result = '<div class="result__body"><h2><a href="{0}">標題</a></h2><a href="{0}">摘要</a></div>'
        link = "//duckduckgo.com/l/?uddg=https%3A%2F%2Ftea.example%2F&amp;rut=1"
        found = parse_qs(received.path.partition("?")[2])["q"] != ["nothing"]
        page = f"<html><body>{result.format(link) if found else ''}</body></html>"
        return Response(200, page.encode(), {"Content-Type": "text/html; charset=utf-8"})

    with HttpServer(answer) as duckduckgo:
        monkeypatch.setattr(Duckduckgo, "search_url", duckduckgo.url)
        team.admin.put("/services/search", provider="duckduckgo")
        found, empty = at_work("web_search").do(search(), search("nothing"))
    assert found == {"results": [{"title": "標題", "url": "https://tea.example/", "snippet": "摘要"}]}
    assert "沒有給任何結果" in empty["error"]


@pytest.mark.parametrize("provider", ["openalex", "crossref"])
def test_papers_come_in_pages_and_a_short_rate_limit_is_waited_out(me, at_work, service, provider):
    stand_in, work = service(provider), at_work("search_papers")
    stand_in.refusals.append(Response(429, headers={"Retry-After": "0"}))
    asked = [{"query": "tea", "from_year": 2019}, {"query": "tea", "page": 2}, {"query": "nothing"}]
    first, second, empty = work.do(*(call("search_papers", **each) for each in asked))
    assert [(len(each["papers"]), "next" in each) for each in (first, second, empty)] == [
        (10, True),
        (2, False),
        (0, False),
    ]
    assert first["papers"][0] == {
        "title": "Tea 0",
        "authors": ["A Author"],
        "year": 2020,
        "citations": 3,
        "url": "https://doi.org/10.5555/0",
        "abstract": "Tea is good",
    }
    stand_in.refusals += [Response(429, headers={"Retry-After": "3600"}), Response(200, {"unexpected": 1})]
    limited, odd = (work.do(call("search_papers", query="tea"))[0]["error"] for _ in range(2))
    assert ("太頻繁" in limited, "看不懂" in odd, len(me.all("/api-usage"))) == (True, True, 3)
