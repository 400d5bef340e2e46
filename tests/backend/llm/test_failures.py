import time
from datetime import timedelta
from email.utils import format_datetime

import pytest

from backend.core import clock
from backend.core.texts import Language
from backend.llm import gateway
from backend.llm.failures import Cause, ModelFailure
from tests.support.client import SITE_KEY
from tests.support.http_server import Response
from tests.support.model import completion
from tests.support.providers import Provider

MODELS = ["openai/m", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro"]


def error(status, message="Failed.", **headers):
    return Response(status, {"error": {"message": message, "type": "error", "code": status}}, headers)


@pytest.fixture
def failure(site, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_BACK_OFF_SECONDS", 0.001)

    def failure(response, name="openai/m", **options):
        with Provider(response) as provider, pytest.raises(ModelFailure) as caught:
            site.run(provider.ask(name, **options))
        return caught.value, len(provider.received)

    return failure


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("response", "cause", "attempts"),
    [
        (error(401, f"Incorrect API key: {SITE_KEY[:9]}***"), Cause.KEY, 1),
        (error(404), Cause.UNKNOWN_MODEL, 1),
        (error(400, f"Bad field for {SITE_KEY}"), Cause.REFUSED, 1),
        (error(400, "gemma does not support tools"), Cause.NO_TOOLS, 1),
        (error(429), Cause.RATE_LIMIT, 5),
        (error(503), Cause.SERVER, 5),
        (Response(502, b"<html>Bad gateway</html>"), Cause.SERVER, 5),
    ],
)
def test_a_failure_names_its_cause_and_only_a_passing_one_is_retried(failure, name, response, cause, attempts, on_text):
    failed, asked = failure(response, name, seconds=10, on_text=on_text)
    assert (failed.cause, asked) == (cause, attempts)
    assert not any(word in failed.message(language) for language in Language for word in (SITE_KEY[:9], "litellm"))


@pytest.mark.parametrize(
    ("name", "response", "cause"),
    [
        (MODELS[0], error(400, "This model's maximum context length is 8192 tokens."), Cause.TOO_LONG),
        (MODELS[1], error(400, "prompt is too long: 250000 tokens > 200000 maximum"), Cause.TOO_LONG),
        (
            MODELS[2],
            error(400, "The input token count (2) exceeds the maximum number of tokens allowed (1)."),
            Cause.TOO_LONG,
        ),
        (MODELS[2], error(400, "API key not valid. Please pass a valid API key."), Cause.KEY),
        (
            MODELS[0],
            Response(429, {"error": {"message": "You exceeded your quota.", "code": "insufficient_quota"}}),
            Cause.UNPAID,
        ),
        (MODELS[1], error(400, "Your credit balance is too low to access the Anthropic API."), Cause.UNPAID),
        (MODELS[2], error(429, "You exceeded your current quota. Please retry in 20s."), Cause.RATE_LIMIT),
        (MODELS[0], Response(200, {"error": {"message": "No auth", "code": 401}}), Cause.KEY),
        *((name, Response(0), Cause.UNREACHABLE) for name in MODELS),
    ],
)
def test_each_providers_own_words_are_understood(failure, name, response, cause):
    assert failure(response, name)[0].cause is cause


@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_that_outlasts_the_time_limit_is_not_begun(failure, name, as_date, on_text):
    wait = format_datetime(clock.now() + timedelta(seconds=120), usegmt=True) if as_date else "120"
    failed, asked = failure(error(429, **{"Retry-After": wait}), name, seconds=10, on_text=on_text)
    assert (failed.retry_after, asked) == (pytest.approx(120, abs=10), 1)


def test_a_retry_waits_as_long_as_it_is_told(site, failure):
    with Provider(error(429, **{"Retry-After": "0.3"}), completion({"content": "ok"})) as provider:
        began = time.monotonic()
        assert site.run(provider.ask(seconds=10))[0].text == "ok"
    assert time.monotonic() - began >= 0.3


def test_nothing_is_retried_after_a_stop(failure):
    async def stopped():
        return True

    assert failure(error(500), seconds=10, stopped=stopped)[1] == 1


@pytest.mark.parametrize("name", [*MODELS, "hosted_vllm/m", "openrouter/m", "deepseek/m", "ollama_chat/m"])
@pytest.mark.parametrize("key", [None, SITE_KEY])
def test_keys_in_the_environment_are_never_sent(site, monkeypatch, name, key):
    for prefix in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "HOSTED_VLLM", "OPENROUTER", "DEEPSEEK", "OLLAMA"):
        monkeypatch.setenv(f"{prefix}_API_KEY", "made-up-value")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "made-up-value")
    with Provider(error(400)) as provider, pytest.raises(ModelFailure):
        site.run(provider.ask(name, key=key))
    assert provider.received
    assert "made-up-value" not in str(provider.received)
    assert (SITE_KEY in str(provider.received)) is bool(key)
