"""Search terms that work alike on both databases, whose own tokenizers miss two-character Chinese words."""

import itertools
import re
import unicodedata

import sqlalchemy as sa

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_RUNS = re.compile(rf"([{_IDEOGRAPHS}]+)|([^\W_{_IDEOGRAPHS}]+)")
STEM_LENGTH = 5


def terms_of(text: str) -> set[str]:
    """Each pair of neighbouring Chinese characters, and the beginning of each word: "reviews" finds "reviewer"."""
    terms: set[str] = set()
    for characters, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            terms.add(word.removesuffix("s")[:STEM_LENGTH] or word)
        else:
            terms.update([first + second for first, second in itertools.pairwise(characters)] or [characters])
    return terms


def contains(column: object, words: str) -> sa.ColumnElement[bool]:
    """By a scan. The database lowers both sides, and on SQLite only their ASCII letters."""
    return sa.type_coerce(column, sa.Text).icontains(words.strip(), autoescape=True)
