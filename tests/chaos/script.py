"""What the model says. Every reply puts its own mark on all that it does, so each effect can be traced to it."""

import json
import re

from tests.support.model import call, delegate, email, goal, write

# A message is `Task t7, request m1: note mail`, with one word for each subtask.
REQUEST = re.compile(r"Task (t\d+), request (m\d+):([ a-z]*)")
TASK = re.compile(r"Task (t\d+)")
MARK = re.compile(r"<(\d+)>")
WORKFLOW = """
name: Flow
inputs: [{name: mark}]
steps:
  - {id: page, tool: create_document, with: {title: "Flow {{ inputs.mark }}", markdown: "# Flow"}}
  - id: each
    for_each: [note, mail]
    steps:
      - id: ask
        prompt: "{{ inputs.mark }} # Your subtask: {{ item }}"
        tools: [record_output, send_email]
"""
STOPPED = re.compile("left_unread_by_a_stop|已停止工作")


def request_text(task, number, parts):
    return f"Task {task}, request m{number}: {' '.join(parts)}".strip()


def section(briefing, heading):
    lines = briefing.partition(f"## {heading}")[2].partition("\n#")[0].splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def new_messages(briefing):
    return [each["text"] for each in section(briefing, "Messages") if each.get("new")]


def coordinate(task, briefing, earlier_rounds, mark, _tools):
    if earlier_rounds:
        return [call("end_run")]
    goals, subtasks, calls = section(briefing, "Goals"), section(briefing, "Subtasks"), []
    requests = [REQUEST.match(text).groups() for text in new_messages(briefing)]
    for _, key, parts in requests:
        if parts and key not in [each["key"] for each in goals]:
            calls.append(goal(key, f"Task {task}"))
            calls += [delegate(f"{part} {key}.{n} {mark}", goal=key) for n, part in enumerate(parts.split())]
    if not all(parts for *_, parts in requests):
        calls.append(write("answer", f"Noted {mark}"))
    unfinished = {each["goal"] for each in subtasks if each["status"] not in ("done", "failed")}
    for each in goals:
        if each["status"] == "active" and each["key"] not in unfinished:
            calls.append(write("goal_done", f"Done {each['key']} {mark}", goal=each["key"]))
    # A run that delegates has a second round, so that it is at work together with its subtasks.
    return calls if any(each["function"]["name"] == "delegate" for each in calls) else [*calls, call("end_run")]


def do_subtask(task, brief, earlier_rounds, mark, tools):
    """No calls: it is time for the summary."""
    if earlier_rounds:
        return []
    note = call("record_output", title=f"Note {mark}", text="Noted.")
    return {
        "flow": [call(flow, mark=f"Task {task} {mark}") for flow in tools if flow.startswith("wfl_")],
        "note": [note],
        "page": [call("create_document", title=f"Page {mark}", markdown="# Page"), note],
        "table": [call("create_table", title=f"Table {mark}", columns=[{"name": "a", "type": "text"}])],
        "mail": [note, email(subject=f"Task {task} {mark}")],
    }[re.search(r"# Your subtask: (\w+)", brief)[1]]
