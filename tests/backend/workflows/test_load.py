"""Heavy YAML and templates stay off the event loop. Every test fails if the loop is held up."""

import multiprocessing
import time

from tests.support.client import Workflow
from tests.support.waiting import eventually

NESTED = "{% for a in inputs.rows %}{% for b in inputs.rows %}{% if a == b %}.{% endif %}{% endfor %}{% endfor %}"
HEAVY = "name: n\ninputs: [{name: rows, type: list}]\nsteps:\n" + "".join(
    f'  - {{id: s{number}, on_error: continue, prompt: "{NESTED}"}}\n' for number in range(50)
)


def test_a_heavy_run_uses_no_time_of_the_server_lets_others_run_and_ends_when_stopped(team, me):
    workflow, light = Workflow(me, HEAVY), Workflow(team.person(), 'name: n\nresult: "{{ 1 + 1 }}"')
    run = workflow.run(rows=list(range(1000)))
    eventually(lambda: run.read()["steps"])
    assert light.run().result == 2
    run.conversation.stop()
    begun = len(run.read()["steps"])
    assert (run.ended()["status"], len(run.read()["steps"]) <= begun + 2 < 50) == ("stopped", True)


def test_a_long_workflow_is_read_by_another_process(team, me):
    source = "name: n\nresult:\n" + "".join(f'- "{{{{ {number} }}}}"\n' for number in range(3000))
    began = time.process_time()
    workflow = Workflow(me, source)
    assert time.process_time() - began < 0.5
    assert workflow.run().result == list(range(3000))


def test_a_worker_process_that_died_is_replaced(me):
    workflow = Workflow(me, 'name: n\nresult: "{{ 1 + 1 }}"')
    assert workflow.run().result == 2
    multiprocessing.active_children()[0].kill()
    assert workflow.run().result == 2
