import pytest

from backend.core.errors import BadInput
from backend.core.secrets import unseal
from backend.llm.failures import Cause, ModelFailure
from backend.llm.models import NewModel, draft_model, model_named, probe, redraft_model
from tests.support.client import SITE_KEY
from tests.support.model import PRICES


@pytest.fixture
def draft(site):
    return lambda **fields: site.call(lambda _, admin: draft_model(admin, NewModel(name="M", **fields)), site.admin)


def test_a_listed_model_needs_no_provider_or_price_and_a_pasted_address_is_trimmed(draft):
    drafted = draft(litellm_model="gpt-4o", api_base="http://127.0.0.1/v1/chat/completions/")
    assert (drafted.litellm_model, drafted.api_base, drafted.input_units) == (
        "openai/gpt-4o",
        "http://127.0.0.1/v1",
        None,
    )


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"litellm_model": "unheard-of"}, "unknown_provider"),
        ({"litellm_model": "openai/unlisted"}, "price_needed"),
        ({"litellm_model": "openai/gpt-4o", "input_credits_per_million": 1}, "price_needed"),
        ({"litellm_model": "ollama/llama3", "api_key": "sk-paid"}, "price_needed_with_key"),
        ({"litellm_model": "vertex_ai/gemini-2.5-pro"}, "keyless_provider"),
        ({"litellm_model": "openai/gpt-4o", "api_key": "os.environ/MADE_UP"}, "key_is_a_reference"),
    ],
)
def test_a_model_that_cannot_work_is_refused(draft, fields, refusal):
    with pytest.raises(BadInput, match=refusal):
        draft(**fields)


@pytest.mark.parametrize(("path", "key"), [("", SITE_KEY), ("/elsewhere", None)])
def test_a_stored_key_does_not_follow_a_model_to_another_address(site, team, model, path, key):
    fields = {"api_base": model.api_base + path}
    sealed = site.call(redraft_model, site.admin, site.call(model_named, team.default_model).id, fields).sealed_key
    assert (sealed and unseal(sealed)) == key


def test_a_free_model_that_is_given_a_key_needs_its_price_said_again(site, team):
    free = dict.fromkeys(PRICES, 0)
    model_id = site.call(model_named, team.add_model(api_key=None, **free)).id
    assert site.call(redraft_model, site.admin, model_id, {"temperature": 1}).input_units == 0
    with pytest.raises(BadInput, match="price_needed_with_key"):
        site.call(redraft_model, site.admin, model_id, {"api_key": "sk-paid"})
    assert site.call(redraft_model, site.admin, model_id, {"api_key": "sk-paid"} | free).sealed_key


def test_the_probe_passes_only_a_model_that_calls_the_tool(site, model, draft):
    drafted = draft(litellm_model="openai/m", api_base=model.api_base, **PRICES)
    site.run(probe(drafted))
    model.always("probe", lambda each: each.say("ready"))
    with pytest.raises(ModelFailure) as failure:
        site.run(probe(drafted))
    assert failure.value.cause is Cause.NO_TOOLS
