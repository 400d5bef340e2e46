"""Steps that share a commit fail apart."""

from backend.task_mode import coordinator, subtasks
from tests.support.model import call, delegate, write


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
