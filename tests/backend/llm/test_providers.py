import json

import pytest

from backend.core.credits import to_credits
from backend.core.errors import BadInput
from tests.support.client import unique
from tests.support.http_server import Response
from tests.support.model import completion, delegate
from tests.support.providers import Provider, claude, claude_events, events, gemini
from tests.support.waiting import eventually

CLAUDE, GEMINI = "anthropic/claude-sonnet-4-5", "gemini/gemini-3.1-pro-preview"
EMAIL = {"to": ["buyer@example.com"], "subject": "報價", "body": "請見報價。"}
THINKING = [
    {"type": "thinking", "thinking": "I should \x1bwrite.", "signature": "c2lnbmVk"},
    {"type": "redacted_thinking", "data": "aGlkZGVu"},
]
CLAUDE_CALLS = [*THINKING, {"type": "tool_use", "id": "toolu_1", "name": "send_email", "input": EMAIL}]
GEMINI_CALLS = {"functionCall": {"name": "send_email", "args": EMAIL}, "thoughtSignature": "c2lnbmVk"}
OK = {"type": "text", "text": "ok"}


@pytest.fixture
def after_a_card(team, model, settle, mailbox):
    """The request with which an agent on this provider goes on, once its card is approved."""

    def after_a_card(name, first, mode, change=None, next_model="anthropic/claude-opus-4-5"):
        def respond(received):
            if b"send_email" not in received.body or b"sent_to" in received.body:
                return Response(400)
            return first if isinstance(first, Response) else Response(200, first)

        with Provider() as provider:
            provider.respond = respond
            models = [team.add_model(litellm_model=each, api_base=provider.url) for each in (name, next_model)]
            agent = team.agent(name=unique("expert"), default_model=models[0], tools=["send_email"])
            if mode == "chat":
                task = team.conversation(agent=agent, mode="chat")
            else:
                task = team.planned(delegate("寄信", expert_id=agent))
                model.always("run", lambda each: each.end())
            [card] = eventually(lambda: task.cards)
            if change == "thinking":
                team.me.patch(task.path, thinking="deep")
            elif change == "model":
                team.me.patch(f"/agents/{agent}", allowed_models=models[1:])
            task.answer(card, "approve")
            resumed = eventually(lambda: [each for each in provider.bodies if "sent_to" in str(each)])[0]
            task.stop()
            settle()
        return resumed

    return after_a_card


@pytest.mark.parametrize("mode", ["task", "chat"])
def test_claudes_signed_thinking_is_sent_back_whole_after_a_card(after_a_card, mode):
    body = after_a_card(
        CLAUDE, events(*claude_events(*CLAUDE_CALLS)) if mode == "chat" else claude(*CLAUDE_CALLS), mode
    )
    assert (body["messages"][1]["content"], body["thinking"]["type"]) == (CLAUDE_CALLS, "enabled")


@pytest.mark.parametrize("mode", ["task", "chat"])
def test_geminis_signature_is_sent_back_after_a_card(after_a_card, mode):
    body = after_a_card(GEMINI, events(gemini(GEMINI_CALLS)) if mode == "chat" else gemini(GEMINI_CALLS), mode)
    assert [part.get("thoughtSignature") for part in body["contents"][1]["parts"]] == ["c2lnbmVk"]


@pytest.mark.parametrize("change", ["thinking", "model"])
def test_signed_thinking_is_left_out_once_the_setup_has_changed(after_a_card, change):
    body = after_a_card(CLAUDE, claude(*CLAUDE_CALLS), "task", change)
    assert (body["messages"][1]["content"], body.get("thinking")) == (CLAUDE_CALLS[2:], None)


def test_geminis_signature_does_not_go_to_another_provider(after_a_card):
    assert "c2lnbmVk" not in str(after_a_card(GEMINI, gemini(GEMINI_CALLS), "task", "model", "openai/m"))


def test_a_model_that_has_lost_its_list_price_is_not_asked(site):
    with Provider(completion({"content": "ok"})) as provider, pytest.raises(BadInput, match="price_gone"):
        site.run(provider.ask("openai/retired", listed=True))
    assert provider.received == []


@pytest.fixture
def sent(site):
    def sent(name, **options):
        answers = {"anthropic": claude(OK), "gemini": gemini({"text": "ok"})}
        with Provider(answers.get(name.partition("/")[0], completion({"content": "ok"}))) as provider:
            site.run(provider.ask(name, **options))
        return provider.bodies[-1]

    return sent


@pytest.mark.parametrize(("name", "marks"), [(CLAUDE, 2), (GEMINI, 0), ("openai/gpt-4o", 0), ("openai/claude-x", 0)])
def test_only_claude_is_told_what_to_cache(sent, name, marks):
    assert json.dumps(sent(name)).count("cache_control") == marks


@pytest.mark.parametrize(("deep", "effort"), [(False, "low"), (True, "high")])
def test_the_effort_goes_only_to_models_that_have_one(sent, deep, effort):
    assert sent("openai/o3", deep=deep)["reasoning_effort"] == effort
    assert sent(GEMINI, deep=deep)["generationConfig"]["thinkingConfig"]["thinkingLevel"] == effort
    assert "reasoning_effort" not in sent("openai/gpt-4o", deep=deep) | sent("openai/unlisted", deep=deep)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("openai/m", "tool_choice", "none"),
        (CLAUDE, "tool_choice", {"type": "none"}),
        (GEMINI, "toolConfig", {"functionCallingConfig": {"mode": "NONE"}}),
    ],
)
def test_the_last_round_keeps_the_tools_and_forbids_them(sent, name, field, value):
    body = sent(name, last=True)
    assert (len(body["tools"]), body[field], sent(name).get(field) == value) == (1, value, False)


GPT_USAGE = {"prompt_tokens": 3000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 2000}}
CLAUDE_USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 1000}
GEMINI_USAGE = {"promptTokenCount": 3000, "cachedContentTokenCount": 2000, "totalTokenCount": 3005}


@pytest.mark.parametrize(
    ("name", "body", "credits"),
    [
        ("openai/gpt-4o", completion({"content": "ok"}) | {"usage": GPT_USAGE}, 0.06),
        (CLAUDE, claude(OK, **CLAUDE_USAGE), 0.07125),
        (GEMINI, gemini({"text": "ok"}, **GEMINI_USAGE), 0.0246),
    ],
)
def test_cached_tokens_cost_their_own_list_price(site, name, body, credits):
    with Provider(body) as provider:
        _, cost = site.run(provider.ask(name, listed=True))
    assert (to_credits(cost.units), cost.input_tokens) == (credits, 3000)
