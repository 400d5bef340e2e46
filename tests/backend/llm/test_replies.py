import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.core.strings import clean_json
from backend.llm.failures import PASSING, ModelFailure
from backend.llm.mending import mend_completion, sound_reply
from backend.loop.transcript import StepKind, Transcript, stored
from tests.support.http_server import Response
from tests.support.model import completion, faults_of
from tests.support.providers import Provider, chunk, claude_events, events, gemini, streamed


def called(arguments="{}", name="f", **more):
    return {"id": "a", "type": "function", "function": {"name": name, "arguments": arguments}} | more


@pytest.fixture(params=["whole", "streamed"])
def answer(request, site):
    """The reply and the cost that come of a message."""

    def answer(message, finish_reason="stop", usage=None):
        whole = request.param == "whole"
        body = completion(message, finish_reason) | {"usage": usage}
        with Provider(body if whole else streamed(message, finish_reason=finish_reason, usage=usage)) as provider:
            return site.run(provider.ask(on_text=None if whole else lambda _: None))

    return answer


@pytest.fixture
def stream(site):
    def stream(*responses, name="openai/m", **options):
        with Provider(*responses) as provider:
            return site.run(provider.ask(name, **{"on_text": lambda _: None} | options))[0]

    return stream


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": [{"type": "text", "text": "你"}, "好"]}, "你好"),
        ({"content": {"text": "好"}}, "好"),
        ({"content": 42}, "42"),
        ({"content": None}, ""),
        ({}, ""),
        ({"content": None, "refusal": "No."}, "No."),
        ({"content": "a\x00b\ud83d"}, "ab\ufffd"),
        ({"content": "ok", "role": 7, "tool_calls": []}, "ok"),
        ({"content": "ok", "reasoning_content": ["x"], "annotations": 3, "audio": "x"}, "ok"),
    ],
)
def test_content_of_any_shape_becomes_clean_text(answer, message, text):
    reply, _ = answer(message)
    assert (reply.text, reply.calls) == (text, ())


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ({"a": 1}, {"a": 1}),
        (json.dumps('{"a": 1}'), {"a": 1}),
        ('```json\n{"a": 1}\n```', {"a": 1}),
        ('{"a": "two\nlines\\u0000\\ud83d"}', {"a": "two\nlines\ufffd"}),
        ('{"a": NaN}', {"a": None}),
        ("", {}),
        (None, {}),
        ('{"city": "Par', None),
        ("[1]", None),
        (7, None),
        pytest.param('{"a": ' + "9" * 5000 + "}", None, id="a huge number"),
        pytest.param('{"a":' * 5000 + "1" + "}" * 5000, None, id="very deep"),
        pytest.param('{"a":' * 252 + "1" + "}" * 252, None, id="too deep to store"),
    ],
)
def test_arguments_are_unwrapped_but_never_completed(answer, written, read):
    reply, _ = answer({"tool_calls": [called(written)]})
    assert [(each.name, each.arguments) for each in reply.calls] == [("f", read)]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ({"tool_calls": [called(id=None), called(id=""), called(id=5), called(id="\x00")]}, ["f"] * 4),
        ({"tool_calls": [called(), called(name="g")]}, ["f", "g"]),
        ({"tool_calls": [called(name="functions.f"), called(name="寄 信", id="b")]}, ["f", "___"]),
        ({"tool_calls": [called(name=None), called(name="n" * 99, id="b")]}, ["unnamed", "n" * 64]),
        ({"tool_calls": called()}, ["f"]),
        ({"tool_calls": [None, {"name": "f", "parameters": {}}]}, ["f"]),
        ({"function_call": {"name": "f", "arguments": "{}"}}, ["f"]),
    ],
)
def test_every_call_is_kept_with_an_id_of_its_own_and_a_valid_name(answer, message, names):
    reply, _ = answer(message)
    assert [(each.name, each.arguments) for each in reply.calls] == [(name, {}) for name in names]
    assert len({each.id for each in reply.calls if each.id}) == len(names)


@pytest.mark.parametrize(("reason", "cut_off"), [("length", True), ("max_tokens", True), ("eos", False), (3, False)])
def test_a_reply_that_hit_the_limit_is_marked(answer, reason, cut_off):
    assert answer({"content": "Half"}, reason)[0].cut_off is cut_off


@pytest.mark.parametrize("count", [700, "700", 700.0])
def test_reported_usage_is_charged(answer, count):
    usage = {"prompt_tokens": count, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": "x"}}
    _, cost = answer({"content": "ok"}, usage=usage)
    assert (cost.input_tokens, cost.output_tokens, cost.units) == (700, 30, 730)


@pytest.mark.parametrize(
    "usage", [None, "lots", *({"prompt_tokens": n, "completion_tokens": n} for n in (0, -5, 10**30, "x", None))]
)
def test_usage_that_cannot_be_true_is_estimated(answer, usage):
    assert 10 < answer({"content": "ok"}, usage=usage)[1].units < 200


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    "response",
    [
        Response(200, b"<html>Welcome</html>", {"Content-Type": "text/html"}),
        Response(200, b'{"choices": [{"mess', {"Content-Type": "application/json"}),
        Response(200, b""),
        Response(200, {"choices": []}),
        Response(200, [1]),
        Response(200, {"error": {"message": "Overloaded"}}),
        Response(0),
    ],
)
def test_a_body_that_is_no_reply_is_a_passing_failure(stream, response, on_text):
    with pytest.raises(ModelFailure) as failure:
        stream(response, on_text=on_text)
    assert failure.value.cause in PASSING


