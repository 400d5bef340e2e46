import pytest

from tests.support.served import Served
from tests.support.servers import Mailbox


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with (
        Mailbox() as mailbox,
        Served(tmp_path_factory.mktemp("site"), smtp_url=mailbox.url, mail_from="cowork@example.com") as site,
    ):
        site.mailbox = mailbox
        yield site.set_up()
