import psutil
import pytest

from tests.chaos.checks import Audit
from tests.chaos.office import TOOLS
from tests.chaos.task import Task
from tests.support.served import Served
from tests.support.waiting import eventually


@pytest.fixture
def site(tmp_path, embedded_settings):
    with Served(tmp_path, lease_seconds=2, **embedded_settings) as site:
        yield site.set_up()


def test_a_full_disk_refuses_writes_keeps_what_was_stored_and_only_delays_work(site, team, me, model, mailbox):
    def health():
        return site.http.get(f"{site.url}/healthz").status_code

    agent, server = team.agent(tools=TOOLS), psutil.Process(site.process.pid)
    finished = Task(me, agent, model, ["page", "mail"]).see_through()
    stored = finished.read("/messages"), finished.read("/sidebar")
    model.answering.clear()
    at_work = Task(me, agent, model, ["page", "mail"])
    eventually(lambda: len(at_work.log) == 2)  # its title and its first round

    room = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
    model.answering.set()
    refusals = [
        me.request("POST", f"{finished.path}/messages", json={"text": "More."}),
        me.request("POST", "/documents", json={"title": "Page", "markdown": "Text."}),
        me.request("POST", "/attachments", files={"file": ("notes.txt", b"Text.")}),
    ]
    assert [(each.status_code, each.json()["code"]) for each in refusals] == [(503, "disk_full")] * 3
    assert "磁碟滿了" in refusals[0].json()["detail"]
    eventually(lambda: health() == 503)
    assert (finished.read("/messages"), finished.read("/sidebar")) == stored

    server.rlimit(psutil.RLIMIT_FSIZE, room)
    eventually(lambda: health() == 200)
    at_work.see_through()
    site.kill()
    site.start()
    audits = [Audit(task, mailbox.take(task)) for task in (finished, at_work)]
    assert [(audit.violations(), len(audit.emails)) for audit in audits] == [([], 1)] * 2
