import pytest

GOAL = '{"name": "set_goals", "arguments": {"goals": [{"key": "g", "title": "公告"}]}}'
END = '{"name": "end_run"}'


@pytest.mark.parametrize(
    "form", ["{}\n\n{}", "<tool_call>\n{}\n</tool_call><tool_call>{}</tool_call>", "```json\n{}\n{}\n```"]
)
def test_calls_that_a_model_writes_out_as_text_are_run(team, model, settle, form):
    task = team.started()
    model.run().say(form.format(GOAL, END))
    settle()
    assert ([each["title"] for each in task.sidebar["goals"]], task.written, model.held) == (["公告"], [], [])


@pytest.mark.parametrize("text", [f"For example: {GOAL}", GOAL[:-2], '{"name": "Ada", "arguments": {}}', "[1]"])
def test_other_text_with_json_in_it_stays_text(team, model, settle, text):
    task = team.started()
    model.run().say(text)
    settle()
    assert (task.sidebar["goals"], task.written) == ([], [("answer", text)])
