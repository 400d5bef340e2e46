import zipfile
from contextlib import ExitStack

import pytest

from tests.support import servers
from tests.support.client import Conversation, Person, Team
from tests.support.filling import as_restored, fill, readable
from tests.support.model import delegate, email
from tests.support.served import Served


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def mail(stack):
    mailbox = stack.enter_context(servers.Mailbox())
    return mailbox, {"smtp_url": mailbox.url, "mail_from": "cowork@example.com"}


@pytest.mark.parametrize("source", ["sqlite", "postgresql"])
def test_a_backup_of_a_running_site_restores_to_the_same_site(tmp_path, model, stack, mail, source):
    database = {"database_url": stack.enter_context(servers.postgresql())} if source == "postgresql" else {}
    with Served(tmp_path, **mail[1], **database) as site:
        address = fill(site, model)
        site.run("backup", "saved.zip")
        before = readable(site, address)
        assert "exists already" in site.refusal("backup", "saved.zip")
        assert "is using the data folder" in site.refusal("restore", "saved.zip")
        assert "is using the data folder" in site.refusal("serve", "--port", "0")
    assert "There is data here already" in site.refusal("restore", "saved.zip")
    assert (tmp_path / "saved.zip").stat().st_mode & 0o777 == 0o600

    restored = Served(tmp_path, data_dir=tmp_path / "new")
    with restored:
        pass  # a start that got no account does not stand in the way
    restored.run("restore", "saved.zip")
    with restored:
        assert readable(restored, address) == as_restored(before)


def test_an_email_approved_before_the_backup_is_not_sent_again_after_the_restore(tmp_path, model, mail):
    mailbox, settings = mail
    with Served(tmp_path, **settings) as site:
        team = Team(site.set_up(), model)
        task = team.planned(*map(delegate, "MABC"), agent=team.agent(tools=["send_email"]))
        model.always("run", lambda each: each.end())
        model.subtask("M").reply(email())
        running = [model.subtask(title) for title in "ABC"]
        task.answer(task.cards[0], "approve")
        site.run("backup", "saved.zip")
        running[0].say("Done.")
        assert model.subtask("M").errors == [None]

    restored = Served(tmp_path, data_dir=tmp_path / "new", **settings)
    restored.run("restore", "saved.zip")
    with restored:
        model.subtask("A").say("Done.")
        assert "not known whether" in model.subtask("M").errors[0]
        assert (len(mailbox.messages), Conversation(Person(restored, team.me.email), task.id).subtasks["M"]) == (
            1,
            "running",
        )


def test_a_damaged_backup_or_another_key_restores_nothing(tmp_path):
    site, new = Served(tmp_path, secret_key="the operator's own"), Served(tmp_path, data_dir=tmp_path / "new")
    assert "no Cowork data here" in site.refusal("backup", "saved.zip")
    site.run("user", "add", "a@example.com", "--name", "A", "--password-stdin", given="long enough")
    site.run("backup", "saved.zip")
    whole = (tmp_path / "saved.zip").read_bytes()
    (tmp_path / "half.zip").write_bytes(whole[: len(whole) // 2])
    with zipfile.ZipFile(tmp_path / "saved.zip") as saved, zipfile.ZipFile(tmp_path / "short.zip", "w") as short:
        assert "secret.key" not in saved.namelist()
        for name in saved.namelist():
            short.writestr(name, b"" if "person" in name else saved.read(name))

    for name in ("half.zip", "short.zip"):
        assert "not a whole Cowork backup" in new.refusal("restore", name)
    assert "another secret key" in new.refusal("restore", "saved.zip")
    Served(tmp_path, data_dir=tmp_path / "new", secret_key="the operator's own").run("restore", "saved.zip")


def test_a_restore_touches_no_file_that_is_there_and_waits_for_running_processes(tmp_path, stack):
    with Served(tmp_path) as site:
        file = tmp_path / "data/files" / site.set_up().admin.attach(content := b"The only copy.\n" * 9000)
        site.run("backup", "saved.zip")
    with zipfile.ZipFile(tmp_path / "saved.zip") as saved:
        inside = saved.getinfo(f"files/{file.name}").header_offset + 120
    with (tmp_path / "saved.zip").open("r+b") as damaged:
        damaged.seek(inside)
        damaged.write(b"damage")
    url = stack.enter_context(servers.postgresql())
    moved = Served(tmp_path, role="web", database_url=url, redis_url=stack.enter_context(servers.redis()))
    with moved:
        assert "Stop every cowork web" in moved.refusal("restore", "saved.zip")
    moved.run("restore", "saved.zip")
    assert file.read_bytes() == content
