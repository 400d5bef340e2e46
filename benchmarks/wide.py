"""Each feature that has no measurement of its own, on a small input and on one ten times its size."""

import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

from benchmarks.figure import Figure, interleaved, timed
from benchmarks.pages import new_page
from benchmarks.peers.work import prose
from benchmarks.tables import orders
from tests.support import files
from tests.support.browser import chromium
from tests.support.client import PASSWORD, Team, unique
from tests.support.model import ScriptedModel, call
from tests.support.served import COWORK, Served
from tests.support.waiting import eventually

PAGES, RECORDS, MESSAGES = 10, 2000, 100  # in the small one


def _report(pages):
    return "\n\n".join(f"## 第 {n} 節\n\n{prose(n, 1200)}\n\n- {'茶的出口成長一成。' * 40}" for n in range(pages))


def _workflow(steps):
    lines = (f"- id: s{n}\n  prompt: {prose(n, 200).replace(',', '')} {{{{ inputs.topic }}}}" for n in range(steps))
    return "name: w\ninputs:\n- name: topic\nsteps:\n" + "\n".join(lines)


def _filled(stack, folder, scale):
    """A site, and what can be timed on it."""
    folder.mkdir()
    site, model = stack.enter_context(Served(folder)), stack.enter_context(ScriptedModel())
    team = Team(site.set_up(), model)
    me, agent, report = team.me, team.agent(task_credit_cap=10**6), _report(PAGES * scale)

    def fetch(path, **query):
        return me.request("GET", path, params=query).raise_for_status().content

    for number in range(50 * scale):
        me.post("/documents", title=f"紀錄 {number}", markdown=prose(number, 5000))
    page = f"/documents/{me.post('/documents', title='報告', markdown=report)['id']}"
    word, rows = fetch(f"{page}/export"), list(orders(RECORDS * scale))
    pdf, book = files.pdf(*(prose(n, 80) for n in range(PAGES * scale))), files.workbook(訂單=rows)
    photo = files.picture((400 * scale, 3000), "JPEG")
    table = f"/tables/{me.upload('/tables/import', book, 'a.xlsx')['id']}"
    task = team.conversation(agent=agent)
    for number in range(MESSAGES * scale):
        task.send(prose(number, 300))
    task.start_now()
    model.take("run").end(*(call("record_output", title=f"產出 {n}", text=prose(n, 3000)) for n in range(5 * scale)))
    eventually(lambda: not task.status["can_stop"])
    for number in range(10 * scale):
        me.post("/schedules", agent_id=agent, text=f"週報 {number}", cron="0 9 * * 1")
    records = [dict(zip(rows[0], each, strict=True)) for each in rows[1 : 100 * scale + 1]]
    steps = _workflow(5 * scale)

    def edit_page():
        version = me.get(page)["version"]
        return me.patch(page, version=version, markdown=f"{report}{version}")

    def stream():
        chat = team.conversation(mode="chat", agent=agent)
        asked = model.take("chat")
        for number in range(200 * scale):
            asked.stream(f"茶 {number}")
        asked.say("。")
        eventually(lambda: not chat.status["can_stop"])

    workflow = me.post("/workflows", yaml=steps)["id"]
    site.me, site.screens = (
        me,
        {
            f"the pages' list, {50 * scale} pages": ("/documents", "紀錄 49"),
            f"a page, {PAGES * scale} sections": (page, f"第 {PAGES * scale - 1} 節"),
            f"the schedules, {10 * scale} of them": ("/schedules", f"週報 {10 * scale - 1}"),
            f"a workflow, {5 * scale} steps": (f"/workflows/{workflow}", f"s{5 * scale - 1}"),
            f"a task's sidebar, {5 * scale} outputs": (f"/chat/{task.id}", f"產出 {5 * scale - 1}"),
        },
    )
    return site, {
        f"a streamed chat reply, {200 * scale:,} pieces": stream,
        f"reading and saving a page, {PAGES * scale} sections": edit_page,
        f"a page as Word, {PAGES * scale} sections": partial(fetch, f"{page}/export"),
        f"attaching Word, {PAGES * scale} sections": partial(me.upload, "/attachments", word, "a.docx"),
        f"attaching a PDF, {PAGES * scale} pages": partial(me.attach, pdf, "a.pdf"),
        f"attaching a photo, {1.2 * scale:g} megapixels": partial(me.attach, photo, "a.jpg"),
        f"attaching XLSX, {RECORDS * scale:,} records": partial(me.attach, book, "a.xlsx"),
        f"a table as CSV, {RECORDS * scale:,} records": partial(fetch, f"{table}/export", format="csv"),
        f"a table as XLSX, {RECORDS * scale:,} records": partial(fetch, f"{table}/export", format="xlsx"),
        f"a search of pages, {50 * scale} of them": partial(me.get, "/documents", query="generator 不存在"),
        f"a conversation as Markdown, {MESSAGES * scale:,} messages": partial(fetch, f"{task.path}/export"),
        f"outputs as a zip, {5 * scale} texts": partial(fetch, f"{task.path}/outputs/export"),
        f"the schedules, {10 * scale} of them": partial(me.get, "/schedules"),
        f"saving a workflow, {5 * scale} steps": lambda: me.post("/workflows", yaml=f"{steps} {unique('x')}"),
        f"a person's own data, {scale}× all of the above": partial(fetch, "/me/export"),
        f"adding to a table, {100 * scale:,} records": partial(me.post, f"{table}/records", records=records),
    }


