"""Tables through the API, the page and the tool, beside plain SQLite with the same durability."""

import csv
import itertools
import random
import sqlite3
import statistics
import tempfile
import threading
import time
from contextlib import closing, suppress
from functools import partial

import psutil

from backend.toolbox.catalogue import GROUPS
from benchmarks.figure import Figure, interleaved, rest, timed
from benchmarks.pages import WATCH, new_page
from tests.support.browser import button, chromium
from tests.support.client import Team
from tests.support.files import delimited
from tests.support.model import ScriptedModel, call
from tests.support.served import Served

SIZES = {5000: 9, 500_000: 3}  # records, and samples
TOTAL = {"group_by": [{"column": "城市"}], "totals": [{"function": "sum", "column": "金額"}]}


def orders(count):
    chance, cities = random.Random(count), ["台北", "新北", "桃園", "台中", "台南", "高雄", "Hsinchu"]
    yield ["訂單", "客戶", "城市", "數量", "金額", "日期"]
    for number in range(count):
        customer, day = f"客戶 {chance.randrange(20_000)}", f"2026/{chance.randint(1, 12)}/{chance.randint(1, 28)}"
        yield [
            f"A{number:07}",
            customer,
            chance.choice(cities),
            chance.randint(1, 50),
            chance.randrange(10**7) / 100,
            day,
        ]


class Plain:
    def __init__(self, folder):
        self.db, self.names = sqlite3.connect(folder / "plain.sqlite3"), (f"t{n}" for n in itertools.count())
        self.db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")

    def load(self, path):
        self.latest = next(self.names)
        with path.open(newline="") as file, self.db:
            self.db.execute(f"CREATE TABLE {self.latest} (a TEXT, b TEXT, c TEXT, d REAL, e REAL, f TEXT)")
            self.db.executemany(f"INSERT INTO {self.latest} VALUES (?,?,?,?,?,?)", list(csv.reader(file))[1:])

    def total(self):
        self.db.execute(f"SELECT c, sum(e) FROM {self.latest} GROUP BY c ORDER BY c").fetchall()

    def close(self):
        self.db.close()


class Ways:
    """Each returns the seconds that it took."""

    def __init__(self, site, model, browser):
        self.site, self.model, self.team = site, model, Team(site.set_up(), model)
        self.me = self.team.me
        self.me.patch("/me", current_project_id=self.me.post("/projects", name="p")["id"])
        self.agent = self.team.agent(tools=[tool.name for tool in GROUPS["tables"]])
        self.page = new_page(browser, self.me)

    def import_by_api(self, content, name="orders.csv"):
        return timed(lambda: setattr(self, "table", self.me.upload("/tables/import", content, name)["id"]))

    def import_by_page(self, path):
        self.page.goto(f"{self.site.url}/tables")
        button(self.page, "匯入").click()
        self.page.get_by_label("檔案", exact=True).set_input_files(path)
        self.page.evaluate(WATCH, "A0000049")
        began = self.page.evaluate("document.querySelector('dialog form').requestSubmit(), Date.now() / 1000")
        return self.page.evaluate("window.seen") - began

    def by_tool(self, tool, attachment_ids=(), **arguments):
        """From the model's reply to its next request."""
        self.team.conversation(mode="chat", agent=self.agent, attachment_ids=list(attachment_ids))
        asked = self.model.take("chat")
        rest()
        began = time.monotonic()
        asked.reply(call(tool, **arguments))
        answered = self.model.take("chat")
        assert answered.errors == [None], answered.errors
        answered.say("Done.")
        return answered.at - began

    def open_grid(self, table):
        self.page.goto(f"{self.site.url}/tables")
        link = self.page.locator(f'a[href="/tables/{table}"]')
        link.wait_for()
        self.page.evaluate(WATCH, "A0000049")
        began = link.evaluate("(link) => (link.click(), Date.now() / 1000)")
        return self.page.evaluate("window.seen") - began


