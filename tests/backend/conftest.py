import logging
from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher, profiles

from backend.accounts import passwords
from backend.core.settings import Settings, settings
from tests.support import servers
from tests.support.backend import Backend
from tests.support.working import Working


@pytest.fixture(scope="session")
def backend(pytestconfig, tmp_path_factory):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in Settings.model_fields:
            patch.delenv(f"COWORK_{name.upper()}", raising=False)
        patch.setitem(Settings.model_config, "env_file", None)
        patch.setenv("COWORK_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setattr(passwords, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))
        if pytestconfig.getoption("--scaled"):
            patch.setenv("COWORK_DATABASE_URL", stack.enter_context(servers.postgresql()))
            patch.setenv("COWORK_REDIS_URL", stack.enter_context(servers.redis()))
        settings.cache_clear()
        yield stack.enter_context(Backend())


@pytest.fixture
def site(backend, model, caplog):
    """A test leaves no work behind, and no error in the log unless it takes it out of `caplog`."""
    yield backend
    for kind in ("run", "subtask", "chat", "title", "step"):
        model.always(kind, lambda each: each.fail(400))
    backend.settle(model)
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


@pytest.fixture
def settle(site, model):
    return lambda: site.settle(model)


@pytest.fixture
def configure(site, monkeypatch):
    """Change settings for this test."""

    def configure(**values):
        for name, value in values.items():
            monkeypatch.setattr(settings(), name, value)

    return configure


@pytest.fixture
def mailbox(configure):
    with servers.Mailbox() as mailbox:
        configure(smtp_url=mailbox.url, mail_from="cowork@example.com")
        yield mailbox


@pytest.fixture
def at_work(team, configure):
    """Starts a subtask of a new agent with these tools. It may reach the servers that the test starts."""
    configure(allow_private_hosts=["127.0.0.1"])

    def at_work(*tools, by=None, agent=None, **more):
        return Working(team, agent or team.agent(by, tools=list(tools)), by=by, **more)

    return at_work