def features(folder):
    with ExitStack() as stack:
        (_, large), (_, small) = (_filled(stack, folder / str(scale), scale) for scale in (10, 1))
        for (name, action), (its_name, its_action) in zip(large.items(), small.items(), strict=True):
            samples = interleaved(partial(timed, action), partial(timed, its_action), times=5, warm_up=2)
            yield Figure(name, samples[0], its_name.rpartition(", ")[2], samples[1], 10)


def screens(folder):
    def opening(site, path, text):
        def load():
            page.goto(site.url + path)
            page.wait_for_function("(text) => document.body?.textContent.includes(text)", arg=text)

        page = new_page(browser, site.me)
        return partial(timed, load)

    with ExitStack() as stack, chromium() as browser:
        (large, _), (small, _) = (_filled(stack, folder / str(scale), scale) for scale in (10, 1))
        for (name, its), (other, theirs) in zip(large.screens.items(), small.screens.items(), strict=True):
            samples = interleaved(opening(large, *its), opening(small, *theirs), times=5, warm_up=2)
            yield Figure(f"loading {name}", samples[0], other.rpartition(", ")[2], samples[1], 10)


def commands(folder):
    def python(code):
        return partial(timed, partial(subprocess.run, [sys.executable, "-c", code], check=True))

    asking = partial(subprocess.run, [COWORK, "--help"], check=True, capture_output=True)
    ours, bare = interleaved(partial(timed, asking), python("import click"), times=7)
    yield Figure("`cowork --help`", ours, "importing click", bare)
    with ExitStack() as stack:
        (large, _), (small, _) = (_filled(stack, folder / str(scale), scale) for scale in (10, 1))

        def restart(site):
            site.stop()
            return timed(site.start)

        def back_up(site):
            site.saved = site.folder / unique("backup")
            return timed(partial(site.run, "backup", site.saved))

        def restore(site):
            return timed(partial(Served(site.folder, data_dir=site.folder / unique("new")).run, "restore", site.saved))

        def add_person(site):
            command = "user", "add", f"{unique('a')}@example.com", "--name", "A", "--password-stdin"
            return timed(partial(site.run, *command, given=PASSWORD))

        def first_file(site):
            restart(site)
            return later_file(site)

        def later_file(site):
            time.sleep(4)  # until the libraries have loaded
            return timed(partial(site.me.attach, files.pdf("Tea"), "a.pdf"))

        first, later = interleaved(partial(first_file, small), partial(later_file, small), times=3, warm_up=0)
        yield Figure("the first PDF after a start", first, "a later one", later)
        probes = {"`backup`": back_up, "`restore`": restore, "`user add`": add_person, "`serve`, until ready": restart}
        for name, probe in probes.items():
            samples = interleaved(partial(probe, large), partial(probe, small), times=3, warm_up=0)
            yield Figure(f"{name}, with the larger site's data", samples[0], "the smaller's", samples[1], 10)
