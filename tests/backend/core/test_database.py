"""What the transaction does round SQLModel's session."""

from sqlmodel import select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.conversations.messages import add_message, messages_between
from backend.conversations.tables import Conversation, MessageKind
from backend.core.connections import embedded
from backend.credits.ledger import has_credits, spent_in_conversation
from backend.task_mode.sidebar import goals_of
from backend.task_mode.tables import Goal
from tests.support.model import delegate, goal


def test_questions_put_together_have_the_answers_that_each_has_alone(site, team, me, settle, monkeypatch):
    task, sent = team.planned(goal("b", "乙"), goal("a", "甲"), delegate("A")), []
    settle()

    def questions(db, person):
        yield goals_of(db, task.id)
        yield messages_between(db, task.id, 1, 9)
        yield messages_between(db, "none", 1, 9)
        yield spent_in_conversation(db, task.id)
        yield has_credits(db, person)

    async def together(db, person):
        fetch = db._fetch
        monkeypatch.setattr(db, "_fetch", lambda *given: sent.append(given) or fetch(*given))
        return [await each for each in list(questions(db, person))]

    async def alone(db, person):
        return [await each for each in questions(db, person)]

    assert (answers := site.call(together, me)) == site.call(alone, me)
    assert ([each.key for each in answers[0]], len(answers[1]), answers[3] > 0) == (["b", "a"], 1, True)
    assert len(sent) == (5 if embedded() else 1)


def test_a_row_is_one_object_however_it_is_read_and_each_change_to_it_is_stored(site, team, me, settle):
    task = team.conversation()
    settle()

    async def change(db):
        conversation = await db.get(Conversation, task.id)
        conversation.title = "before the lock"
        db.add(made := Goal(conversation_id=task.id, key="g", title="new"))
        await lock_person(db, me.id)
        add_message(db, conversation, MessageKind.ANSWER, "Two.")
        assert len(await messages_between(db, task.id, 1, 9)) == 2
        made.title = "changed once written"
        (await db.get(Person, me.id)).name = "held by nobody"
        assert (await db.exec(select(Conversation).where(Conversation.id == task.id))).one() is conversation
        conversation.title += " and after the session"

    site.call(change)
    stored = me.get(f"/conversations/{task.id}")
    assert (stored["message_count"], me.get("/me")["name"]) == (2, "held by nobody")
    assert stored["title"] == "before the lock and after the session"
    assert [each.title for each in site.call(goals_of, task.id)] == ["changed once written"]
