import pytest

from tests.chaos.model import ChaosModel
from tests.chaos.office import TaskMailbox


@pytest.fixture
def model():
    with ChaosModel() as model:
        yield model
    assert model.violations == []


@pytest.fixture
def mailbox():
    with TaskMailbox() as mailbox:
        yield mailbox


@pytest.fixture
def embedded_settings(mailbox):
    return {"smtp_url": mailbox.url, "mail_from": "cowork@example.com", "task_quiet_seconds": 0.01}
