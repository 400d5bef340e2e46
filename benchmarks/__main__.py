"""`python -m benchmarks [NAME ...]` prints a Markdown table."""

import sys
import tempfile
from pathlib import Path

from benchmarks import crowd, engine, growth, history, pages, tables, tools, wide, workflows

MEASUREMENTS = {
    "push": pages.push,
    "opening": pages.opening,
    "record": pages.record,
    "weight": pages.weight,
    "crowd": crowd.crowd,
    "daily": history.daily,
    "length": history.length,
    "waking": engine.waking,
    "growth": growth.growth,
    "tables": tables.tables,
    "workflows": workflows.workflows,
    "tools": tools.tools,
    "features": wide.features,
    "screens": wide.screens,
    "commands": wide.commands,
}

print("| what | median ms (p10–p90) | baseline | median ms (p10–p90) | ratio | target |\n|" + " --- |" * 6)
for name in sys.argv[1:] or MEASUREMENTS:
    with tempfile.TemporaryDirectory() as folder:
        for figure in MEASUREMENTS[name](Path(folder)):
            print(figure, flush=True)
