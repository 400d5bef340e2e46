import pytest

from backend.conversations.titles import as_title
from tests.backend.task_mode.scenes import set_allowance
from tests.support.model import TITLE


@pytest.mark.parametrize(
    ("reply", "title"),
    [
        ("標題：「第三季銷售」", "第三季銷售"),
        ('\n## **Title:** "Q3 sales"\nBecause it is short.', "Q3 sales"),
        ("「紅樓夢」與「西遊記」", "「紅樓夢」與「西遊記」"),
        ('"Amy\'s plan"', "Amy's plan"),
        ("長" * 80, "長" * 49 + "…"),
        ("```\n", ""),
    ],
)
def test_a_title_is_one_short_line_whatever_the_model_returns(reply, title):
    assert as_title(reply) == title


def test_the_first_message_stands_in_until_the_title_comes_and_no_run_waits_for_it(team, model, settle):
    del model.automatic["title"]
    other = team.add_model()
    task = team.started("Two\nlines", agent=team.agent(allowed_models=[team.default_model, other]), model=other)
    model.run()
    asked = model.take("title")
    assert (task.status["title"], asked.tools, asked.model) == ("Two lines", [], other)
    asked.say(TITLE, credits=0.5)
    settle()
    assert (task.status["title"], task.status["credits_used"]) == (TITLE, 0.5)


def test_a_title_that_fails_changes_nothing_and_a_late_one_does_not_undo_a_rename(team, me, model, settle):
    del model.automatic["title"]
    failed, renamed = team.conversation("Failing"), team.conversation("Renaming")
    model.take("title", "Failing").fail(400)
    late = model.take("title", "Renaming")
    me.patch(renamed.path, title="My own")
    late.say(TITLE)
    settle()
    assert (failed.status["title"], failed.written, renamed.status["title"]) == ("Failing", [], "My own")


def test_without_credits_no_title_is_asked_and_a_files_name_can_stand_in(team, me, model, settle):
    set_allowance(team, 0)
    task = team.conversation(" ", attachment_ids=[me.attach(b"text", "plan.txt")])
    settle()
    assert (task.status["title"], model.rounds) == ("plan.txt", [])
