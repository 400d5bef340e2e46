"""Providers take at most 128 tools. Past that an agent searches its outside tools, and calls them through one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import Field

from backend.conversations.workplace import Workplace
from backend.core.database import Transaction
from backend.core.prompts import to_json
from backend.core.strings import Words
from backend.core.terms import terms_of
from backend.everyday.groups import AgentTool
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE, USE_TOOL, Arguments, Tool

MAX_LISTED = 80  # which leaves room for all of our own
MAX_CHARACTERS = 100_000
FOUND = 8


class FindTools(Arguments):
    """You have more tools, of the company's own systems, than are listed. Find them, and call one with use_tool."""

    query: Words = Field("", description="A few words for what it should do, or its name. Leave out to list all names.")


def within_limits(tools: list[AgentTool]) -> list[AgentTool]:
    if len(tools) > MAX_LISTED or sum(len(to_json(each.definition)) for each in tools) > MAX_CHARACTERS:
        tools = [replace(each, listed=False) for each in tools]
    if hidden := [each for each in tools if not each.listed]:
        return [*tools, Tool(name="find_tools", arguments=FindTools, run=partial(_find, hidden)), USE_TOOL]
    return tools


async def _find(tools: Sequence[AgentTool], _db: Transaction, _place: Workplace, search: FindTools) -> Json:
    wanted, functions = terms_of(search.query), [each.definition["function"] for each in tools]

    def score(function: Json) -> int:
        in_name, in_description = (len(wanted & terms_of(function[part])) for part in ("name", "description"))
        return 100 * (function["name"] == search.query.strip()) + 2 * in_name + in_description

    best = sorted(filter(score, functions), key=score, reverse=True)[:FOUND]
    while best[1:] and len(to_json(best)) > SHOWN_AT_ONCE - 100:
        best.pop()
    return (
        {"tools": best} if best else {"names": [each["name"] for each in functions], "next": "Search for one by name."}
    )
