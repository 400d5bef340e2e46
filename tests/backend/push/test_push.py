import base64
import json
import os
import threading

import http_ece
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from backend.push.outbox import push_to
from tests.support.client import Person
from tests.support.http_server import HttpServer, Response
from tests.support.model import write
from tests.support.waiting import eventually


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


class Browser(HttpServer):
    """A push service and the one browser behind it."""

    def __init__(self, person, *statuses):
        left = list(statuses)
        super().__init__(lambda _: Response(left.pop(0) if left else 201))
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {name: base64.urlsafe_b64encode(raw).decode() for name, raw in [("p256dh", point), ("auth", self.auth)]}
        self.subscription = {"endpoint": f"{self.url}/push", "keys": keys}
        person.post("/push-subscriptions", **self.subscription)

    @property
    def shown(self):
        plain = [http_ece.decrypt(each.body, private_key=self.key, auth_secret=self.auth) for each in self.received]
        return [(each["title"], each["body"]) for each in map(json.loads, plain)]


@pytest.fixture(autouse=True)
def _allow_loopback(configure):
    configure(allow_private_hosts={"127.0.0.1"})


def test_a_message_is_pushed_fitted_encrypted_and_signed(team, me, settle):
    with Browser(me) as browser:
        me.post("/push-subscriptions", **browser.subscription)
        team.planned(write("answer", "😀" * 5000))
        settle()
    assert browser.shown == [("AI 助理", "😀" * 199 + "…")]

    fields = dict(each.strip().split("=", 1) for each in browser.received[0].headers["authorization"][6:].split(","))
    signed, _, signature = fields["t"].rpartition(".")
    numbers = (int.from_bytes(half) for half in (decode(signature)[:32], decode(signature)[32:]))
    key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decode(fields["k"]))
    key.verify(utils.encode_dss_signature(*numbers), signed.encode(), ec.ECDSA(hashes.SHA256()))
    assert (json.loads(decode(signed.split(".")[1]))["aud"], fields["k"]) == (browser.url, me.get("/push-key")["key"])


@pytest.mark.parametrize(
    ("status", "sent", "kept"), [(500, 2, 1), (429, 2, 1), (0, 2, 1), (403, 1, 1), (404, 1, 0), (410, 1, 0)]
)
def test_a_passing_failure_is_retried_and_only_a_gone_browser_is_dropped(site, me, settle, status, sent, kept):
    with Browser(me, status) as browser:
        site.call(push_to, me.id, "好")
        settle()
        site.pass_time(2)
        settle()
        assert (len(browser.shown), site.call(push_to, me.id, "好")) == (sent, kept)
        settle()


def test_a_hanging_endpoint_delays_nothing(team, me, settle):
    over = threading.Event()
    with Browser(me) as hanging, Browser(me) as other:
        hanging.respond = lambda _: over.wait(20) and Response(201)
        task = team.planned(write("answer", "好"))
        eventually(lambda: hanging.received and other.received and not task.status["can_stop"], 5)
        over.set()
        settle()


def test_a_subscription_ends_with_its_sign_in(site, me):
    with Browser(second := Person(site, me.email)):
        second.delete("/session")
        assert site.call(push_to, me.id, "好") == 0


def test_a_browser_belongs_to_whoever_subscribed_last_and_needs_real_keys(site, team, me):
    with Browser(me) as browser:
        team.person().post("/push-subscriptions", **browser.subscription)
        assert site.call(push_to, me.id, "好") == 0
        unreal = browser.subscription | {"keys": {"p256dh": "AAAA", "auth": "AAAA"}}
        assert me.request("POST", "/push-subscriptions", json=unreal).json()["code"] == "push_keys_invalid"
