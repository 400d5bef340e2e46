"""More than the model or the disk can take."""

from backend.core.outages import Outage
from backend.loop import progress
from tests.backend.task_mode.scenes import kinds
from tests.support.model import call, delegate, write

TOO_LONG = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."


def test_a_briefing_that_the_model_refuses_is_shortened_until_it_fits(team, model, settle):
    def within_context(asked):
        if len(asked.text) > 8000:
            asked.fail(400, TOO_LONG)
        else:
            asked.end(write("answer", "Read."))

    task = team.planned(delegate("A"))
    model.always("run", within_context)
    model.subtask("A").reply(call("record_output", title="長", text="o" * 15_000))
    model.subtask("A").say("s" * 15_000)
    settle()
    assert (kinds(task), "s" * 1000 in model.of("run")[-1].text) == (["answer"], True)
    task.send_now("m" * 9000)
    settle()
    assert kinds(task) == ["answer", "error"]


def test_a_reply_that_finds_no_room_is_kept_in_hand_and_not_asked_for_again(team, me, model, settle, monkeypatch):
    async def full_at_first(*arguments):
        if refusals:
            raise refusals.pop()
        await charge(*arguments)

    charge, refusals = progress.charge, [Outage("disk_full")] * 3
    monkeypatch.setattr(progress, "charge", full_at_first)
    monkeypatch.setattr(progress, "DISK_PAUSE_SECONDS", 0)
    task = team.planned(write("answer", "Once."))
    settle()
    assert (task.written, len(model.of("run")), refusals) == ([("answer", "Once.")], 1, [])
    assert [each["purpose"] for each in me.all("/usage")].count("task") == 1
