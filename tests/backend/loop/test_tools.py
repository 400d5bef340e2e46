import json

import pytest

from backend.llm.rounds import Call
from backend.loop.tools import Arguments, Signature, ToolError
from backend.toolbox.catalogue import TOOLBOX


class Entry(Arguments):
    key: str
    note: str = "none"


class Sample(Arguments):
    """Does a
    thing."""

    entries: list[Entry]
    ids: list[str] | None = None
    count: int = 3


SAMPLE = Signature(name="sample", arguments=Sample)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"entries": '[{"key": 1}]'}, {"entries": [{"key": "1"}]}),
        ({"entries": {"key": "a", "note": ""}}, {"entries": [{"key": "a"}]}),
        ({"entries": [], "ids": "x", "count": "0"}, {"entries": [], "ids": ["x"], "count": 0}),
        ({"entries": [], "ids": [], "count": None, "other": 1}, {"entries": []}),
    ],
)
def test_arguments_are_read_as_they_were_meant(written, meant):
    assert SAMPLE.read(Call("a", "sample", written)).model_dump(exclude_unset=True) == meant


def test_an_error_names_each_wrong_argument():
    with pytest.raises(ToolError, match=r"entries\.0\.key: Field required; count: "):
        SAMPLE.read(Call("a", "sample", {"entries": [{}], "count": "many"}))


def test_a_schema_is_plain():
    text = {"type": "string"}
    entry = {"type": "object", "required": ["key"], "properties": {"key": text, "note": text}}
    lists = {"entries": {"type": "array", "items": entry}, "ids": {"type": "array", "items": text}}
    assert SAMPLE.definition["function"] == {
        "name": "sample",
        "description": "Does a thing.",
        "parameters": {"type": "object", "required": ["entries"], "properties": lists | {"count": {"type": "integer"}}},
    }


@pytest.mark.parametrize("name", TOOLBOX)
def test_every_tool_is_described_and_its_arguments_have_types(name):
    function = TOOLBOX[name].definition["function"]
    assert function["description"]
    assert all("type" in each for each in function["parameters"]["properties"].values())
    assert "$ref" not in json.dumps(function)
