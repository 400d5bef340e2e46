"""Installed outside the checkout, Cowork needs neither Node nor its sources."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, sign_in
from tests.support.client import Team
from tests.support.model import delegate, goal, write
from tests.support.served import Served

CHECKOUT = Path(__file__).parents[2]


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(folder):
    run("uv", "build", "--wheel", "--out-dir", folder / "dist", folder=CHECKOUT)
    return next((folder / "dist").glob("*.whl"))


def as_repository(folder):
    """With the checkout's files as they are now, committed or not."""
    copy = folder / "repository"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    for command in (
        ["init"],
        ["add", "-A"],
        ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Copy"],
    ):
        run("git", *command, folder=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_repository])
def test_an_installed_cowork_runs_a_task(tmp_path, model, source, browser):
    programs = tmp_path / "environment/bin"
    run("uv", "venv", "--python", sys.executable, programs.parent, folder=tmp_path)
    run("uv", "pip", "install", "--python", programs / "python", source(tmp_path), folder=tmp_path)
    bare = {"PATH": str(programs), "XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": ""}

    with Served(tmp_path, command=(programs / "cowork",), environment=bare) as site, browser.new_context() as context:
        team = Team(site.set_up(), model)
        sign_in(context, team.me)
        page = context.new_page()
        page.goto(f"{site.url}/chat/{team.conversation().id}")
        button(page, "現在開始").click()
        model.run().end(goal("g"), delegate("A", goal="g"))
        model.subtask("A").say("Done.")
        model.run("Done.").end(write("goal_done", "全部完成"))
        expect(page.get_by_role("log")).to_contain_text("全部完成")
    assert not (tmp_path / "cache/cowork").exists()
    shutil.rmtree(programs.parent)
