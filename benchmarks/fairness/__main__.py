"""`python -m benchmarks.fairness [LOAD ...]` prints a Markdown table for each set-up."""

import os
import re
import resource
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from backend.core.settings import settings
from benchmarks.fairness.bystander import READ, Bystander
from benchmarks.fairness.loads import LOADS
from benchmarks.figure import timed
from tests.support import servers
from tests.support.client import Team
from tests.support.model import ScriptedModel
from tests.support.served import Served

SETUPS = {"embedded": "Embedded", "scaled": "PostgreSQL and Redis"}
COLUMNS = ("load", "lasts, s", "longest turn", "request", "idle p95", "p95", "longest", "target", "met")
IDLE_SECONDS = 3
LEAST_TURN_SECONDS = 0.05


def _start(stack, setup):
    """The loads also reach the site's database from this process, through the same settings."""
    scaled = {"database_url": servers.postgresql, "redis_url": servers.redis} if setup == "scaled" else {}
    site = Served(
        stack.enter_context(tempfile.TemporaryDirectory()),
        (sys.executable, "-m", "benchmarks.fairness.server"),
        {"TEST_LOOP_LIMIT": str(LEAST_TURN_SECONDS), "PYTHONPATH": str(Path(__file__).parents[2])},
        task_quiet_seconds=3600,
        **{name: stack.enter_context(server()) for name, server in scaled.items()},
    )
    os.environ.pop("COWORK_DATABASE_URL", None)
    os.environ.update(site.environment)
    settings.cache_clear()
    return stack.enter_context(site).set_up()


def _p95(waits):
    return statistics.quantiles(waits * 2, n=20, method="inclusive")[18]  # doubled, since a stall may leave just one


def _longest_turn(stalls):
    turns = [float(re.search(r"for (\S+) s", each)[1]) for each in stalls]
    return f"{max(turns) * 1000:.0f}" if turns else f"< {LEAST_TURN_SECONDS * 1000:.0f}"


def _measure(site, bystander, name, *, verbose):
    title, load, action = LOADS[name]
    with ScriptedModel() as model:
        team = Team(site, model)
        team.admin.patch(f"/users/{team.me.id}", unlimited_credits=True)
        with load(team) as run:
            with bystander.asking(READ, action) as idle:
                time.sleep(IDLE_SECONDS)
            site.take_stalls()
            with bystander.asking(READ, action) as loaded:
                seconds = timed(run)
            stalls = site.take_stalls()
    about = [title, f"{seconds:.0f}", _longest_turn(stalls)]
    for request, waits in loaded.items():
        target = max(10 * _p95(idle[request]), 0.25)
        times = (f"{each * 1000:.0f}" for each in (_p95(idle[request]), _p95(waits), max(waits), target))
        print(f"| {' | '.join([*about, request, *times, 'yes' if max(waits) <= target else 'no'])} |", flush=True)
        about = [""] * len(about)
    if verbose:
        print(*stalls, sep="\n", file=sys.stderr)


@click.command()
@click.argument("loads", nargs=-1, type=click.Choice(LOADS))
@click.option("--setup", "setups", multiple=True, type=click.Choice(SETUPS), default=list(SETUPS))
@click.option("--verbose", is_flag=True, help="Also name the code in each long turn of the event loop.")
def main(loads, setups, verbose):
    """Times are in milliseconds. A turn is the CPU time for which the event loop answered nobody."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for the tabs' sockets
    for setup in setups:
        print(f"\n{SETUPS[setup]}:\n\n| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}", flush=True)
        with ExitStack() as stack:
            site = _start(stack, setup)
            bystander = stack.enter_context(Bystander(site))
            for name in loads or LOADS:
                _measure(site, bystander, name, verbose=verbose)


if __name__ == "__main__":
    main()
