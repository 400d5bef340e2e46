import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.chaos.checks import Audit
from tests.chaos.cluster import environment_with, errors_in
from tests.chaos.office import TOOLS
from tests.chaos.task import Task, insist
from tests.support.client import PASSWORD, Person, Site


@pytest.fixture
def site(tmp_path, embedded_settings):
    site, log = Site(), tmp_path / "log"
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        site.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.chaos.crashing", str(listener.fileno())],
            cwd=tmp_path,
            env=environment_with(data_dir=tmp_path / "data", lease_seconds=0.3, **embedded_settings),
            pass_fds=[listener.fileno()],
            stderr=output,
            process_group=0,
        )
    try:
        token = site.http.get(f"{site.url}/setup-token", timeout=120).json()
        account = {"email": "admin@example.com", "name": "管理員", "password": PASSWORD, "token": token}
        site.http.post(f"{site.url}/api/v1/setup", json=account).raise_for_status()
        site.admin = Person(site, account["email"])
        site.http.cookies.clear()
        yield site
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert errors_in(log) == []


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_task_with_a_tool_a_card_and_an_email_survives_a_crash_at_each_commit(team, me, model, mailbox, moment):
    agent, tasks = team.agent(tools=TOOLS), {}

    def whole_task(kind, number):
        """Return the commits that it made, or None if it crashed."""
        insist(me, "POST", "/trap", params={"kind": kind, "number": number, "moment": moment})
        tasks[kind, number] = Task(me, agent, model, ["mail"]).see_through()
        trap = insist(me, "GET", "/trap")
        return trap["commits"] if trap["set"] else None

    kinds = whole_task("none", 0)
    assert {"request", "look", "title", "run", "subtask"} <= kinds.keys()
    for kind in kinds:
        # A wake may fall into the run before it, so the count of commits differs from task to task.
        survived = next(number for number in range(1, 100) if whole_task(kind, number))
        assert survived > kinds[kind] / 2

    audits = {place: Audit(task, mailbox.take(task)) for place, task in tasks.items()}
    assert {place: found for place, audit in audits.items() if (found := audit.violations())} == {}
    # Just after the email is marked as begun it has not gone, and just before its result is stored it has.
    in_doubt = [len(each.emails) for (kind, _), each in audits.items() if kind == "subtask" and each.unknown_outcomes]
    assert in_doubt == [0 if moment == "after" else 1]
