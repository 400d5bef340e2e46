"""What a round costs."""

from decimal import Decimal
from typing import Any

import orjson

from backend.core.credits import DOLLARS_PER_CREDIT, to_units
from backend.credits.ledger import Cost
from backend.llm.mending import token_count
from backend.llm.rounds import Json, Reply, Request, Route

MILLION = 10**6
BYTES_PER_TOKEN = 4


def listing_of(litellm: Any, litellm_model: str) -> Json:
    """LiteLLM's own functions ask an Ollama server about a model that is not listed, or take it to be free."""
    return litellm.model_cost.get(litellm_model) or litellm.model_cost.get(litellm_model.partition("/")[2]) or {}


def has_price(litellm: Any, litellm_model: str) -> bool:
    listed = listing_of(litellm, litellm_model)
    same_provider = listed.get("litellm_provider") == litellm_model.partition("/")[0]
    return same_provider and "input_cost_per_token" in listed and "output_cost_per_token" in listed


def is_listed_as_free(litellm: Any, litellm_model: str) -> bool:
    listed = listing_of(litellm, litellm_model)
    return not listed.get("input_cost_per_token") and not listed.get("output_cost_per_token")


def cost_of(litellm: Any, route: Route, request: Request, reply: Reply, usage: Any) -> Cost:
    tokens_in, tokens_out = (token_count(getattr(usage, name, 0)) for name in ("prompt_tokens", "completion_tokens"))
    if not tokens_in and not tokens_out:  # a round that reports nothing is not free
        tokens_in, tokens_out = _estimate([request.messages, request.tools]), _estimate(reply)
    if (tokens_in, tokens_out) != (getattr(usage, "prompt_tokens", 0), getattr(usage, "completion_tokens", 0)):
        usage = litellm.Usage(prompt_tokens=tokens_in, completion_tokens=tokens_out)
    model, units = route.model, 0
    if route.spends_credits and model.input_units is not None and model.output_units is not None:
        units = -(-(tokens_in * model.input_units + tokens_out * model.output_units) // MILLION)
    elif route.spends_credits:
        dollars = litellm.cost_per_token(
            model=model.litellm_model, prompt_tokens=tokens_in, completion_tokens=tokens_out, usage_object=usage
        )
        units = max(0, to_units(sum(map(Decimal, dollars)) / DOLLARS_PER_CREDIT))
    return Cost(model.name, route.key.id if route.key else "", units, tokens_in, tokens_out)


def _estimate(value: object) -> int:
    return len(orjson.dumps(value)) // BYTES_PER_TOKEN
