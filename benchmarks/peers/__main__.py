"""`python -m benchmarks.peers [quick]` prints Markdown tables. It needs Linux and the dependency group `peers`."""

import bisect
import os
import statistics
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks.peers.engines import TASKS_A_PERSON, Cowork, Model, Peer
from benchmarks.peers.work import ROUNDS, SUBTASKS, TOOL_ROUNDS

SAMPLES, TASKS_A_SAMPLE, LOAD_SAMPLES, LOAD_TASKS, THOUGHT_SECONDS = 9, 12, 3, 300, 2
QUICK = "quick" in sys.argv


def one_at_a_time(engine, figures, **settings):
    """Cowork asks the model a little more often, for a title and at each subtask's end. That counts as overhead."""
    before = engine.cpu()
    report = engine.do(TASKS_A_SAMPLE, **settings)
    used = (engine.cpu() - before) * 1000
    figures["CPU a model round, ms"].append(used / TASKS_A_SAMPLE / ROUNDS)
    gaps = statistics.quantiles([gap * 1000 for _, gap in report["gaps"]], n=20)
    figures["gap to a subtask's next request, p50, ms"].append(gaps[9])
    figures["the same, p95, ms"].append(gaps[18])


def under_load(engine, figures):
    """Only the first sample tells of memory, since a process keeps what it has once had."""
    sizes, ended = [engine.memory()], threading.Event()

    def watch():
        while not ended.wait(0.5):
            sizes.append(engine.memory())

    threading.Thread(target=watch).start()
    report = engine.do(LOAD_TASKS, LOAD_TASKS, delay=THOUGHT_SECONDS)
    ended.set()
    figures[f"{LOAD_TASKS * SUBTASKS} subtasks at once: over the ideal, s"].append(
        report["seconds"] - (TOOL_ROUNDS + 3) * THOUGHT_SECONDS
    )
    figures["memory a running subtask, KB"][:] = figures["memory a running subtask, KB"] or [
        (max(sizes) - sizes[0]) / 1024 / LOAD_TASKS / SUBTASKS
    ]


def repeated_share(prompts):
    """Of all characters, those in a prefix that an earlier request had too."""
    earlier, repeated = [], 0
    for prompt in prompts:
        place = bisect.bisect(earlier, prompt)
        repeated += max(
            (len(os.path.commonprefix([prompt, each])) for each in earlier[max(place - 1, 0) : place + 1]), default=0
        )
        earlier.insert(place, prompt)
    return repeated / sum(map(len, prompts))


def shown(samples):
    median = statistics.median(samples)
    digits = 2 if median < 10 else 1 if median < 100 else 0
    return f"{median:.{digits}f}" + (f" ({min(samples):.{digits}f}–{max(samples):.{digits}f})" if samples[1:] else "")


with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
    model, people = Model(stack), 1 if QUICK else LOAD_TASKS // TASKS_A_PERSON
    ours = [
        Cowork(stack, model, Path(folder, str(embedded)), embedded=embedded, people=people)
        for embedded in (False, True)
    ]
    peers = [Peer(stack, model, "LangGraph", "on_langgraph"), Peer(stack, model, "Pydantic AI on DBOS", "on_dbos")]
    results = {engine: defaultdict(list) for engine in (*ours, *peers)}
    variants = [
        (name, Cowork(stack, model, Path(folder, provider), provider=provider), settings, defaultdict(list))
        for name, provider, settings in (
            ("with `search_documents` as the tool", "openai", {"searches": True}),
            ("through `acompletion`", "hosted_vllm", {}),
        )
    ]
    engines = {engine: {} for engine in results} | {engine: settings for _, engine, settings, _ in variants}
    for engine, settings in engines.items():
        engine.do(10, **settings)
    stored = {engine: engine.stored_bytes() for engine in engines}
    for engine, settings in engines.items():
        engine.do(5, **settings)
    for _ in range(samples := 3 if QUICK else SAMPLES):
        for engine, figures in results.items():
            one_at_a_time(engine, figures)
        for _, engine, settings, figures in variants:
            one_at_a_time(engine, figures, **settings)
    for engine, figures in results.items():
        figures["database bytes a task, KB"].append(
            (engine.stored_bytes() - stored[engine]) / 1024 / (samples * TASKS_A_SAMPLE + 5)
        )
    for sample in range(0 if QUICK else LOAD_SAMPLES):
        for engine in (*ours, *(peers[:1] if sample else peers)):  # DBOS takes minutes, and is far from the best
            under_load(engine, results[engine])
    print(
        "| median (least–most) |",
        " | ".join(each.name for each in results),
        "| Cowork to the best peer |\n|" + " --- |" * 6,
    )
    for name in results[ours[0]]:
        ratio = statistics.median(results[ours[0]][name]) / min(
            statistics.median(results[each][name]) for each in peers
        )
        print(f"| {name} |", " | ".join(shown(each[name]) for each in results.values()), f"| {ratio:.2f}× |")
    shares = [f"{repeated_share(each.do(1, keeps=True)['prompts']):.0%}" for each in results]
    print("| input that repeats an earlier request's prefix, in one task |", " | ".join(shares), "| |")
    print("\n| Cowork |", " | ".join(variants[0][3]), "|\n|" + " --- |" * 4)
    for name, engine, _, figures in variants:
        print(f"| {name} |", " | ".join(map(shown, figures.values())), "|")
        engine.check()
    for each in ours:
        each.check()
