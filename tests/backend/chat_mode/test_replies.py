import pytest
from sqlmodel import update

from backend.core import events
from backend.core.jobs import MAX_DEATHS, Job, JobKind
from tests.backend.task_mode.scenes import held, kinds, own_key, set_allowance
from tests.support.client import Workflow
from tests.support.model import call, email
from tests.support.waiting import eventually


@pytest.fixture
def drafts():
    drafts = []
    with events.listening(lambda event: isinstance(event, events.Drafted) and drafts.append(event.text)):
        yield drafts


@pytest.fixture
def asking(team, model, settle, mailbox):
    """A chat that waits on a card."""
    chat = team.conversation("Mail it.", mode="chat", agent=team.agent(tools=["send_email"]))
    model.take("chat").reply(email(), text="I will.")
    settle()
    return chat


def history(asked):
    return [(each["role"], each["content"]) for each in asked.body["messages"][1:]]


def test_a_reply_comes_at_once_streams_and_is_stored_when_whole(team, me, model, settle, drafts):
    chat, asked = team.conversation(mode="chat"), model.take("chat")
    asked.stream("你好，")
    eventually(lambda: "你好，" in drafts)
    assert (chat.written, chat.status["can_stop"], chat.status["can_start_now"]) == ([], True, False)
    asked.say("怡君。")
    settle()
    assert (chat.written, chat.messages[-1]["model"]) == ([("text", "你好，怡君。")], team.default_model)
    assert sorted(each["purpose"] for each in me.all("/usage", conversation_id=chat.id)) == ["chat", "title"]


def test_messages_sent_during_a_reply_are_answered_together_after_it(team, model, settle):
    chat, first = team.conversation("1", mode="chat"), model.take("chat")
    chat.send("2")
    chat.send("3")
    settle()
    assert held(model) == ["chat"]
    first.say("One.")
    assert history(model.take("chat")) == [("user", "1"), ("assistant", "One."), ("user", "2\n\n3")]


def test_history_drops_its_oldest_part_and_begins_with_the_person(team, model, settle):
    chat = team.conversation("a" * 70_000, mode="chat")
    for text in ("b" * 70_000, "c"):
        model.take("chat").say("Read.")
        settle()
        chat.send(text)
    assert [(role, text[-1]) for role, text in history(model.take("chat"))] == [
        ("user", "b"),
        ("assistant", "."),
        ("user", "c"),
    ]


def test_a_long_attachment_is_shown_in_part_and_read_on(team, me, model):
    attachment = me.attach(b"word " * 4000 + b"the end")
    team.conversation("", mode="chat", attachment_ids=[attachment])
    model.take("chat", "notes.txt").reply(call("read_more", id=attachment, offset=20_000))
    assert model.take("chat").results == [{"id": attachment, "text": "the end"}]


def test_the_texts_of_a_turn_make_one_message_and_a_cut_off_one_goes_straight_on(team, model, settle):
    chat = team.conversation(mode="chat")
    model.take("chat").reply(call("current_time"), text="Let me see.")
    model.take("chat").say("It is Mon", finish_reason="length")
    model.take("chat").say("day.")
    settle()
    assert chat.written == [("text", "Let me see.\n\nIt is Monday.")]


def test_a_failure_and_silence_are_errors_that_the_model_is_not_shown(team, model, settle):
    chat = team.conversation("1", mode="chat")
    model.take("chat").fail(401)
    settle()
    chat.send("2")
    asked = model.take("chat")
    asked.say("")
    model.take("chat").say("")
    settle()
    assert (history(asked), kinds(chat)) == ([("user", "1\n\n2")], ["error", "error"])
    assert ("API 金鑰" in chat.written[0][1], "沒有寫出任何回答" in chat.written[1][1]) == (True, True)


def test_without_credits_only_an_agent_with_a_key_replies_whatever_its_task_cap(team, me, model, settle):
    set_allowance(team, 0)
    chat = team.conversation(mode="chat")
    team.conversation(mode="chat", agent=team.agent(keys=own_key(me), task_credit_cap=0))
    settle()
    assert (chat.written, held(model)) == ([("error", "你的點數已經用完了。")], ["chat"])


def test_a_stop_breaks_the_reply_off_at_once_keeps_its_text_and_charges_it(team, me, model, settle, drafts):
    chat, asked = team.conversation(mode="chat"), model.take("chat")
    asked.stream("So far.")
    eventually(lambda: "So far." in drafts)
    chat.send()
    chat.stop()
    eventually(lambda: not chat.status["can_stop"])
    asked.reply(call("current_time"), text=" Too late.")
    settle()
    assert (held(model), chat.written) == ([], [("text", "So far.")])
    assert [each["credits"] > 0 for each in me.all("/usage") if each["purpose"] == "chat"] == [True]


def test_a_message_sent_right_after_a_stop_is_answered(team, model):
    chat, _ = team.conversation("1", mode="chat"), model.take("chat")
    chat.stop()
    chat.send("2")
    assert history(model.take("chat")) == [("user", "1\n\n2")]


def test_a_reply_is_asked_again_after_a_restart(team, model, site, settle):
    chat, interrupted = team.conversation(mode="chat"), model.take("chat")
    settle()
    site.stop_worker()
    interrupted.fail(0)
    site.start_worker()
    model.take("chat").say("Hello.")
    settle()
    assert chat.written == [("text", "Hello.")]


@pytest.mark.parametrize(("decision", "sent"), [("approve", 1), ("reject", 0)])
def test_a_reply_goes_on_after_its_card_and_repeats_nothing(asking, model, settle, mailbox, drafts, decision, sent):
    assert (asking.status["attention"], mailbox.messages) == ("approval", [])
    asking.answer(asking.cards[0], decision)
    asked = model.take("chat")
    asked.stream("Done")
    assert eventually(lambda: [each for each in drafts if "Done" in each]) == ["Done"]
    asked.say(".")
    settle()
    assert [text for _, text in asking.written] == ["I will.", "要先經過你同意：寄送 Email。", "Done."]
    assert (asked.errors.count(None), len(mailbox.messages)) == (sent, sent)


def test_a_message_in_place_of_an_answer_ends_the_card(asking, model, mailbox):
    asking.send("Wait.")
    role, text = history(model.take("chat"))[-1]
    assert (role, text.endswith("Wait."), '"approval":"stopped"' in text) == ("user", True, True)
    assert (asking.cards[0]["status"], mailbox.messages) == ("stopped", [])


def test_a_stop_ends_the_card(asking, model, settle):
    asking.stop()
    settle()
    assert (asking.cards[0]["status"], held(model), asking.status["activity"]) == ("stopped", [], "idle")


def test_a_card_that_nobody_answers_expires(asking, model, site, settle, mailbox):
    site.pass_time(86_400)
    settle()
    assert (asking.cards[0]["status"], kinds(asking)[-1], held(model), mailbox.messages) == ("expired", "error", [], [])


def test_a_stopped_workflow_run_that_keeps_breaking_off_ends_as_stopped(site, me, model):
    run = Workflow(me, "name: n\nsteps: [{id: one, prompt: Hello}]").run()
    in_flight = model.take("step")
    site.stop_worker()
    in_flight.fail(0)
    run.conversation.stop()
    site.call(lambda db: db.run(update(Job).filter_by(kind=JobKind.REPLY, stopped=True).values(deaths=MAX_DEATHS)))
    site.start_worker()
    assert run.ended()["status"] == "stopped"
