import sqlalchemy as sa
from sqlmodel import SQLModel

from backend.conversations.messages import add_message
from backend.conversations.tables import Conversation, MessageKind
from backend.modes import purge
from backend.modes.purge import WAIT_SECONDS
from tests.backend.task_mode.scenes import held, with_card
from tests.support.model import TITLE, call, delegate, goal, write


async def tables_that_mention(db, word):
    found = []
    for name, table in SQLModel.metadata.tables.items():
        mentions = sa.or_(*(sa.cast(column, sa.Text).contains(word) for column in table.c))
        if (await db.run(sa.select(sa.literal(1)).where(mentions).limit(1))).first():
            found.append(name)
    return found


def test_deleting_stops_the_work_charges_its_rounds_and_leaves_nothing_of_it(team, me, model, site, settle, mailbox):
    secret = "a-word-of-this-conversation"
    calls = goal("g", secret), call("record_output", title="Note", text=secret), delegate("B", instructions=secret)
    task = with_card(team, *calls, attachment_ids=[me.attach(secret.encode())])
    card = task.cards[0]
    task.send_now(secret)
    settle()
    me.delete(task.path)
    assert (me.request("GET", task.path).status_code, me.all("/conversations")) == (404, [])
    assert me.request("POST", f"/approvals/{card['id']}", json={"decision": "approve"}).status_code == 404
    model.run().reply(delegate("C"), write("answer", secret))
    model.subtask("B").say(secret)
    settle()
    site.pass_time(WAIT_SECONDS)
    settle()
    assert (held(model), mailbox.messages, site.call(tables_that_mention, secret)) == ([], [], [])
    assert len(me.all("/usage")) == len(model.rounds) == 5


def test_a_chat_deleted_during_its_reply_is_purged_when_the_reply_comes(team, me, model, site, settle):
    chat, asked = team.conversation("a-word-of-this-chat", mode="chat"), model.take("chat")
    chat.send()
    me.delete(chat.path)
    asked.say("Too late.")
    settle()
    site.pass_time(WAIT_SECONDS)
    settle()
    assert (held(model), site.call(tables_that_mention, "a-word-of-this-chat")) == ([], [])


def test_a_long_conversation_is_purged_in_parts(team, me, model, site, settle, monkeypatch):
    async def lengthen(db):
        conversation = await db.get_one(Conversation, chat.id)
        for _ in range(purge.ROWS_AT_ONCE * 3):
            add_message(db, conversation, MessageKind.TEXT, "a-word-of-a-long-chat")

    monkeypatch.setattr(purge, "TRANSACTION_SECONDS", 0)
    chat = team.conversation(mode="chat")
    model.take("chat").say("Hello.")
    settle()
    site.call(lengthen)
    me.delete(chat.path)
    settle()
    assert site.call(tables_that_mention, "a-word-of-a-long-chat") == []
    assert site.call(lambda db: db.get(Conversation, chat.id)) is None


def test_a_title_that_comes_after_the_purge_is_still_charged(team, me, model, settle):
    del model.automatic["title"]
    task, asked = team.conversation(), model.take("title")
    me.delete(task.path)
    settle()
    asked.say(TITLE)
    settle()
    assert [each["purpose"] for each in me.all("/usage")] == ["title"]
