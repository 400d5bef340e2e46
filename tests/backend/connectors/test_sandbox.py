import pytest

from backend.connectors import sandbox
from tests.support.model import call


def python(code):
    return call("run_python", code=code)


def test_a_script_reads_what_the_agent_may_and_nothing_else(team, me, at_work, monkeypatch):
    monkeypatch.setattr(sandbox, "CELLS_AT_ONCE", 40)
    rows = "金額,日期\n" + "".join(f"{number},2026-01-02\n" for number in range(1, 101))
    shared, closed = (me.upload("/tables/import", rows.encode())["id"] for _ in range(2))
    agent, notes = team.agent(tools=["run_python"]), me.attach("備註".encode())
    me.share(shared, {f"agent:{agent}": "view"})
    read, refused, withheld = at_work(agent=agent, attached=[notes]).do(
        python(f"r = read_table('{shared}')\nprint(sum(x['金額'] for x in r), r[0]['日期'], read_text('{notes}'))"),
        python(f"print(read_table('{closed}'))"),
        python(f"print(read_text('{me.attach(b'other')}'))"),
    )
    assert (read, list(refused), list(withheld)) == ({"printed": "5050 2026-01-02 備註\n"}, ["error"], ["error"])


def test_a_script_has_no_files_network_or_environment(at_work, tmp_path, monkeypatch):
    monkeypatch.setenv("OUR_OWN_SECRET", "hush")
    (file := tmp_path / "file").write_text("hush")
    scripts = [
        f"print(open('{file}').read())",
        f"from pathlib import Path\nPath('{file}').write_text('changed')",
        "import os\nprint(os.environ['OUR_OWN_SECRET'])",
        "import socket",
        "import subprocess",
    ]
    results = at_work("run_python").do(*map(python, scripts))
    assert ([list(each) for each in results], file.read_text()) == ([["error"]] * len(scripts), "hush")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "time"),
        ("x = [0] * 10**9", "memory"),
        ("while True: print('x' * 10000)", "memory"),
        ("def f(): f()\nf()", "recursion"),
        ("print(1", "syntax"),
    ],
)
def test_a_runaway_script_is_a_tool_error_and_the_next_one_runs(at_work, monkeypatch, code, cause):
    monkeypatch.setattr(sandbox, "SECONDS", 1)
    failed, fine = at_work("run_python").do(python(code), python("6 * 7"))
    assert (cause in failed["error"].lower(), fine) == (True, {"printed": "42"}), failed
