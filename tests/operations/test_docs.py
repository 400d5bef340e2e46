"""The docs' examples are read out of the docs, and run."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import openpyxl
import pytest

from backend.core.settings import Settings
from tests.support.client import PASSWORD, Team, Workflow
from tests.support.model import call, delegate, email
from tests.support.served import Served
from tests.support.servers import Mailbox
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def example(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[0]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    with Mailbox() as mailbox, Served(folder, smtp_url=mailbox.url, mail_from="cowork@example.com") as site:
        yield site.set_up()


def test_each_api_example_succeeds(site, team, me, model, tmp_path):
    book = openpyxl.Workbook()
    for row in (["City", "Amount"], ["台北", 40], ["台北", 2]):
        book.active.append(row)
    book.save(tmp_path / "orders.xlsx")
    agent = team.agent(tools=["send_email"])
    task = team.planned(delegate("寄信"), agent=agent)
    model.subtask("寄信").reply(email())
    page = me.post("/documents", title="t", markdown="1")["id"]
    for version in (1, 2):
        me.patch(f"/documents/{page}", version=version, markdown=f"after {version}")
    ids = {"agt": agent, "doc": page, "crd": eventually(lambda: task.cards)[0]["id"]}
    function, *lines = filter(None, example("docs/api.md", "sh").splitlines())
    environment, printed = {"PATH": os.environ["PATH"], "SITE": site.url, "TOKEN": me.token}, {}
    for line in lines:
        command = re.sub(r"(\w{3})_…", lambda found, ids=ids: ids[found[1]], line).replace(" -N ", " -N -i -m 1 ")
        done = subprocess.run(
            ["bash", "-c", f"{function}\n{command}"], cwd=tmp_path, env=environment, capture_output=True, check=False
        )
        printed[line.split()[1]] = answer = done.stdout.decode()
        assert "200 OK" in answer if " -N " in line else done.returncode == 0, (command, answer, done.stderr)
        ids = {prefix: made for made, prefix in re.findall(r'^{"id":"((cnv|tbl)_\w+)"', answer)} | ids
    assert "42" in printed["/tables/tbl_…/query"]
    assert ids["cnv"] in printed["/search?query=announcement"]
    assert task.cards[0]["status"] == "rejected"
    me.post(f"/conversations/{ids['cnv']}/stop")


@pytest.mark.parametrize(
    ("page", "comments", "serious"),
    [("docs/workflows.md", "comments", "serious"), ("docs/workflows.zh-TW.md", "意見", "嚴重")],
)
def test_the_example_workflow_runs(site, model, page, comments, serious):
    team, source = Team(site, model), example(page, "yaml")
    model.always(
        "step", lambda each: each.reply(call(each.tools[-1], **{serious: False})) if each.tools else each.say("Fine.")
    )
    assert Workflow(team.me, source).run(**{comments: ["Good tea."]}).result == "Fine."


def test_each_command_in_the_table_runs(site, model, tmp_path):
    """But for the three that serve, whose options are only looked up. Other tests start them."""
    cells = re.findall(r"^\| (`cowork .*?) \|", (ROOT / "docs/operating.md").read_text(), re.MULTILINE)
    commands = re.findall(r"`cowork (.*?)`", " ".join(cells))
    assert commands == re.findall(r"`cowork (.*?)`", (ROOT / "docs/operating.zh-TW.md").read_text())[: len(commands)]
    values = {"EMAIL": "new@example.com", "NAME": "新同事", "FILE": str(tmp_path / "backup.zip")}
    for command in commands:
        name, *rest = (values.get(each, each) for each in shlex.split(re.sub(r"[\[\]]", "", command)))
        if name in ("serve", "web", "worker"):
            assert set(rest) <= set(site.run(name, "--help").split())
        elif name == "doctor":  # this site has no public address, and its other tests' models have gone
            assert "atabase" in site.refusal(name)
        else:
            (Served(tmp_path) if name == "restore" else site).run(name, *rest, given=PASSWORD)


@pytest.mark.parametrize("page", ["docs/operating.md", "docs/operating.zh-TW.md"])
def test_the_settings_listed_are_the_settings_that_exist(page):
    listed = set(re.findall(r"`COWORK_([A-Z_]+)`", (ROOT / page).read_text()))
    assert listed == {name.upper() for name in Settings.model_fields}


def test_each_link_and_picture_is_there():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    links = [
        (page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text())
    ]
    assert len(links) > 40
    assert [(to.name, at) for to, at in links if not to.exists() or (at and at not in anchors(to))] == []
