"""Data that any release wrote opens whole, on SQLite and moved to PostgreSQL, and its waiting work goes on."""

import json
import tarfile
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.client import Conversation, Person, WorkflowRun
from tests.support.filling import as_restored, point_models_at, readable
from tests.support.served import Served

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.tar.gz"))


def within(now, then):
    """What `now` has of the fields that `then` had. A later release may add more."""
    if isinstance(then, dict):
        return {name: within(now[name], value) for name, value in then.items()}
    return [within(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_this_version_has_left_its_data():
    assert f"{metadata.version('cowork')}.tar.gz" in [each.name for each in RELEASES]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_data_opens_whole(tmp_path, model, release, database):
    with tarfile.open(release) as archive:
        archive.extractall(tmp_path, filter="data")
    then = json.loads((tmp_path / "readable.json").read_text())
    point_models_at(tmp_path / "data", model)

    with ExitStack() as stack:
        mailbox = stack.enter_context(servers.Mailbox())
        settings = {"smtp_url": mailbox.url, "mail_from": "cowork@example.com"}
        if database == "postgresql":
            Served(tmp_path).run("backup", "saved.zip")
            settings |= {"data_dir": tmp_path / "new", "database_url": stack.enter_context(servers.postgresql())}
            Served(tmp_path, **settings).run("restore", "saved.zip")
        site = stack.enter_context(Served(tmp_path, **settings))
        expected = as_restored(then["readable"]) if database == "postgresql" else then["readable"]
        assert within(readable(site, then["email"]), expected) == expected

        me = Person(site, then["email"])
        task = Conversation(me, me.all("/conversations")[-1]["id"])
        task.answer(task.cards[0], "approve")
        resumed = model.subtask("寄信")
        assert (resumed.errors, len(mailbox.messages)) == ([None, None], 1)
        assert resumed.headers["authorization"] == "Bearer sk-the-sites-own-key"
        if "run" in then:
            model.take("step", "潤飾 季報草稿").say("季報定稿")
            run = WorkflowRun(me, me.get(f"/workflow-runs/{then['run']}"))
            assert (run.result, len(model.of("step"))) == ("季報定稿", 1)
