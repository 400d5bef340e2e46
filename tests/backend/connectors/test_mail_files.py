import asyncio
import threading

import pytest

from backend.connectors import mail_files
from backend.loop.outcomes import OUTCOME_UNKNOWN
from tests.support.files import paragraphs_in, pdf, rows_in
from tests.support.model import delegate, email
from tests.support.waiting import eventually


@pytest.fixture
def agent(team, mailbox):
    return team.agent(tools=["send_email"])


def test_what_goes_to_each_recipient_is_what_the_card_showed(team, me, model, mailbox, agent):
    page, table = (
        me.post("/documents", title="報告", markdown="原本")["id"],
        me.upload("/tables/import", b"a\n1\n", "名單.csv")["id"],
    )
    for each in (page, table):
        me.share(each, {f"agent:{agent}": "view"})
    file = me.attach(contract := pdf("合約"), '合約 "甲".pdf')
    task = team.planned(delegate("寄", inputs=[file]), agent=agent, attachment_ids=[file])
    to = ["a@example.com", "gone@example.com", "b@example.com"]
    model.subtask("寄").reply(email(to=to, separately=True, attachments=[page, table, file]))
    [card] = eventually(lambda: task.cards)
    me.patch(f"/documents/{page}", version=1, markdown="後來改的")
    me.post(f"/tables/{table}/records", records=[{"a": 2}])
    task.answer(card, "approve")

    results = model.subtask("寄").results[0]["results"]
    assert ([results[each] == "done" for each in to], "No such user" in results[to[1]]) == ([True, False, True], True)
    assert [each["To"] for each in mailbox.messages] == [to[0], to[2]]
    shown = [me.request("GET", f"/attachments/{each['id']}").content for each in card["frozen"]["files"]]
    for message in mailbox.messages:
        files = {each.get_filename(): each.get_content() for each in message.iter_attachments()}
        assert (list(files)[:2], list(files.values())) == (["報告.docx", "名單.xlsx"], shown)
        assert message.get_body().get_content().strip() == "請見報價。"
    assert (paragraphs_in(shown[0]), rows_in(shown[1]), shown[2]) == (["報告", "原本"], [["a"], [1]], contract)


def test_what_the_work_cannot_reach_or_is_too_large_raises_no_card(team, me, model, agent, monkeypatch):
    monkeypatch.setattr(mail_files, "MAX_MEGABYTES", 0.001)
    closed, large, withheld = me.post("/documents", title="機密")["id"], me.attach(b"word " * 500), me.attach(b"x")
    task = team.planned(delegate("寄", inputs=[large]), agent=agent, attachment_ids=[large, withheld])
    model.subtask("寄").reply(*(email(attachments=[each]) for each in (closed, large, withheld, agent)))
    assert (all(model.subtask("寄").errors), task.cards) == (True, [])


@pytest.mark.parametrize("interruption", ["restart", "stop"])
def test_after_a_restart_the_other_recipients_get_theirs_and_after_a_stop_they_do_not(
    site, team, model, mailbox, agent, settle, interruption
):
    async def hold_the_second(*details):
        accepted = await accept(*details)
        if len(mailbox.messages) == 2:
            await asyncio.to_thread(released.wait, 60)
        return accepted

    released, accept, to = threading.Event(), mailbox.handle_DATA, [f"{name}@example.com" for name in "abcd"]
    mailbox.handle_DATA = hold_the_second
    task = team.planned(delegate("寄"), agent=agent)
    model.always("run", lambda each: each.end())
    model.subtask("寄").reply(email(to=to, separately=True))
    task.answer(eventually(lambda: task.cards)[0], "approve")
    eventually(lambda: len(mailbox.messages) == 2)
    if interruption == "restart":
        site.stop_worker()
        site.start_worker()
        results = model.subtask("寄").results[0]["results"]
        assert list(results.values()) == ["done", OUTCOME_UNKNOWN, "done", "done"]
    else:
        task.stop()
    released.set()
    settle()
    assert [each["To"] for each in mailbox.messages] == (to if interruption == "restart" else to[:2])
    shown = [each["status"] for each in task.cards[0]["results"]]
    assert shown == ("done unknown done done" if interruption == "restart" else "done done failed failed").split()
