"""The catalogue of every text that people read, with one TOML file for each feature.

An entry is `name = [Traditional Chinese, English]`, with its values in {braces}. Several files may add to one section.
"""

import tomllib
from enum import StrEnum
from pathlib import Path


class Language(StrEnum):
    """In the order of the catalogue's pairs."""

    CHINESE = "zh-TW"
    ENGLISH = "en"

    @property
    def in_english(self) -> str:
        """For prompts."""
        return "English" if self is Language.ENGLISH else "Traditional Chinese (zh-TW)"


CATALOGUE: dict[str, dict[Language, str]] = {
    f"{section}.{name}": dict(zip(Language, pair, strict=True))
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for section, entries in tomllib.loads(path.read_text("utf-8")).items()
    for name, pair in entries.items()
}


def text(key: str, language: Language, /, **values: object) -> str:
    return CATALOGUE[key][language].format(**values)


class Note:
    """An entry of the catalogue with its values, for a reader whose language is not yet known."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key, self.values = key, values

    def message(self, language: Language) -> str:
        return text(self.key, language, **self.values)
