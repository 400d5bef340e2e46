import ast
import tomllib
from pathlib import Path
from string import Formatter

import pytest
from pydantic import ValidationError

import backend
from backend.core.errors import Refusal
from backend.core.settings import Settings
from backend.core.strings import clean, one_line
from backend.core.terms import terms_of
from backend.core.texts import CATALOGUE
from backend.llm.failures import Cause


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def family(kind):
    return {kind.__name__}.union(*map(family, kind.__subclasses__()))


def test_both_languages_have_the_same_placeholders():
    assert [
        key for key, pair in CATALOGUE.items() if len({frozenset(placeholders(each)) for each in pair.values()}) > 1
    ] == []


def test_no_two_files_define_the_same_text():
    files = (Path(backend.__file__).parent / "core/texts").glob("*.toml")
    sections = [section for path in files for section in tomllib.loads(path.read_text("utf-8")).values()]
    assert sum(map(len, sections)) == len(CATALOGUE)


def test_every_text_that_the_source_names_exists_and_is_given_its_values(site):
    prefixes = dict.fromkeys(family(Refusal), "refusal.") | {"text": "", "Note": ""}
    named = [(f"refusal.model_{cause}", {"model"}) for cause in Cause]
    for path in Path(backend.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name(name), [ast.Constant(key), *_], keywords) if name in prefixes:
                    named.append((prefixes[name] + key, {each.arg for each in keywords}))
    assert len(named) > 100
    assert [key for key, given in named if key not in CATALOGUE or placeholders(CATALOGUE[key]["en"]) - given] == []


def test_cleaning_keeps_layout_and_drops_what_cannot_be_stored_or_read():
    assert clean("甲\x00\t乙\n\x1b[1;32m丙\x1b[0m\ud83d😀") == "甲\t乙\n丙\ufffd😀"


@pytest.mark.parametrize(
    ("text", "line"), [(" a\n b ", "a b"), ("一二三四五六", "一二三四…"), ("a b c d e f g", "a b…")]
)
def test_a_line_fits_its_limit(text, line):
    assert one_line(text, 5) == line


@pytest.mark.parametrize(("query", "text"), [("預算", "年度預算表"), ("reviews", "Reviewer"), ("ＳＱＬ", "寫sql查詢")])
def test_a_query_shares_its_terms_with_the_text_that_it_means(query, text):
    assert terms_of(query) & terms_of(text) == terms_of(query) != set()


def test_settings_are_read_from_a_file_as_windows_saves_it(tmp_path):
    lines = "COWORK_ALLOW_PRIVATE_HOSTS=A.test, b.test\r\nCOWORK_LEASE_SECONDS=0.5\r\nCOWORK_SMTP_URL=\r\n"
    (tmp_path / ".env").write_text(lines, "utf-8-sig")
    read = Settings(_env_file=tmp_path / ".env")
    assert (read.allow_private_hosts, read.lease_seconds, read.smtp_url) == ({"a.test", "b.test"}, 0.5, None)


@pytest.mark.parametrize("name", ["database_url", "redis_url", "smtp_url", "public_url", "time_zone", "lease_seconds"])
def test_a_wrong_setting_is_named_but_not_quoted(name):
    with pytest.raises(ValidationError, match=name) as error:
        Settings(_env_file=None, **{name: "hunter2"})
    assert name == "time_zone" or "hunter2" not in str(error.value)
