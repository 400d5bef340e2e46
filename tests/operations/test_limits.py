"""Far past a limit, the refusal comes before the rest is read, and costs the server little memory."""

import http.client
import json
import select
from contextlib import closing, suppress

import psutil
import pytest

from tests.support.client import Team
from tests.support.served import Served

MEGABYTE = 2**20


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("site")) as site:
        yield site.set_up()


def flood(site, person, path, content_type, opening, *, announced):
    """Offer 1,000 MB. Return the answer, and how many megabytes had gone before it came."""
    length = {"Content-Length": 1000 * MEGABYTE} if announced else {"Transfer-Encoding": "chunked"}
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.putrequest("POST", f"/api/v1{path}")
        for name, value in (person.headers | length | {"Content-Type": content_type}).items():
            connection.putheader(name, value)
        connection.endheaders()
        with suppress(ConnectionError):
            for sent in range(999):
                piece = (opening if sent == 0 else b"") + b"x" * MEGABYTE
                connection.send(piece if announced else b"%x\r\n%s\r\n" % (len(piece), piece))
                if select.select([connection.sock], [], [], 0)[0]:
                    break
        answer = connection.getresponse()
        return answer.status, json.loads(answer.read())["detail"], sent


FORM = (
    "multipart/form-data; boundary=b",
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n',
)
FLOODS = {
    "a file": ("/attachments", *FORM, "50 MB"),
    "a message": ("/conversations", "application/json", b'{"text": "', "32 MB"),
}


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize("what", FLOODS)
def test_a_flood_is_refused_early_with_its_limit(site, model, what, announced):
    *request, limit = FLOODS[what]
    me, server = Team(site, model).me, psutil.Process(site.process.pid)
    before = server.memory_info().rss
    status, detail, megabytes = flood(site, me, *request, announced=announced)
    assert (status, limit in detail, megabytes < 100) == (413, True, True)
    assert server.memory_info().rss - before < 100 * MEGABYTE
