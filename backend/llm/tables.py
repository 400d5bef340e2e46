from sqlmodel import Field, SQLModel

from backend.core.columns import big_integer, identifier, reference

# LiteLLM's prefix for any server in OpenAI's format. Under `openai`, people's OpenAI keys would be sent to it.
OWN_SERVER = "hosted_vllm"


class Model(SQLModel, table=True):
    id: str = identifier("mdl")
    name: str = Field(unique=True)
    litellm_model: str
    api_base: str | None = None
    sealed_key: str | None = None
    # For a million tokens. None: LiteLLM's price for this model.
    input_units: int | None = big_integer(default=None)
    output_units: int | None = big_integer(default=None)

    temperature: float | None = None  # None: the provider's own
    sees_pictures: bool | None = None  # None: as LiteLLM's list says

    @property
    def provider(self) -> str:
        return self.litellm_model.partition("/")[0]


class ModelKey(SQLModel, table=True):
    id: str = identifier("key")
    owner_id: str = reference("person", index=True)
    name: str
    provider: str
    sealed_key: str  # empty once it is deleted
