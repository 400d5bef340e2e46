"""Health, metrics, the log and the doctor."""

import json
import re
import subprocess

from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.support import servers
from tests.support.browser import button, sign_in
from tests.support.client import SITE_KEY, Team
from tests.support.http_server import free_port
from tests.support.model import delegate, write
from tests.support.served import Served
from tests.support.tab import Tab
from tests.support.waiting import eventually


def test_a_tab_on_one_web_process_sees_a_workers_work_and_health_follows_the_parts(tmp_path, model, browser):
    with servers.postgresql() as database, servers.redis() as redis:
        scaled = {"database_url": database, "redis_url": redis}
        first, second = (Served(tmp_path, role="web", **scaled) for _ in range(2))
        with first, second, browser.new_context() as context:
            assert first.http.get(f"{first.url}/healthz").json()["failing"] == ["workers"]
            team = Team(first.set_up(), model)
            task = team.started()
            sign_in(context, team.me)
            page = context.new_page()
            page.goto(f"{second.url}/chat/{task.id}")
            expect(button(page, "停止工作")).to_be_enabled()

            with subprocess.Popen([*first.command, "worker"], cwd=tmp_path, env=first.environment) as worker:
                try:
                    eventually(lambda: second.http.get(f"{second.url}/healthz").is_success, seconds=120)
                    model.run().end(write("answer", "另一個行程寫的"))
                    expect(page.get_by_role("log")).to_contain_text("另一個行程寫的")
                finally:
                    worker.terminate()
            assert (worker.returncode, second.http.get(f"{second.url}/healthz").status_code) == (0, 503)
    assert "needs COWORK_DATABASE_URL" in Served(tmp_path).refusal("worker")


def test_metrics_need_their_token_and_the_log_names_conversations_but_quotes_nothing(tmp_path, model):
    with Served(tmp_path, log_level="debug") as site:
        team = Team(site.set_up(), model)
        task = team.started("PRIVATE words")
        model.run().end(delegate("PRIVATE title"), credits=2)
        model.subtask("PRIVATE title").fail(500, f"PRIVATE {SITE_KEY}")
        model.subtask("PRIVATE title")
        with Tab(site, team.me.token) as tab:
            tab.send("no.such_handler", password="PRIVATE")
            tab.socket.send('42/_event,["event","PRIVATE"]')
            tab.send("no.such_handler")
        eventually(lambda: 'purpose="title"' in site.metrics())
        samples = {
            (each.name, *each.labels.values()): each.value
            for family in text_string_to_metric_families(site.metrics())
            for each in family.samples
        }
        for headers in ({}, team.admin.headers):
            assert site.http.get(f"{site.url}/metrics", headers=headers).status_code == 401

    assert samples["cowork_credits_total", team.default_model, "task"] == 2
    assert [
        samples[name] for name in [("cowork_workers",), ("cowork_tasks", "working"), ("cowork_jobs_running", "subtask")]
    ] == [1, 1, 1]
    log = site.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert {line["job"] for line in lines if line.get("conversation_id") == task.id} == {"run", "subtask", "title"}
    assert not re.search(f"PRIVATE|{SITE_KEY}|{team.me.token}", log)


def test_the_doctor_tries_each_part_and_says_how_to_mend_it(tmp_path, model):
    with servers.Mailbox() as mailbox, Served(tmp_path, smtp_url=mailbox.url, mail_from="a@example.com") as site:
        name = Team(site.set_up(), model).default_model
        verdicts = re.findall(r"^(\w+) +([^:]+):", site.run("doctor"), re.MULTILINE)
        assert verdicts == [
            ("ok", "Data folder"),
            ("ok", "Database"),
            ("ok", "Workers"),
            ("ok", "Mail"),
            ("note", "Public address"),
            ("ok", f"Model {name}"),
        ]
        assert mailbox.messages == []

    model.automatic["probe"] = lambda each: each.fail(401)
    closed = f"127.0.0.1:{free_port()}"
    broken = {"redis_url": f"redis://{closed}", "smtp_url": f"smtp://{closed}", "mail_from": "a@example.com"}
    report = Served(tmp_path, public_url=f"https://{closed}", allow_private_hosts="127.0.0.1", **broken).refusal(
        "doctor"
    )
    assert re.findall(r"^FAIL +([^:]+):.*\n +\w", report, re.MULTILINE) == [
        "Redis",
        "Mail",
        "Public address",
        f"Model {name}",
    ]
    report = Served(tmp_path, database_url=f"postgresql://me:PRIVATE@{closed}/db").refusal("doctor")
    assert ("correct COWORK_DATABASE_URL" in report, "PRIVATE" in report) == (True, False)
