"""A change reaching one real browser while 199 other tabs follow 100 running subtasks."""

import statistics
import threading
from contextlib import ExitStack, suppress

from websockets import ConnectionClosed

from benchmarks.figure import Figure, interleaved
from benchmarks.pages import pushing
from cowork_app.state.conversation import ConversationState
from cowork_app.state.frame import FrameState
from tests.support.client import Team
from tests.support.model import ScriptedModel, call, delegate
from tests.support.tab import Tab

TABS, TASKS, THOUGHT_SECONDS = 199, 34, 2


def _think(asked):
    """Every fifth round changes the sidebar."""
    number = sum(each["role"] == "assistant" for each in asked.body["messages"])
    tool = call("current_time") if number % 5 else call("record_output", title=f"筆記 {number}", text="內文" * 200)
    threading.Timer(THOUGHT_SECONDS, asked.reply, [tool]).start()


def _listen(tab, heard):
    with suppress(ConnectionClosed):
        for frame in tab.socket:
            heard.append(len(frame))
            if frame == "2":
                tab.socket.send("3")


def crowd(folder):
    with pushing(folder) as (site, through_cowork, _, through_bare_reflex), ExitStack() as stack:
        team, heard = Team(site, stack.enter_context(ScriptedModel())), []
        people = [team.person() for _ in range(TASKS // 5 + 1)]
        tasks = [team.conversation(by=people[number // 5]) for number in range(TASKS)]
        for number in range(TABS):
            task = tasks[number % TASKS]
            tab = stack.enter_context(Tab(site, task.person.token, path=f"/chat/{task.id}"))
            for state in (FrameState, ConversationState):
                tab.send(f"{state.get_full_name()}.load")
            threading.Thread(target=_listen, args=(tab, heard), daemon=True).start()
        team.model.always("subtask", _think)
        team.model.always("run", lambda each: each.end(*([] if "## Subtasks" in each.text else map(delegate, "ABC"))))
        for task in tasks:
            task.start_now()

        def p95s():
            samples = interleaved(through_cowork, through_bare_reflex, times=20, warm_up=0)
            return [statistics.quantiles(each, n=20, method="inclusive")[18] for each in samples]

        ours, bare = zip(*(p95s() for _ in range(4)), strict=True)
        assert len(heard) > TABS * 3
        assert set(tasks[0].subtasks.values()) == {"running"}  # the load lasted
        team.stop_all()
    yield Figure("commit to browser with 200 tabs and 102 subtasks, p95", ours, "a bare Reflex push, p95", bare, 10)
