"""What Reflex leaves open unless it is closed."""

import re
import sys
from pathlib import Path

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from cowork_app.state.conversation import ConversationState
from cowork_app.state.usage import UsageState
from tests.support.client import Team
from tests.support.model import delegate, write
from tests.support.served import Served
from tests.support.tab import ROOT, Tab
from tests.support.waiting import eventually

CONVERSATION = ConversationState.get_full_name()


def test_it_listens_on_one_loopback_port_in_one_process(site):
    process = psutil.Process(site.process.pid)
    assert [tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"] == [
        ("127.0.0.1", site.port)
    ]
    # Apart from those for files and for workflows' templates. An earlier test's MCP program may still be ending.
    helpers = re.compile(r"backend\.formats\.job|from multiprocessing\.")
    eventually(lambda: all(helpers.search(" ".join(each.info["cmdline"])) for each in _children(process)))


def _children(process):
    return [each for each in psutil.process_iter(["ppid", "cmdline"], []) if each.info["ppid"] == process.pid]


def test_no_other_origin_may_read_an_answer_or_open_the_socket(site):
    origin = {"Origin": "https://elsewhere.invalid", "Access-Control-Request-Method": "GET"}
    for method in ("GET", "OPTIONS"):
        for path in ("/", "/ping", "/_event/", "/api/v1/me"):
            assert (
                "access-control-allow-origin" not in site.http.request(method, site.url + path, headers=origin).headers
            )
    with pytest.raises(InvalidStatus, match="403"), Tab(site, site.admin.token, origin=origin["Origin"]):
        pass


def test_a_tabs_token_gives_its_state_only_with_the_same_live_sign_in(site, team, me):
    task = team.conversation("PRIVATE-TEXT")
    with Tab(site, me.token) as tab:
        assert "PRIVATE-TEXT" in tab.send(f"{CONVERSATION}.load", f"/chat/{task.id}")

    def hydrated_with(cookie):
        with Tab(site, cookie, tab.token) as again:
            return "PRIVATE-TEXT" in again.hydrated

    assert (hydrated_with(None), hydrated_with(site.admin.token)) == (False, False)
    eventually(lambda: hydrated_with(me.token))
    me.delete("/session")
    assert not hydrated_with(me.token)


def test_a_socket_that_outlives_its_sign_in_can_do_nothing(site, team, me):
    task = team.conversation("PRIVATE-TEXT")
    with Tab(site, me.token) as tab:
        me.delete("/session")
        answer = tab.send(f"{CONVERSATION}.load", f"/chat/{task.id}")
    assert ("/login" in answer, "PRIVATE-TEXT" in answer) == (True, False)


def test_a_browser_cannot_write_a_var_or_the_log(site, me):
    usage = UsageState.get_full_name()
    with Tab(site, me.token) as tab:
        tab.send(f"{usage}.setvar", var_name="export", value="WRITTEN")
        tab.send(
            f"{ROOT}.hydrate_and_load", vars={f"{usage}.export": "WRITTEN", f"{usage}.export_rx_state_": "WRITTEN"}
        )
        tab.send(
            f"{ROOT}.reflex___state____frontend_event_exception_state.handle_frontend_exception",
            info="WRITTEN",
            component_stack="",
        )
        assert "WRITTEN" not in tab.send(f"{ROOT}.hydrate") + site.log.read_text()


@pytest.mark.parametrize("path", ["/_upload/x", "/_health", "/ping", "/_all_routes", "/docs", "/widgets/composer.jsx"])
def test_reflexs_own_routes_are_not_served(site, path):
    assert site.http.get(site.url + path).status_code == 404


def test_pages_have_a_policy_without_other_hosts_or_eval_and_assets_are_cached(site):
    page = site.http.get(f"{site.url}/chat/any")
    policy = dict(each.strip().split(" ", 1) for each in page.headers["content-security-policy"].split(";"))
    assert (page.status_code, page.headers["cache-control"], policy["default-src"]) == (200, "no-cache", "'self'")
    assert re.fullmatch(r"'self'( 'sha256-[^']+')+", policy["script-src"])
    assert not re.search(r"https?:|\*", " ".join(policy.values()))
    asset = site.http.get(site.url + re.search(r"/assets/[^\"]+\.js", page.text)[0])
    assert ("immutable" in asset.headers["cache-control"], asset.headers["content-encoding"]) == (True, "gzip")


# Without uvloop every look-up and connection passes Python's audit hook, which notes and refuses any that would leave.
WATCHED = """
import sys
import asyncio, uvloop
uvloop.new_event_loop = asyncio.new_event_loop
def watch(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0] if event == "socket.connect" else None
    if host:
        print("CONTACT", host, flush=True)
        assert host == "127.0.0.1"
sys.addaudithook(watch)
from cowork_app.cli import main
main()
"""


def test_a_whole_task_contacts_only_the_model_and_keeps_no_state_on_disk(tmp_path, model):
    with Served(tmp_path, command=(sys.executable, "-c", WATCHED)) as site:
        team = Team(site.set_up(), model)
        task = team.planned(delegate("A"))
        with Tab(site, team.me.token) as tab:
            tab.send(f"{CONVERSATION}.load", f"/chat/{task.id}")
        model.subtask("A").say("Done.")
        model.run("Done.").end(write("answer", "Finished."))
        eventually(lambda: task.written)
        pages = psutil.Process(site.process.pid).cwd()
    assert set(re.findall(r"CONTACT (\S+)", site.log.read_text())) == {"127.0.0.1"}
    assert list(Path(pages).rglob("*.pkl")) == []
