"""The site's secret key, and what is sealed or signed with it."""

import base64
import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from backend.core.errors import Conflict
from backend.core.settings import settings

NOTICE_SECONDS = 600


def seal(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return _fernet().decrypt(sealed).decode()
    except InvalidToken:
        raise Conflict("secret_key_changed") from None


def seal_for(purpose: str, words: str) -> str:
    """For words that go through a browser. With a key for each purpose, no page can be made to show a secret."""
    return _fernet(purpose).encrypt(words.encode()).decode()


def unseal_for(purpose: str, sealed: str, seconds: int = NOTICE_SECONDS) -> str:
    try:
        return _fernet(purpose).decrypt(sealed.encode(errors="replace"), seconds).decode()
    except InvalidToken:
        return ""


def derive(purpose: str) -> bytes:
    """32 bytes that only this site can work out, different for each purpose."""
    return hmac.digest(_site_key(), purpose.encode(), "sha256")


def site_mark() -> str:
    """Tells this site from another, and gives nothing away."""
    return derive("site mark").hex()[:16]


def new_token() -> str:
    return secrets.token_urlsafe(32)


def fingerprint(token: str) -> str:
    """What is stored of a token, so that a copy of the database signs nobody in."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@cache
def _fernet(purpose: str = "sealing") -> Fernet:
    return Fernet(base64.urlsafe_b64encode(derive(purpose)))


def key_path() -> Path:
    return settings().folder() / "secret.key"


def adopt_key(key: bytes) -> None:
    """Make another site's key this one's. The one that it replaces is kept beside it."""
    if key_path().exists() and key_path().read_bytes() != key:
        key_path().rename(key_path().with_suffix(f".{site_mark()}.old"))
    key_path().touch(mode=0o600)
    key_path().write_bytes(key)
    _site_key.cache_clear()
    _fernet.cache_clear()


@cache
def _site_key() -> bytes:
    if given := settings().secret_key:
        return given.encode()
    path = key_path()
    if not path.exists():
        # Linked into place whole, so that two processes that start at once agree on one key.
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft, suppress(FileExistsError):
            draft.write(new_token().encode())
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_bytes().strip()
