"""Each load prepares its data, and yields a function that makes the load and returns when it is over."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from sqlmodel import col, func, select, update

from backend.core import clock
from backend.core.connections import disconnect
from backend.core.database import reading, transaction
from backend.core.jobs import Job, JobKind
from backend.schedules.schedules import MAX_SCHEDULES
from benchmarks.fairness.bystander import CHAT, QUERY, UPLOAD
from benchmarks.tables import orders
from cowork_app.state.conversation import ConversationState
from cowork_app.state.frame import FrameState
from tests.support.client import Workflow
from tests.support.files import delimited, workbook
from tests.support.model import write
from tests.support.tab import Tab
from tests.support.waiting import eventually

# As heavy as a template can be and still end well on a busy machine: one that takes 0.5 s of CPU is refused.
HEAVY_TEMPLATE = "{% for a in inputs.rows %}{% for b in inputs.columns %}{% endfor %}{% endfor %}Sum it up."
HEAVY_QUERY = {"unique_by": ["客戶", "日期"], "sort": [{"column": "金額"}]}
REFRESH_SECONDS = 20


def _side_by_side(action, arguments, threads):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(action, arguments))


def _in_database(statement, opening=reading):
    async def run():
        try:
            async with opening() as db:
                return await db.exec(statement)
        finally:
            await disconnect()

    return asyncio.run(run())


def _until_done(*kinds):
    due = select(func.count()).where(col(Job.kind).in_(kinds), Job.due_at <= clock.after(10))
    while _in_database(due).one():
        time.sleep(1)


@contextmanager
def templates(team, steps):
    team.model.always("step", lambda each: each.say("Done."))
    listed = "".join(f'\n  - {{id: s{number}, prompt: "{HEAVY_TEMPLATE}"}}' for number in range(steps))
    inputs = "[{name: rows, type: list}, {name: columns, type: list}]"
    workflow = Workflow(team.me, f"name: Heavy\nmodel: {team.default_model}\ninputs: {inputs}\nsteps:{listed}")

    def run():
        started = workflow.run(rows=list(range(1000)), columns=list(range(100)))
        eventually(lambda: time.sleep(0.5) or not started.conversation.status["can_stop"], 300)
        assert started.result == "Done."

    yield run


@contextmanager
def account_removal(team):
    leaver = team.person()
    _side_by_side(lambda n: leaver.post("/documents", title=f"Page {n}", markdown="word " * 200), range(5000), 4)

    def remove():
        team.admin.post(f"/users/{leaver.id}/remove", email=leaver.email)
        _until_done(JobKind.ERASE_ACCOUNT)

    yield remove


@contextmanager
def schedules(team):
    def add_schedules(person):
        rule = {"agent_id": team.agent(person), "cron": "0 0 29 2 *"}
        for number in range(MAX_SCHEDULES):
            person.post("/schedules", text=f"Write report {number}.", **rule)

    team.model.always("run", lambda each: each.end(write("answer", "Here it is.")))
    _side_by_side(add_schedules, [team.person() for _ in range(2000 // MAX_SCHEDULES)], 4)

    def fire():
        _in_database(update(Job).where(col(Job.kind) == JobKind.FIRE).values(due_at=clock.now()), transaction)
        _until_done(JobKind.FIRE, JobKind.RUN)
        assert len(team.model.of("run")) == 2000

    yield fire
    _in_database(update(Job).where(col(Job.kind) == JobKind.WATCH_FIRING).values(due_at=clock.now()), transaction)
    _until_done(JobKind.WATCH_FIRING)  # or they would fall into the next load


@contextmanager
def table_queries(team):
    table = team.me.upload("/tables/import", delimited(orders(500_000)))["id"]
    yield partial(_side_by_side, lambda _: team.me.post(f"/tables/{table}/query", **HEAVY_QUERY), range(6), 6)


@contextmanager
def uploads(team):
    content = workbook(訂單=list(orders(20_000)))
    team.me.attach(content, "orders.xlsx")  # the first workbook after a start also loads its library
    yield partial(_side_by_side, lambda _: team.me.attach(content, "orders.xlsx"), range(30), 30)


@contextmanager
def tabs(team):
    """100 people have 20 tabs each, on two conversations."""
    opened, closing = [], threading.Event()

    def answer_pings():
        while not closing.wait(5):
            for tab in opened.copy():
                with suppress(TimeoutError):
                    while True:
                        if tab.socket.recv(0) == "2":
                            tab.socket.send("3")

    def open_tabs(_):
        agent = team.agent(person := team.person())
        for conversation in [team.conversation(agent=agent, by=person) for _ in range(2)] * 10:
            tab = stack.enter_context(Tab(team.site, person.token, path=f"/chat/{conversation.id}"))
            for state in (FrameState, ConversationState):
                tab.send(f"{state.get_full_name()}.load")
            opened.append(tab)

    def refresh():
        team.site.process.send_signal(signal.SIGUSR1)
        time.sleep(REFRESH_SECONDS)

    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        pings = pool.submit(answer_pings)
        try:
            _side_by_side(open_tabs, range(100), 4)
            yield refresh
        finally:
            closing.set()
        pings.result()


# By name: what the load is, its function, and the other person's small action of the same kind.
LOADS = {
    "templates": ("a workflow of 50 heavy template steps", partial(templates, steps=50), CHAT),
    "twelve": ("a workflow of 12 such steps", partial(templates, steps=12), CHAT),
    "removal": ("removing an account with 5,000 pages", account_removal, CHAT),
    "schedules": ("2,000 schedules due together", schedules, CHAT),
    "queries": ("6 heavy queries of 500,000 records", table_queries, QUERY),
    "uploads": ("30 uploads of 20,000 records", uploads, UPLOAD),
    "tabs": ("refreshing 2,000 tabs", tabs, CHAT),
}
