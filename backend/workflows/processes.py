"""Reading YAML and rendering templates in worker processes, of which one person uses one at a time.

In a thread this work would hold the GIL, and slow every other request. `formats.apart` forks for each job, which is too
slow for the thousands of small templates of one run. Never await these inside a transaction: they may have to queue.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache
from typing import Any, TypeVar, TypeVarTuple

from backend.core.errors import BadInput, Refusal
from backend.core.fairness import FairLimiter
from backend.core.texts import Language
from backend.workflows.plan import Given, Plan, plan_of
from backend.workflows.source import MAX_NESTING
from backend.workflows.templates import filled

PROCESSES = max(2, min(4, os.cpu_count() or 1))
PLANS_KEPT = 128

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_slots = FairLimiter(PROCESSES, per_person=1)
_plans = OrderedDict[str, Plan]()


class _Relayed(BadInput):
    """A worker process's refusal, as its text in each language. Not every refusal can be unpickled."""

    def __init__(self, key: str, texts: Mapping[Language, str]) -> None:
        super().__init__(key)
        self.texts = texts

    def __reduce__(self) -> tuple[Any, ...]:
        return _Relayed, (self.key, self.texts)

    def message(self, language: Language) -> str:
        return self.texts[language]


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"), _set_up_worker)


def _set_up_worker() -> None:
    """A worker ignores Ctrl-C, which is for the server, and ends when the server does, even by SIGKILL."""

    def end_with_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_server, daemon=True).start()


def _call(function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    try:
        return function(*arguments)
    except Refusal as refusal:
        raise _Relayed(refusal.key, {language: refusal.message(language) for language in Language}) from None


async def run_in_process(
    person_id: str, function: Callable[[*Ts], T], *arguments: *Ts, check: Callable[[], Awaitable[None]] | None = None
) -> T:
    """Call a function that has no effect: if a worker has died, it is called again in a new pool.

    `check` is awaited when its turn has come, and raises if the result is no longer wanted.
    """
    async with _slots.slot(person_id):
        if check:
            await check()
        pool, run = _pool(), asyncio.get_running_loop().run_in_executor
        try:
            return await run(pool, _call, function, arguments)
        except RecursionError:  # from pickling the arguments
            raise BadInput("yaml_too_deep", limit=MAX_NESTING) from None
        except BrokenProcessPool:
            if _pool() is pool:
                _pool.cache_clear()
        return await run(_pool(), _call, function, arguments)


async def planned(person_id: str, source: str) -> Plan:
    plan = _plans[source] = _plans.pop(source, None) or await run_in_process(person_id, plan_of, source)
    if len(_plans) > PLANS_KEPT:
        _plans.popitem(last=False)
    return plan


async def render(person_id: str, given: Given, values: Mapping[str, Any], check: Callable[[], Awaitable[None]]) -> Any:
    """Only the values that it uses are sent."""
    used = {
        **values,
        "inputs": {name: each for name, each in values["inputs"].items() if given.uses_input(name)},
        "steps": {name: values["steps"][name] for name in given.parts_of("steps")},
    }
    return await run_in_process(person_id, filled, given.written, used, given.is_condition, check=check)
