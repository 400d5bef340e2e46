"""Web Push's cryptography: the site's VAPID key, and a payload that only one browser can read."""

import base64
from functools import cache

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid
from pywebpush import WebPusher
from yarl import URL

from backend.core import clock
from backend.core.secrets import derive

SIGNATURE_SECONDS = 12 * 3600


@cache
def _private_key() -> ec.EllipticCurvePrivateKey:
    """It comes from the site's secret key, so every process has the same one."""
    return ec.derive_private_key(int.from_bytes(derive("web push")) >> 1, ec.SECP256R1())


def public_key() -> str:
    point = _private_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return base64.urlsafe_b64encode(point).decode().rstrip("=")


def authorization(endpoint: str, contact: str) -> dict[str, str]:
    claims = {
        "aud": str(URL(endpoint).origin()),
        "sub": contact,
        "exp": int(clock.after(SIGNATURE_SECONDS).timestamp()),
    }
    return Vapid(_private_key(), conf={"no-strict": True}).sign(claims)


def encrypt(p256dh: str, auth: str, payload: bytes) -> bytes:
    return WebPusher({"endpoint": "", "keys": {"p256dh": p256dh, "auth": auth}}).encode(payload)["body"]
