"""The task: a coordinator delegates 3 subtasks, and each makes 5 tool rounds with 1 KB results and then an answer."""

import asyncio
import gc
import json
import random
import re
import sys
from pydoc_data.topics import topics

import uvloop

SUBTASKS, TOOL_ROUNDS = 3, 5
ROUNDS = SUBTASKS * (TOOL_ROUNDS + 1) + 2  # with the coordinator's first and last
TOOLS = [
    "search_documents",
    "list_documents",
    "read_document",
    "create_document",
    "append_to_document",
    "list_tables",
    "send_email",
]
INSTRUCTIONS = (
    "You help the purchasing office of a mid-sized maker of tea equipment. Compare offers on total cost over three "
    "years, and not on list price. Quote figures exactly as their sources give them, and name each source. "
)
INSTRUCTIONS += " ".join(
    f"Rule {n}: suppliers of class {n * 37 % 101} need {n % 4 + 2} written offers before {n % 12 + 1}/{n % 28 + 1}."
    for n in range(1, 27)
)
REQUEST = "Please compare the three suppliers' latest offers against our notes, and tell me which to choose and why."
_REFERENCE = " ".join(re.findall(r"[A-Za-z][a-z]*[,.]?", " ".join(topics.values())))


def prose(seed, length):
    """Real text, which differs with the seed: a piece of Python's own language reference."""
    start = random.Random(seed).randrange(len(_REFERENCE) - length)
    return _REFERENCE[start : start + length]


def serve(run_task, set_up):
    """A peer's process. Each line on its input starts that many tasks at once, and is answered when they have ended."""

    async def main():
        database_url, api_base, tools = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
        engine = await set_up(database_url, api_base, tools)
        gc.freeze()
        print("ready", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            await asyncio.gather(*(run_task(engine, name) for name in line.split()))
            print("done", flush=True)

    uvloop.run(main())