def rested(probe, *arguments, **options):
    """Each sample begins when the last one's spare process has started."""

    def sample():
        time.sleep(0.5)
        return probe(*arguments, **options)

    return sample


def tables(folder):
    with Served(folder) as site, ScriptedModel() as model, chromium() as browser, closing(Plain(folder)) as plain:
        ways, grids = Ways(site, model, browser), []
        for count, times in SIZES.items():
            (path := folder / "orders.csv").write_bytes(content := delimited(orders(count)))
            file = ways.me.attach(content, "orders.csv")
            *ours, bare = interleaved(
                rested(ways.import_by_api, content),
                rested(ways.import_by_page, path),
                rested(ways.by_tool, "import_table", [file], attachment_id=file),
                rested(timed, partial(plain.load, path)),
                times=times,
                warm_up=1,
            )
            for way, samples in zip(("API", "page, until the grid shows", "tool"), ours, strict=True):
                yield Figure(f"importing {count:,} records: {way}", samples, "`csv` and one bulk insert", bare, 4)
            ways.me.share(table := ways.table, {f"agent:{ways.agent}": "view"})
            *ours, bare = interleaved(
                rested(timed, partial(ways.me.post, f"/tables/{table}/query", **TOTAL)),
                partial(ways.by_tool, "query_table", id=table, **TOTAL),
                rested(timed, plain.total),
                times=9,
            )
            for way, samples in zip(("API", "tool, with its round"), ours, strict=True):
                yield Figure(f"a grouped total of {count:,}: {way}", samples, "the same SQL", bare, 3)
            grids.append(partial(ways.open_grid, table))
        small, large = interleaved(*grids, times=9)
        yield Figure("the grid's first page, of 500,000", large, "of 5,000", small, 2)
        yield _sending(ways, content)
        assert "taken over" not in site.log.read_text()


def _sending(ways, content):
    task = ways.team.conversation()

    def p95(going_on):
        samples = []
        while going_on(samples):
            samples.append(timed(task.send))
            time.sleep(0.02)
        return statistics.quantiles(samples, n=20)[-1]

    def during_an_import():
        (importing := threading.Thread(target=ways.import_by_api, args=[content])).start()
        return p95(lambda _: importing.is_alive())

    busy, idle = interleaved(during_an_import, rested(p95, lambda samples: len(samples) < 60), times=3, warm_up=0)
    return Figure("sending a message during an import of 500,000, p95", busy, "when idle, p95", idle, 10)


def _peak_megabytes(site, action):
    """The most that the server and its child processes held beyond what they did before."""
    server, peak = psutil.Process(site.process.pid), 0

    def held():
        return sum(each.memory_info().rss for each in (server, *server.children(recursive=True))) / 2**20

    before = held()
    (working := threading.Thread(target=action)).start()
    while working.is_alive():
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, held())
        time.sleep(0.02)
    return peak - before


def main():
    """`python -m benchmarks.tables`: time and memory of the largest files, in and out."""
    with tempfile.TemporaryDirectory() as folder, Served(folder) as site:
        me, made = site.set_up().admin, []
        me.upload("/tables/import", b"a\n1\n")

        def measure(what, action):
            time.sleep(3)
            began, peak = time.monotonic(), _peak_megabytes(site, action)
            print(f"| {what} | {time.monotonic() - began:.1f} s | {peak:.0f} MB |", flush=True)

        def importing(content, name):
            action = lambda: made.append(me.upload("/tables/import", content, name))  # noqa: E731
            measure(f"importing {name.upper()}, {len(content) / 2**20:.0f} MB", action)

        importing(delimited(orders(500_000)), "csv")
        exported = {}
        for wanted in ("csv", "xlsx"):
            export = partial(me.request, "GET", f"/tables/{made[0]['id']}/export", params={"format": wanted})
            measure(f"exporting {wanted.upper()}", lambda export=export: exported.update(last=export().content))
        importing(exported["last"], "xlsx")
        assert [each["count"] for each in made] == [500_000] * 2


if __name__ == "__main__":
    main()
