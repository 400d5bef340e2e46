"""「編輯」, 「重新產生」, and a chat that outgrows its model."""

import pytest

from tests.backend.task_mode.scenes import kinds
from tests.support.model import call, email

TOO_LONG = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."


def history(asked):
    return [each["content"] for each in asked.body["messages"][1:]]


@pytest.fixture
def chat(team, me, model, settle):
    chat = team.conversation("1", mode="chat")
    model.take("chat").say("One.")
    settle()
    chat.send("2", attachment_ids=[me.attach(b"the file")])
    model.take("chat").say("Two.")
    settle()
    return chat


def test_a_new_reply_replaces_the_old_one_once_however_often_it_is_asked_for(chat, me, model, settle):
    path = f"{chat.path}/messages/{chat.messages[-1]['id']}/regenerate"
    assert [me.request("POST", path).status_code for _ in "12"] == [204, 409]
    asked = model.take("chat")
    asked.say("Deux.")
    settle()
    assert (history(asked)[:2], len(history(asked)), "the file" in asked.text) == (["1", "One."], 3, True)
    assert [each["text"] for each in chat.messages] == ["1", "One.", "2", "Deux."]


def test_an_edit_takes_the_place_of_its_message_and_all_after_it(chat, me, model):
    first = chat.messages[0]["id"]
    assert me.request("POST", f"{chat.path}/messages/{first}/edit", json={"text": " "}).status_code == 422
    me.post(f"{chat.path}/messages/{first}/edit", text="Uno")
    assert (history(model.take("chat")), [each["text"] for each in chat.messages]) == (["Uno"], ["Uno"])
    again = me.request("POST", f"{chat.path}/messages/{chat.messages[0]['id']}/edit", json={"text": "x"})
    assert again.json()["code"] == "still_replying"


def test_a_task_has_neither(team, me):
    task = team.conversation()
    path = f"{task.path}/messages/{task.messages[0]['id']}"
    assert [
        me.request("POST", f"{path}/{each}", json={"text": "x"}).status_code for each in ("edit", "regenerate")
    ] == [409, 409]


def test_a_sent_email_stays_in_sight_of_both_after_a_new_reply(team, me, model, settle, mailbox):
    chat = team.conversation("Mail it.", mode="chat", agent=team.agent(tools=["send_email"]))
    model.take("chat").reply(email())
    settle()
    chat.answer(chat.cards[0], "approve")
    model.take("chat").say("Sent.")
    settle()
    me.post(f"{chat.path}/messages/{chat.messages[-1]['id']}/regenerate")
    assert '"approval":"approved"' in model.take("chat").text
    assert ([each["status"] for each in chat.cards], len(mailbox.messages)) == (["approved"], 1)


def test_steps_are_kept_with_the_reply_and_the_next_turn_knows_what_they_made(team, me, model, settle):
    chat = team.conversation(mode="chat", agent=team.agent(tools=["create_document"]))
    model.take("chat").reply(call("create_document", title="報告", markdown="x"), call("no_such_tool"))
    asked = model.take("chat")
    asked.say("Done.")
    settle()
    made, failed = chat.messages[-1]["steps"]
    assert (made, failed["status"]) == (
        {"tool": "create_document", "status": "done", "subject": "報告", "path": asked.results[0]["path"]},
        "failed",
    )
    me.post(f"{chat.path}/messages/{chat.messages[-1]['id']}/regenerate")
    [again] = history(model.take("chat"))
    assert (asked.results[0]["id"] in again, "Done." in again) == (True, False)


def test_a_chat_longer_than_the_models_context_goes_on_with_less_and_repeats_no_call(team, me, model, settle):
    def within_context(asked):
        if len(asked.text) > 9000:
            asked.fail(400, TOO_LONG)
        elif "Write it" in asked.text and not asked.results:
            asked.reply(call("create_document", title="頁", markdown=""), text="x" * 5000)
        else:
            asked.say("Read.")

    model.always("chat", within_context)
    chat = team.conversation("0" * 3000, mode="chat", agent=team.agent(tools=["create_document"]))
    for text in [*(str(number) * 3000 for number in range(1, 7)), "Write it"]:
        settle()
        chat.send(text)
    settle()
    assert (kinds(chat), len(me.all("/documents"))) == (["text"] * 8, 1)
    assert "Earlier messages are left out" in model.of("chat")[-1].text
    chat.send("9" * 20_000)
    settle()
    chat.send("Shorter.")
    settle()
    assert kinds(chat)[-2:] == ["error", "text"]
