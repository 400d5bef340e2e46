"""Far past a limit, the refusal comes before the rest is read, and costs the server little memory."""

import http.client
import io
import json
import select
import zipfile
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


def zip_of_spaces(megabytes):
    with (
        zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(megabytes):
            sheet.write(b" " * MEGABYTE)
    return content.getvalue()


FILES = {
    "500 MB": lambda: zip_of_spaces(501),
    "500,000": lambda: b"a,b\n" + b"1,2\n" * 5_000_000,
    "200": lambda: (b",".join(b"c%d" % number for number in range(2000)) + b"\n") * 1000,
}


@pytest.mark.parametrize("limit", FILES)
def test_a_file_past_a_limit_is_refused_with_it_under_the_memory_cap(site, model, limit):
    me, server = Team(site, model).me, psutil.Process(site.process.pid)
    before, answer = (
        server.memory_info().rss,
        me.request("POST", "/tables/import", files={"file": ("a", FILES[limit]())}),
    )
    assert (answer.is_client_error, limit in answer.json()["detail"], me.all("/tables")) == (True, True, [])
    assert server.memory_info().rss - before < 100 * MEGABYTE
