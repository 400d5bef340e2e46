"""Comparing versions of a workflow, and applying what a person changed in a form to the newest one."""

import difflib
from typing import Any

from backend.core.errors import Conflict
from backend.workflows.source import name_of, read_document, rewritten

_ABSENT = object()


def changed_lines(before: str, now: str) -> str:
    """All of them, unlike `sharing.history.differences`: the owner is asked to confirm each."""
    lines = list(difflib.unified_diff(before.splitlines(), now.splitlines(), lineterm="", n=2))
    return "\n".join("…" if line.startswith("@@") else line for line in lines[3:])


def edited(base: str, mine: Any, newest: str) -> str:
    """A three-way merge: `newest` with the changes from `base` to `mine`. Refused if both changed the same value."""
    return rewritten(newest, _merged(read_document(base).data, mine, read_document(newest).data))


def _merged(base: Any, mine: Any, theirs: Any) -> Any:
    if theirs in (base, mine):
        return mine
    if mine == base:
        return theirs
    all_three: list[Any] = [[] if base is _ABSENT else base, mine, theirs]
    if all(isinstance(each, dict) for each in all_three):
        return _merged_entries(*all_three)
    if all(isinstance(each, list) and len(_by_name(each)) == len(each) for each in all_three):
        return list(_merged_entries(*map(_by_name, all_three)).values())
    raise Conflict("workflow_changed_there")


def _by_name(items: list[Any]) -> dict[str, Any]:
    """Steps, inputs and fields. Entries with no name of their own are left out."""
    return {name: each for each in items if (name := name_of(each))}


def _merged_entries(base: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """In their order, with each new key of mine after the one that it follows in mine."""
    keys, own = list(theirs), list(mine)
    for index, key in enumerate(own):
        if key not in keys:
            keys.insert(keys.index(own[index - 1]) + 1 if index else 0, key)
    merged = {key: _merged(*(each.get(key, _ABSENT) for each in (base, mine, theirs))) for key in keys}
    return {key: value for key, value in merged.items() if value is not _ABSENT}
