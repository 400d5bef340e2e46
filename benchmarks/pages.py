"""What a person sees in a real browser."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import platformdirs

from benchmarks.figure import Figure, interleaved, rest
from benchmarks.history import with_subtasks
from cowork_app.hosting.build import REFLEX_SETTINGS, export
from tests.support.browser import SCREENS, chromium, open_sidebar, sign_in
from tests.support.client import Team
from tests.support.http_server import free_port
from tests.support.model import ScriptedModel, call, delegate, goal, write
from tests.support.served import Served
from tests.support.servers import accepts
from tests.support.waiting import eventually

# Sets `window.seen` to a promise of the time, in seconds since 1970, at which the page first shows a text.
WATCH = """(text) => void (window.seen = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.body?.textContent.includes(text)) return;
    observer.disconnect();
    resolve((performance.timeOrigin + performance.now()) / 1000);
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true });
}))"""
# The product itself, also printing when each change of a sidebar has been committed.
NOTING_COMMITS = """
import time
from backend.core import events
from cowork_app.cli import main
note = lambda event: getattr(event, "part", "") == "sidebar" and print(event.conversation_id, time.time(), flush=True)
with events.listening(note):
    main()
"""
BARE_CONFIG = """import reflex as rx
from cowork_app.hosting.plugin import CoworkPlugin
config = rx.Config(app_name="bare", app_module_import="benchmarks.bare_app", state_manager_mode="memory",
                   show_built_with_reflex=False, plugins=[CoworkPlugin()], disable_plugins=[rx.plugins.SitemapPlugin])
"""


@contextmanager
def bare_reflex():
    folder, checkout, port = platformdirs.user_cache_path("cowork") / "bare", Path(__file__).parent.parent, free_port()
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    (folder / "rxconfig.py").write_text(BARE_CONFIG)
    export(folder, checkout)
    serving = {
        "REFLEX_ENV_MODE": "prod",
        "__REFLEX_SKIP_COMPILE": "true",
        "__REFLEX_MOUNT_FRONTEND_COMPILED_APP": "true",
    }
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "--factory",
        "benchmarks.bare_app:app",
        "--port",
        str(port),
        "--log-level",
        "error",
    ]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | REFLEX_SETTINGS | serving | {"PYTHONPATH": str(checkout)}
    ) as server:
        try:
            eventually(lambda: accepts(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def new_page(browser, person=None):
    context = browser.new_context(**SCREENS["desktop"])
    if person:
        sign_in(context, person)
    return context.new_page()


@contextmanager
def pushing(folder):
    """The site, and three probes."""
    product = Served(folder, command=(sys.executable, "-c", NOTING_COMMITS))
    with (
        bare_reflex() as bare_url,
        product as site,
        ScriptedModel() as model,
        chromium() as browser,
        httpx.Client(trust_env=False) as http,
    ):
        team = Team(site.set_up(), model)
        facts = [{"key": str(number), "kind": "fact", "text": f"背景資料 {number}"} for number in range(5)]
        outputs = [call("record_output", title=f"產出 {number}", text="內文" * 2000) for number in range(3)]
        task = team.planned(
            goal("a"), goal("b"), call("set_background", items=facts), *outputs, *map(delegate, "ABCDEF")
        )
        ours, bare, numbers = new_page(browser, team.me), new_page(browser), iter(range(10**6))
        ours.goto(f"{site.url}/chat/{task.id}")
        open_sidebar(ours).get_by_text("產出 2").wait_for()
        bare.goto(bare_url)
        bare.get_by_text("ready").wait_for()

        def through_cowork():
            task.send_now()
            run, text = model.run(), f"change {next(numbers)}."
            ours.evaluate(WATCH, text)
            rest()
            run.end(goal("a", text))
            return ours.evaluate("window.seen") - float(site.log.read_text().rpartition(f"{task.id} ")[2].split()[0])

        def through_bare_reflex():
            bare.evaluate(WATCH, text := f"change {next(numbers)}.")
            rest()
            began = http.get(f"{bare_url}/push", params={"text": text}).json()
            return bare.evaluate("window.seen") - began

        chat, reader = team.conversation(mode="chat"), new_page(browser, team.me)
        reader.goto(f"{site.url}/chat/{chat.id}")
        reader.get_by_role("log").wait_for()

        def first_token():
            asked, text = model.take("chat"), f"token {next(numbers)}."
            asked.stream("")
            reader.evaluate(WATCH, text)
            rest()
            began = time.time()
            asked.stream(text)
            seen = reader.evaluate("window.seen")
            asked.say("")
            chat.send()
            rest()
            return seen - began

        yield site, through_cowork, first_token, through_bare_reflex


def push(folder):
    with pushing(folder) as (_, *probes):
        samples = interleaved(*probes, times=60)
    yield Figure("commit to a change in the sidebar", samples[0], "a bare Reflex push", samples[2], 3)
    yield Figure("a chat's first token, from the model to the page", samples[1], "a bare Reflex push", samples[2], 3)


def _opener(browser, team, path, text):
    page = new_page(browser, team.me)
    page.add_init_script(f"({WATCH})('{text}')")

    def open_it():
        page.goto(f"{team.site.url}/icon.svg")
        page.evaluate("sessionStorage.clear()")  # a new tab, with no state on the server
        page.goto(f"{team.site.url}{path}", wait_until="commit")
        return page.evaluate("window.seen.then((at) => at - performance.timeOrigin / 1000)")

    return open_it


def opening(folder):
    with Served(folder, task_quiet_seconds=3600) as site, ScriptedModel() as model, chromium() as browser:
        team = Team(site.set_up(), model)

        def opener(length):
            task = team.conversation("第一則")
            for number in range(length - 2):
                task.send(f"第 {number} 則：{'請把這一段也加進報告。' * 10}")
            task.start_now()
            model.run().end(write("answer", "**最後一則**"))
            return _opener(browser, team, f"/chat/{task.id}", "最後一則")

        # Both lengths end the same way within a page of messages, so both draw as many.
        samples = interleaved(opener(5010), opener(50), times=15)
    yield Figure("opening a conversation of 5,010 messages", samples[0], "one of 50", samples[1], 1.5)


def record(folder):
    with Served(folder) as site, ScriptedModel() as model, chromium() as browser:
        team = Team(site.set_up(), model)
        paths = [f"/chat/{with_subtasks(team, count).id}?tab=record" for count in (200, 5)]
        samples = interleaved(*(_opener(browser, team, path, "規劃與協調") for path in paths), times=15)
    yield Figure("opening a work record of 200 subtasks", samples[0], "one of 5", samples[1], 2)


def weight(folder):
    """All that a browser with an empty cache has fetched once it is idle, uncompressed, with the socket's frames."""
    with bare_reflex() as bare_url, Served(folder) as site, ScriptedModel() as model, chromium() as browser:
        team = Team(site.set_up(), model)
        task = team.planned(write("answer", "**最後一則**"))

        def fetched(address):
            page, frames = new_page(browser, team.me), []
            page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame.encode())))
            page.goto(address)
            page.locator("strong", has_text="最後一則").wait_for()
            page.wait_for_load_state("networkidle")
            sizes = page.evaluate("performance.getEntries().map((each) => each.decodedBodySize ?? 0)")
            return (sum(sizes) + sum(map(len, frames))) / 1024 / 1000  # so that it is printed in KB

        samples = interleaved(
            lambda: fetched(f"{site.url}/chat/{task.id}"), lambda: fetched(f"{bare_url}/markdown"), times=2, warm_up=0
        )
    yield Figure("KB to first show a conversation", samples[0], "a bare Reflex page with Markdown", samples[1], 1.3)
