"""Refusals: what a page, the API and a tool all say when they will not do something."""

from collections.abc import Mapping
from typing import Any, ClassVar

from backend.core.texts import CATALOGUE, Language, text


class Refusal(Exception):
    """Names an entry of the catalogue's `refusal` section, so that it is read in the reader's language."""

    status: ClassVar[int]

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key, self.values = key, values

    def message(self, language: Language) -> str:
        return text(f"refusal.{self.key}", language, **self.values)


class SignedOut(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    """Also for what the caller may not see, so that the two look alike."""

    status = 404

    def __init__(self, key: str = "not_found", /, **values: object) -> None:
        super().__init__(key, **values)


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class BadInput(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429


class BadField(BadInput):
    """One of Pydantic's errors. It never quotes the value, which may be a key or a password."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        key = f"field_{error['type']}"
        super().__init__(key if f"refusal.{key}" in CATALOGUE else "field_invalid", **error.get("ctx", {}))
        self.field = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "body")

    def message(self, language: Language) -> str:
        label = CATALOGUE.get(f"field.{self.field}", {}).get(language, self.field)
        return text(f"refusal.{self.key}", language, field=label, **self.values)
