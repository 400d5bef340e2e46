"""The direct way must be indistinguishable from `litellm.acompletion`."""

import pytest

from backend.llm import library
from backend.llm.failures import ModelFailure
from tests.support.http_server import Response
from tests.support.model import completion
from tests.support.providers import QUESTION, Provider

CALL = {"id": "call_1", "type": "function", "function": {"name": "f", "arguments": '{"名": 1}'}}
CACHED = {"prompt_tokens": 2000, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 1024}}
HISTORY = [
    *QUESTION,
    {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": "結果"},
    {"role": "assistant", "content": "", "tool_calls": [CALL | {"id": "call_2__thought__c2ln"}]},
    {"role": "tool", "tool_call_id": "call_2__thought__c2ln", "content": "{}"},
    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,AAAA"}}]},
]


def error(status, message="Failed.", code=None, **headers):
    return Response(status, {"error": {"message": message, "type": "error", "code": code}}, headers)


@pytest.fixture
def both_ways(site, monkeypatch):
    """What was sent and what came of it: the direct way, and then through `acompletion`."""
    litellm = site.run(library.loaded())

    def one_way(response, name, options):
        with Provider(response) as provider:
            try:
                outcome = site.run(provider.ask(name, **options))
            except ModelFailure as failure:
                outcome = failure.cause, failure.detail, failure.retry_after
        return [(each.path, each.headers["authorization"]) for each in provider.received], provider.bodies, outcome

    def both_ways(response, name="openai/m", **options):
        with monkeypatch.context() as patched:
            patched.setattr(litellm, "acompletion", None)
            direct = one_way(response, name, options)
        with monkeypatch.context() as patched:
            patched.setattr(library, "completion", lambda given, _: litellm.acompletion(**given))
            return direct, one_way(response, name, options)

    return both_ways


@pytest.mark.parametrize(
    "name", ["openai/m", "openai/org/qwen3", "openai/gemini-2.5-pro", "openai/gpt-4o", "openai/o3", "openai/gpt-5"]
)
@pytest.mark.parametrize("options", [{}, {"last": True}, {"deep": True, "messages": HISTORY, "temperature": 0.2}])
def test_the_request_is_the_same(both_ways, name, options):
    direct, usual = both_ways(completion({"content": "好"}), name, **options)
    assert (direct, len(direct[1])) == (usual, 1)


@pytest.mark.parametrize("name", ["openai/m", "openai/gemini-2.5-pro", "openai/o1-mini", "openai/gpt-5"])
def test_a_growing_transcript_is_sent_the_same_though_each_message_is_transformed_once(both_ways, name):
    sent = []
    for length in (2, 4, 4, 5, 6, 7):
        direct, usual = both_ways(completion({"content": "好"}), name, messages=HISTORY[:length], sent=sent)
        assert (direct, len(sent)) == (usual, length)


@pytest.mark.parametrize(
    "response",
    [
        completion({"content": None, "tool_calls": [CALL]}) | {"usage": CACHED},
        completion({"content": "<think>Hm.</think>好"}),
        completion({"content": "好", "reasoning_content": "Hm."}) | {"usage": None},
        completion({"content": ["not", "text"]}),
        {"choices": []},
        {"error": {"message": "Busy.", "code": 429}},
        Response(200, b"<html>A sign-in page</html>"),
        Response(0),
        Response(307, headers={"Location": "/elsewhere"}),
        Response(502, b"<html>Bad gateway</html>"),
        error(400, "This model's maximum context length is 8192 tokens."),
        error(400, "Unknown field."),
        error(401),
        error(404),
        error(422),
        error(422, '{"detail": [{"loc": ["body", "tools"], "msg": "Extra inputs are not permitted"}]}'),
        error(429, **{"Retry-After": 7}),
        error(429, "You exceeded your current quota.", "insufficient_quota"),
        error(503),
    ],
)
def test_the_reply_its_cost_and_any_failure_are_the_same(both_ways, response):
    direct, usual = both_ways(response, "openai/gpt-4o", listed=True)
    assert direct == usual


def test_a_model_that_litellm_asks_in_another_format_is_left_to_it(site):
    with Provider(Response(400)) as provider, pytest.raises(ModelFailure):
        site.run(provider.ask("openai/o3-pro"))
    assert [each.path.rpartition("/")[2] for each in provider.received] == ["responses"]


def test_without_an_address_it_is_openais_own(site):
    site.run(library.loaded())
    way = library._direct().way_for({"model": "openai/gpt-4o", "api_base": None})
    assert way.address == "https://api.openai.com/v1/chat/completions"
