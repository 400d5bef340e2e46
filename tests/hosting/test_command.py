import os
import signal
import socket
import stat
import subprocess

import pytest

from tests.support.client import PASSWORD, Person
from tests.support.served import COWORK, Served


def cowork(folder, *arguments, given="", **settings):
    environment = os.environ | {"COWORK_DATA_DIR": str(folder / "data"), **settings}
    return subprocess.run(
        [COWORK, *arguments], cwd=folder, env=environment, input=given, capture_output=True, text=True, check=False
    )


def test_a_person_added_at_the_command_line_signs_in_and_can_be_given_a_new_password(tmp_path):
    add = ("user", "add", "Ada@Example.com", "--name", "艾達", "--admin", "--password-stdin")
    assert cowork(tmp_path, *add, given=f"{PASSWORD}\r\n").returncode == 0
    assert "already uses this email" in cowork(tmp_path, *add, given=PASSWORD).stderr
    assert "at least 8" in cowork(tmp_path, *add, given="short").stderr

    with Served(tmp_path) as site:
        ada = Person(site, "ada@example.com")
        assert (ada.get("/me")["admin"], "/setup" in site.log.read_text()) == (True, False)
        token = cowork(tmp_path, "user", "reset", "ada@example.com").stdout.strip().partition("=")[2]
        ada.post("/password", token=token, password="another long password")
        assert Person(site, "ada@example.com", "another long password").id == ada.id
        site.process.send_signal(signal.SIGINT)
        assert site.process.wait(10) == 0
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("name", "value"), [("TIME_ZONE", "Taipei"), ("LEASE_SECONDS", "0"), ("DATABASE_URL", "mysql://u:secret@db")]
)
def test_a_bad_setting_in_the_env_file_is_named(tmp_path, name, value):
    (tmp_path / ".env").write_text(f"COWORK_{name}={value}\n", "utf-8-sig")
    refused = cowork(tmp_path, "serve")
    assert (refused.returncode, refused.stderr.startswith(f"Error: COWORK_{name}: "), "secret" in refused.stderr) == (
        1,
        True,
        False,
    )


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1:{port}" in cowork(tmp_path, "serve", "--port", str(port)).stderr