@pytest.mark.parametrize(
    ("name", "broken", "whole"),
    [
        ("openai/m", events(chunk({"content": "Ha"})), streamed({"content": "Whole"})),
        ("openai/m", events(chunk({"content": "Ha"}), '{"choi'), streamed({"content": "Whole"})),
        ("openai/m", events(chunk({"content": "Ha"}), {"error": {"message": "x"}}), streamed({"content": "Whole"})),
        ("hosted_vllm/m", events(chunk({"content": "Ha"})), streamed({"content": "Whole"})),
        (
            "anthropic/claude-sonnet-4-5",
            events(*claude_events({"type": "text", "text": "Ha"})[:3]),
            events(*claude_events({"type": "text", "text": "Whole"})),
        ),
        (
            "gemini/gemini-2.5-pro",
            events(gemini({"text": "Ha"}, finish_reason=None)),
            events(gemini({"text": "Whole"})),
        ),
    ],
)
def test_a_stream_that_ends_early_is_asked_for_again(stream, name, broken, whole):
    shown = []
    assert stream(broken, whole, name=name, seconds=10, on_text=shown.append).text == "Whole"
    assert shown[-2:] == ["", "Whole"]


def test_a_server_that_does_not_stream_is_understood(stream):
    reply = stream(completion({"content": "Whole", "tool_calls": [called(), called(id="b")]}))
    assert (reply.text, [each.id for each in reply.calls]) == ("Whole", ["a", "b"])


@pytest.mark.parametrize(
    ("first", "second"),
    [({"index": 0}, {"index": 1}), ({"index": 0}, {"index": 0}), ({}, {}), ({"index": None}, {"index": None})],
)
@pytest.mark.parametrize("ids", ["ab", [None, None]])
def test_the_pieces_of_streamed_calls_are_put_together(stream, first, second, ids):
    pieces = [
        called('{"n"', id=ids[0], **first),
        {"function": {"arguments": ": 1}"}, **first},
        called("", name="g", id=ids[1], **second),
        {"function": {"arguments": '{"n": 2}'}, **second},
    ]
    reply = stream(streamed(*({"tool_calls": [each]} for each in pieces)))
    assert [(each.name, each.arguments) for each in reply.calls] == [("f", {"n": 1}), ("g", {"n": 2})]


def test_a_name_that_comes_with_every_piece_makes_one_call(stream):
    reply = stream(streamed(*({"tool_calls": [called(each, index=0)]} for each in ("", '{"n"', ": 1}"))))
    assert [(each.name, each.arguments) for each in reply.calls] == [("f", {"n": 1})]


@pytest.mark.parametrize(
    "name", ["openai", "deepseek", "groq", "hosted_vllm", "lm_studio", "mistral", "openrouter", "xai"]
)
@pytest.mark.parametrize("streams", [False, True])
def test_other_providers_of_the_same_format_are_mended_too(stream, name, streams):
    message = {"content": [{"type": "text", "text": "ok"}], "tool_calls": [called({"a": 1}, id=5)]}
    reply = stream(
        streamed(message) if streams else completion(message), name=f"{name}/m", on_text=len if streams else None
    )
    assert (reply.text, reply.calls[0].arguments) == ("ok", {"a": 1})


texts = st.text(st.sampled_from('a好 \x00\ud83d{}":`'), max_size=6)
keys = st.sampled_from(["id", "name", "function", "arguments", "text"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | st.just(10**30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
fields = ["content", "tool_calls", "function_call", "reasoning_content", "thinking_blocks", "other"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(fields), values), values)
def test_any_message_can_be_stored_and_sent_back(message, usage):
    mended = mend_completion({"choices": [{"message": message}], "usage": usage})
    transcript = Transcript("t", "setup")
    for _ in range(2):
        used = {call.id for each in transcript.rounds for call in each.reply.calls}
        reply = sound_reply(mended["choices"][0]["message"], "stop", used)
        body = orjson.loads(orjson.dumps({"reply": stored(reply), "setup": "setup", "last": False}))
        assert [reply.text, body["reply"]["calls"]] == clean_json([reply.text, body["reply"]["calls"]])
        transcript.take(StepKind.REPLY, body)
        for call in reply.calls:
            transcript.take(StepKind.RESULT, {"call_id": call.id, "result": {}})
    assert faults_of({"messages": transcript.messages}) == []
