import pytest

from tests.support.served import WATCHED_COWORK, Served
from tests.support.servers import Mailbox


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with (
        Mailbox() as mailbox,
        Served(
            tmp_path_factory.mktemp("site"), WATCHED_COWORK, smtp_url=mailbox.url, mail_from="cowork@example.com"
        ) as site,
    ):
        site.mailbox = mailbox
        yield site.set_up()
