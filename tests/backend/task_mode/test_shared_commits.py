"""Steps that share a commit fail apart."""

import asyncio

from backend.core.prepared import Compiled
from backend.task_mode import coordinator, subtasks
from tests.support.model import call, delegate, write
from tests.support.waiting import eventually


def failing_once(monkeypatch, module, name):
    """Returns the faults that are yet to come."""
    working, faults = getattr(module, name), [RuntimeError()]

    def stand_in(*arguments, **options):
        if faults:
            raise faults.pop()
        return working(*arguments, **options)

    monkeypatch.setattr(module, name, stand_in)
    return faults


def test_a_fault_in_opening_a_job_does_not_undo_what_made_it(team, model, settle, monkeypatch):
    faults = [failing_once(monkeypatch, module, "prompt") for module in (coordinator, subtasks)]
    task = team.planned(delegate("A"))
    model.subtask("A").say("The summary.")
    (run := model.run("The summary.")).end(write("answer", "Read."))
    settle()
    assert (faults, task.written, len(model.of("run"))) == ([[], []], [("answer", "Read.")], 2)
    assert '"new":true' in run.text


def test_a_reply_outlives_the_failure_of_the_ending_that_it_was_to_be_stored_with(team, me, model, monkeypatch, caplog):
    team.planned(delegate("A"))
    faults = failing_once(monkeypatch, subtasks, "_verdict")
    model.subtask("A").say("Paid for once.")
    model.run("Paid for once.")
    assert (faults, len(model.of("subtask")), "Job failed" in caplog.messages) == ([], 1, True)
    assert [each["purpose"] for each in me.all("/usage")].count("task") == 2
    caplog.clear()


def test_a_refused_read_leaves_its_reply_and_its_neighbours_stored_once(at_work, me):
    results = at_work("read_document").do(
        call("current_time"), call("read_document", id="doc_none"), call("current_time")
    )
    assert ["error" in each for each in results] == [False, True, False]
    assert [each["purpose"] for each in me.all("/usage")].count("task") == 2


def test_a_worker_that_is_told_to_end_stores_the_reply_in_its_hand(site, team, model, monkeypatch):
    async def never_at_first(*arguments):
        await (conclude(*arguments) if waiting else waiting.append(True) or asyncio.Event().wait())

    conclude, waiting = subtasks._conclude, []
    monkeypatch.setattr(subtasks, "_conclude", never_at_first)
    team.planned(delegate("A"))
    model.subtask("A").say("Paid for once.")
    eventually(lambda: waiting)
    site.stop_worker()
    site.start_worker()
    model.run("Paid for once.")
    assert len(model.of("subtask")) == 1


def test_writes_that_fail_while_a_job_is_opened_undo_their_whole_commit(team, me, model, monkeypatch):
    def unbindable_once(compiled, values):
        if faults and values.get("kind") == "subtask":
            raise faults.pop()
        return arguments(compiled, values)

    agent, expert, arguments, faults = team.agent(), team.agent(), Compiled.arguments, [TypeError()]
    me.share(expert, {f"agent:{agent}": "view"})
    monkeypatch.setattr(Compiled, "arguments", unbindable_once)
    task = team.planned(delegate("A", expert_id=expert), agent=agent)
    model.subtask("A")
    assert (faults, task.subtasks) == ([], {"A": "running"})


def test_subtasks_that_read_the_same_pages_in_opposite_orders_do_not_deadlock(team, me, model, caplog):
    agent = team.agent(tools=["read_document"])
    pages = [me.post("/documents", title="t", markdown=f"See https://example.com/{n}")["id"] for n in range(2)]
    for page in pages:
        me.share(page, {f"agent:{agent}": "view"})
    team.planned(delegate("A"), delegate("B"), agent=agent)
    for asked, order in [(model.subtask("A"), pages), (model.subtask("B"), pages[::-1])]:
        asked.reply(*(call("read_document", id=page) for page in order))
    assert [model.subtask(title).errors for title in "AB"] == [[None, None]] * 2
    assert [each for each in caplog.messages if "interrupted" in each] == []
