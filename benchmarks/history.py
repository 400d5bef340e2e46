"""The same action with a long history behind it, and with a short one."""

import asyncio
import subprocess
import sys
from contextlib import ExitStack

from backend import lifetime
from backend.conversations.messages import add_message
from backend.conversations.tables import Conversation, MessageKind, Mode, Role
from backend.core.database import transaction
from backend.task_mode.tables import Closing, Task
from benchmarks.figure import Figure, cpu_of, interleaved, rest, timed
from benchmarks.peers.work import prose
from cowork_app.state.frame import FrameState, SearchState
from cowork_app.state.home import HomeState
from tests.support.client import Team
from tests.support.model import ScriptedModel, call, delegate, write
from tests.support.served import Served
from tests.support.tab import Tab
from tests.support.waiting import eventually


async def store_conversations(person_id, agent_id, count):
    """Finished ones, of which half are unread. Every one mentions a report, and one in fifty a supplier."""
    async with lifetime.database(), transaction() as db:
        for number in range(int(count)):
            db.add(each := Conversation(person_id=person_id, agent_id=agent_id, mode=Mode.TASK, title=f"季度 {number}"))
            db.add(Task(id=each.id, person_id=person_id, closing=Closing.WROTE, settled=True))
            add_message(db, each, MessageKind.TEXT, f"請寫報告。{prose(number, 200)}", role=Role.USER)
            add_message(db, each, MessageKind.ANSWER, prose(-number, 400) + ("" if number % 50 else "供應商"))
            each.unread_at = each.unread_at if number % 2 else None


def _daily_probes(stack, folder, conversations):
    folder.mkdir()
    site, model = stack.enter_context(Served(folder)), stack.enter_context(ScriptedModel())
    team = Team(site.set_up(), model)
    storing = [sys.executable, "-m", "benchmarks.history", team.me.id, team.agent(), str(conversations)]
    subprocess.run(storing, env=site.environment, check=True)

    def event(state, name="load", expected="季度", **payload):
        def send():
            with Tab(site, team.me.token) as tab:
                answers = []
                seconds = timed(lambda: answers.append(tab.send(f"{state.get_full_name()}.{name}", **payload)))
            assert expected in answers[0]
            return seconds

        return send

    return {
        "the home page": event(HomeState),
        "the list": event(FrameState),
        "a search for a word that all have": event(SearchState, "search", words="報告"),
        "a search for a rare word": event(SearchState, "search", words="供應商"),
        "`GET /inbox`": lambda: timed(lambda: team.me.get("/inbox")),
    }


def daily(folder):
    with ExitStack() as stack:
        large, small = _daily_probes(stack, folder / "large", 10_000), _daily_probes(stack, folder / "small", 100)
        for name in large:
            samples = interleaved(large[name], small[name], times=25)
            yield Figure(f"{name}, with 10,000 conversations", samples[0], "with 100", samples[1], 2)


def length(folder):
    with Served(folder, task_quiet_seconds=3600) as site, ScriptedModel() as model:
        team = Team(site.set_up(), model)
        agent = team.agent(tools=["read_document"], task_credit_cap=10**6)
        page = team.me.post("/documents", title="Notes", markdown=prose(1, 1000))["id"]
        team.me.share(page, {f"agent:{agent}": "view"})

        def spent(action):
            rest()
            before = cpu_of(site.process.pid)
            action()
            rest()
            return cpu_of(site.process.pid) - before

        def second_and_nineteenth():
            task, samples = team.planned(delegate("A"), agent=agent), []
            for number in range(1, 19):
                asked = model.subtask("A")
                if number in (1, 18):  # its tool, and the request of the next round
                    samples.append(spent(lambda asked=asked: asked.reply(call("read_document", id=page))))
                else:
                    asked.reply(call("read_document", id=page))
            task.stop()
            model.subtask("A").say("Read.")
            model.rounds.clear()
            return samples

        second, nineteenth = zip(*interleaved(second_and_nineteenth, times=20)[0], strict=True)
        yield Figure("CPU of a subtask's round 19", nineteenth, "of its round 2", second, 1.5)

        def runner(messages):
            task = team.conversation(agent=agent)
            for number in range(messages):
                task.send(prose(number, 200))
            task.start_now()
            model.run().end(write("answer", "Read."))
            return lambda: spent(lambda: (task.send_now(), model.run().end(write("answer", "Done."))))

        samples = interleaved(runner(5000), runner(50), times=20)
        yield Figure("CPU of a run in a conversation of 5,000 messages", samples[0], "of 50", samples[1], 1.5)


def with_subtasks(team, count):
    """A finished task."""
    team.model.always("subtask", lambda each: each.say(prose(1, 500)))
    team.model.always("run", lambda each: each.end())
    task = team.conversation(agent=team.agent(task_credit_cap=10**6))
    for done in range(0, count, 5):
        batch = [delegate(f"子任務 {done + number}") for number in range(5)]
        team.model.always("run", lambda each, left=[batch]: each.end(*(left.pop() if left else ())))
        task.send_now()
        eventually(lambda: not task.status["can_stop"])
    assert list(task.subtasks.values()) == ["done"] * count
    return task


if __name__ == "__main__":
    asyncio.run(store_conversations(*sys.argv[1:]))
