import os

import pytest

from tests.support.browser import chromium
from tests.support.client import Team
from tests.support.model import ScriptedModel


def pytest_addoption(parser):
    parser.addoption("--scaled", action="store_true", help="run the backend on PostgreSQL and Redis")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skipped test is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _the_event_loop_is_never_blocked(request):
    """While one callback computes, nobody else on the site is answered."""
    site = request.getfixturevalue("site") if "site" in request.fixturenames else None
    yield
    if hasattr(site, "take_stalls") and (stalls := site.take_stalls()):
        pytest.fail("\n\n".join(stalls), pytrace=False)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
    assert not model.faults, "a real provider would have refused a request"


@pytest.fixture
def team(site, model):
    team = Team(site, model)
    yield team
    team.stop_all()


@pytest.fixture
def me(team):
    return team.me
