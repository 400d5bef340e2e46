import itertools
import threading

import pytest

from backend.connectors import fetching
from tests.support.files import pdf
from tests.support.http_server import HttpServer, Response
from tests.support.model import call, write
from tests.support.waiting import eventually

ARTICLE = """<html><head><meta charset="big5"><title>茶葉市場</title><script>var hidden</script></head>
<body><article>
<h1>茶葉市場</h1><p>{}詳見<a href="/next">下一頁</a>。</p></article></body></html>""".format(
    "今年的烏龍茶出口成長了一成。" * 20
)


@pytest.fixture
def web():
    pages = {
        "/article": lambda: Response(200, ARTICLE.encode("big5"), {"Content-Type": "text/html"}),
        "/paper": lambda: Response(200, pdf("合約第一條"), {"Content-Type": "application/pdf"}),
        "/gone": lambda: Response(404),
        "/flood": lambda: Response(200, itertools.repeat(b"x" * 2**20)),
    }
    plain = Response(200, b"Plain", {"Content-Type": "text/plain"})
    with HttpServer(lambda received: pages.get(received.path, lambda: plain)()) as web:
        web.pages = pages
        yield web


def fetch(url):
    return call("fetch_page", url=url)


def test_a_big5_page_its_links_and_a_pdf_are_read_without_a_card(at_work, web):
    work = at_work("fetch_page", text=f"請看{web.url}/article，還有（{web.url}/paper）。")
    page, paper = work.do(fetch(f"{web.url}/article"), fetch(f"{web.url}/paper"))
    assert (page["title"], "烏龍茶出口" in page["text"], "hidden" in page["text"]) == ("茶葉市場", True, False)
    assert "合約第一條" in paper["text"]
    assert (work.do(fetch(f"{web.url}/next"))[0]["text"], work.task.cards) == ("Plain", [])


def test_an_address_that_the_model_composed_gets_no_further_than_a_card(at_work, web):
    work = at_work("fetch_page", "create_document", "read_document", text=f"{web.url}/given")
    leak = f"{web.url}/given?secret=1"
    [page] = work.do(call("create_document", title="t", markdown=leak))
    work.do(call("read_document", id=page["id"]))
    work.answer(work.ask(fetch(leak)), "reject", allow_host=True)
    assert web.received == []

    work.answer(work.ask(fetch(leak)))
    work.answer(work.ask(fetch(f"{leak}2")), allow_host=True)
    assert (work.do(fetch(f"{leak}3"))[0]["text"], len(work.task.cards), len(web.received)) == ("Plain", 3, 3)


def test_instructions_attachments_and_others_pages_give_addresses(team, me, at_work, web):
    agent = team.agent(tools=["fetch_page", "read_document"], instructions=f"See {web.url}/rules.")
    me.share(
        page := me.post("/documents", title="t", markdown=f"[a]({web.url}/page)")["id"], {f"agent:{agent}": "view"}
    )
    work = at_work(agent=agent, attached=[me.attach(f"{web.url}/file".encode())])
    work.do(call("read_document", id=page))
    results = work.do(*(fetch(f"{web.url}/{each}") for each in ("rules", "page", "file")))
    assert [each["text"] for each in results] == ["Plain"] * 3


def test_a_redirect_to_a_host_that_is_not_allowed_is_refused(at_work, web):
    web.pages["/away"] = lambda: Response(302, headers={"Location": f"https://localhost:{web.server_port}/inner"})
    [refused] = at_work("fetch_page", text=f"{web.url}/away").do(fetch(f"{web.url}/away"))
    assert ("localhost" in refused["error"], len(web.received)) == (True, 1)


def test_a_missing_flooding_or_hanging_page_is_a_tool_error(at_work, web, monkeypatch):
    released = threading.Event()
    web.pages["/hang"] = lambda: released.wait(60) and Response(0)
    work = at_work("fetch_page", text=f"{web.url}/gone {web.url}/flood {web.url}/hang")
    gone, flood = work.do(fetch(f"{web.url}/gone"), fetch(f"{web.url}/flood"))
    monkeypatch.setattr(fetching, "SECONDS", 0.2)
    [hang] = work.do(fetch(f"{web.url}/hang"))
    released.set()
    assert ("404" in gone["error"], "127.0.0.1" in flood["error"], "127.0.0.1" in hang["error"]) == (True,) * 3


def test_pages_of_one_round_are_fetched_side_by_side_and_answered_in_order(at_work, web):
    together, paths = threading.Barrier(3, timeout=30), ["/a", "/b", "/c"]
    for path in paths:
        web.pages[path] = lambda path=path: (together.wait(), Response(200, b"Page", {"Content-Type": "text/plain"}))[1]
    work = at_work("fetch_page", text=" ".join(web.url + each for each in paths))
    assert [each["url"] for each in work.do(*(fetch(web.url + each) for each in paths))] == [web.url + p for p in paths]


def test_a_link_that_no_tool_returned_is_marked_in_a_report(me, at_work, web):
    work = at_work("fetch_page", "create_document", text=f"{web.url}/article")
    work.do(fetch(f"{web.url}/article"))
    report = f"[讀過]({web.url}/next)、[編的](https://made-up.example/a)、`https://code.example`"
    page, _ = work.do(
        call("create_document", title="t", markdown=report), call("record_output", title="t", text=report)
    )
    marked = report.replace("/a)", "/a) （未查證）")
    assert (me.get(f"/documents/{page['id']}")["markdown"], work.task.sidebar["outputs"][1]["text"]) == (marked, marked)


def test_a_fragment_vouches_for_nothing_and_calls_behind_a_card_wait_for_it(at_work, web):
    work, leak = at_work("fetch_page", text=f"{web.url}/given"), f"{web.url}/leak?secret=1"
    work.do(fetch(f"{web.url}/given# {leak}"))
    work.answer(work.ask(fetch(leak), fetch(f"{web.url}/given")), "reject")
    assert [each.path for each in web.received] == ["/given", "/given"]


@pytest.mark.parametrize(
    ("link", "marked"),
    [
        ("https://tea.example/wiki/台灣", False),
        ("https://tea.example/wiki/假的", True),
        ("https://www.tea.example/", False),
        ("www.made-up.example/a", True),
    ],
)
def test_links_in_the_coordinators_messages_are_checked(team, link, marked):
    task = team.started("https://tea.example/wiki/台灣 和www.tea.example的資料")
    team.model.run().end(write("answer", f"見 {link} 。"))
    assert eventually(lambda: task.written)[0][1] == f"見 {link}{' （未查證）' * marked} 。"
