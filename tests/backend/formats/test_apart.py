"""The processes that read and write files."""

import asyncio
import os
import signal
import time

import psutil
import pytest

from backend.core.background import running
from backend.core.errors import BadInput
from backend.core.fairness import set_current_person
from backend.formats.apart import apart
from tests.support.waiting import eventually


async def endless(person):
    set_current_person(person)
    await apart(time.sleep, 600)


def test_one_persons_files_leave_a_process_for_another_and_cancelled_ones_are_killed(site):
    async def scenario():
        async with running(*(endless("busy") for _ in range(30))):
            await asyncio.sleep(0)  # they ask first
            set_current_person("other")
            launcher = psutil.Process(await apart(os.getppid))
            return launcher, len(launcher.children())

    launcher, at_work = site.run(scenario())
    assert at_work >= 2
    eventually(lambda: not launcher.children())


def test_long_arguments_results_and_errors_come_through(site):
    assert site.run(apart(bytes.upper, b"a" * 5_000_000)) == b"A" * 5_000_000
    with pytest.raises(ValueError, match="many"):
        site.run(apart(int, "many"))


def test_a_process_that_dies_is_a_refusal(site):
    with pytest.raises(BadInput, match="file_too_heavy"):
        site.run(apart(signal.raise_signal, signal.SIGKILL))


def test_a_launcher_that_was_killed_is_replaced(site):
    launcher = psutil.Process(site.run(apart(os.getppid)))
    launcher.kill()
    eventually(lambda: launcher.status() == psutil.STATUS_ZOMBIE)
    assert site.run(apart(os.getppid)) != launcher.pid
