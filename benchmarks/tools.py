"""Tools that reach outside, through `cowork serve`: the time from a model's call to its next request."""

import time
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from backend.formats.charts import Chart, draw
from backend.formats.source import Source
from backend.formats.web_pages import read_web_page
from benchmarks.figure import Figure, interleaved, rest, timed
from tests.support.client import Team
from tests.support.http_server import HttpServer, Response
from tests.support.mcp_servers import TIME
from tests.support.model import ScriptedModel, call, chart
from tests.support.served import Served
from tests.support.working import Working

ZONE = {"timezone": "Asia/Taipei"}
PAGE = f"<html><body><article>{'<p>茶的出口成長一成。</p>' * 3000}</article></body></html>".encode()


def tools(folder):
    with (
        Served(folder, allow_private_hosts="127.0.0.1") as site,
        ScriptedModel() as model,
        HttpServer(lambda _: Response(200, PAGE, {"Content-Type": "text/html; charset=utf-8"})) as web,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(StdioServerParameters(command=TIME[0], args=TIME[1:]))) as sdk,
    ):
        team = Team(site.set_up(), model)
        name = site.admin.post("/mcp-servers", name="time", command=TIME)["tools"][1]["name"]
        agent = team.agent(site.admin, tools=[name, "run_python", "fetch_page", "create_chart"])

        def round_with(one_call):
            rest()
            began = time.monotonic()
            [result] = work.do(one_call)
            assert "error" not in result, result
            return work.round.at - began

        def by_the_sdk():
            rest()
            return timed(lambda: portal.call(sdk.call_tool, "get_current_time", ZONE))

        added, own = [], []
        for _ in range(8):  # a subtask has 20 rounds
            work = Working(team, agent, by=site.admin)
            theirs, plain, direct = interleaved(
                lambda: round_with(call(name, **ZONE)),
                lambda: round_with(call("current_time")),
                by_the_sdk,
                times=7,
                warm_up=1,
            )
            added += [with_it - without for with_it, without in zip(theirs, plain, strict=True)]
            own += direct
            work.end()
        yield Figure("what an MCP call adds to a round", added, "the SDK's own call", own, 2)

        (page := folder / "page").write_bytes(PAGE)
        drawn = Chart("Sales", "bar", ["A", "B", "C"], [("Sales", [3, 1, 2])], "", "")
        asked = chart(
            title=drawn.title, kind="bar", labels=drawn.labels, series=[{"name": "Sales", "values": [3, 1, 2]}]
        )
        for what, make, baseline, bare in (
            (
                "`run_python`",
                partial(call, "run_python", code="print(sum(range(1000)))"),
                "one with `current_time`",
                lambda: round_with(call("current_time")),
            ),
            (
                "`fetch_page`, 100 KB",
                partial(call, "fetch_page", url=web.url),
                "only extracting its text",
                partial(timed, partial(read_web_page, Source("page", page), web.url, "text/html")),
            ),
            ("`create_chart`", lambda: asked, "only drawing it", partial(timed, partial(draw, drawn))),
        ):
            work = Working(team, agent, web.url, by=site.admin)
            ours, theirs = interleaved(lambda make=make: round_with(make()), bare, times=7, warm_up=2)
            yield Figure(f"a round with {what}", ours, baseline, theirs)
            work.end()
