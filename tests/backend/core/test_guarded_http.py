import threading

import pytest

from backend.core import guarded_http
from backend.core.errors import BadInput
from backend.core.guarded_http import check_address, is_public
from tests.support.http_server import HttpServer, Response


@pytest.fixture
def get(site, configure):
    configure(allow_private_hosts={"127.0.0.1"})
    return lambda url, method="GET", **more: site.run(
        guarded_http.request(method, url, **{"max_bytes": 100, "seconds": 5} | more)
    )


def redirect(to):
    return lambda _: Response(302, headers={"Location": to})


def test_only_addresses_of_the_open_internet_are_public():
    public = ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    private = ["127.0.0.1", "10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    disguised = ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1", "fe80::1%eth0", "fec0::1"]
    assert list(filter(is_public, public + private + disguised)) == public


@pytest.mark.parametrize(
    "address",
    [
        "file:///x",
        "https://a:b@x.test",
        "https://",
        "http://x.test",
        "https://[",
        "https://x.test:99999",
        "https://xn--a.test",
    ],
)
def test_an_address_of_the_wrong_form_is_refused(site, address):
    with pytest.raises(BadInput):
        check_address(address)


@pytest.mark.parametrize(("scheme", "refusal"), [("http", "address_not_https"), ("https", "address_private")])
def test_a_host_that_is_not_allowed_is_refused_also_behind_a_redirect(get, scheme, refusal):
    with HttpServer() as inner, HttpServer(redirect(url := f"{scheme}://localhost:{inner.server_port}")) as outer:
        for address in (url, outer.url):
            with pytest.raises(BadInput, match=refusal):
                get(address)
    assert inner.received == []


def test_only_a_get_follows_a_redirect_and_its_headers_stay_behind(get):
    with HttpServer(lambda _: Response(200, b"here")) as inner, HttpServer(redirect(inner.url)) as outer:
        assert get(outer.url, headers={"X-Key": "k"}).body == b"here"
        assert get(outer.url, "POST").status == 302
    assert [each.headers.get("x-key") for each in (outer.received[0], *inner.received)] == ["k", None]


@pytest.mark.parametrize(
    ("respond", "refusal"),
    [
        (redirect("/again"), "address_redirects"),
        (lambda _: Response(200, iter([b"x" * 60] * 2)), "address_too_large"),
        (lambda _: Response(0), "address_unreachable"),
    ],
)
def test_an_answer_past_a_limit_is_refused(get, respond, refusal):
    with HttpServer(respond) as server, pytest.raises(BadInput, match=refusal):
        get(server.url)


def test_a_slow_answer_is_given_up(get):
    over = threading.Event()
    with HttpServer(lambda _: over.wait(10) and Response(0)) as server:
        with pytest.raises(BadInput, match="address_slow"):
            get(server.url, seconds=0.1)
        over.set()
