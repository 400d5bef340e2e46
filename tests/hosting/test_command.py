import signal
import socket
import stat

import pytest

from tests.support.client import PASSWORD, Person
from tests.support.served import Served


def test_a_person_added_at_the_command_line_signs_in_and_can_be_given_a_new_password(tmp_path):
    add = ("user", "add", "Ada@Example.com", "--name", "艾達", "--admin", "--password-stdin")
    site = Served(tmp_path)
    site.run(*add, given=f"{PASSWORD}\r\n")
    assert "already uses this email" in site.refusal(*add, given=PASSWORD)
    assert "at least 8" in site.refusal(*add, given="short")

    with site:
        ada = Person(site, "ada@example.com")
        assert (ada.get("/me")["admin"], "/setup" in site.log.read_text()) == (True, False)
        token = site.run("user", "reset", "ada@example.com").strip().partition("=")[2]
        ada.post("/password", token=token, password="another long password")
        assert Person(site, "ada@example.com", "another long password").id == ada.id
        site.process.send_signal(signal.SIGINT)
        assert site.process.wait(60) == 0
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("name", "value"), [("TIME_ZONE", "Taipei"), ("LEASE_SECONDS", "0"), ("DATABASE_URL", "mysql://u:secret@db")]
)
def test_a_bad_setting_in_the_env_file_is_named(tmp_path, name, value):
    (tmp_path / ".env").write_text(f"COWORK_{name}={value}\n", "utf-8-sig")
    refusal = Served(tmp_path).refusal("serve")
    assert (refusal.startswith(f"Error: COWORK_{name}: "), "secret" in refusal) == (True, False)


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1:{port}" in Served(tmp_path).refusal("serve", "--port", str(port))
