"""A workflow itself is an `Agent` row under an item of the kind `workflow`, with its YAML as the instructions.

So it has an agent's versions and search terms, and can be who works in a conversation.
"""

from datetime import datetime
from typing import Any

from sqlmodel import Field, Index, SQLModel

from backend.core.columns import any_json, choice, creation_time, identifier, json_value, reference
from backend.sharing.tables import Level
from backend.workflows.definition import Value


class VersionSummary(SQLModel, table=True):
    """What is known of a version without reading its YAML: its inputs, who wrote it, and what it names."""

    id: str = reference("instructionsversion", primary_key=True)
    inputs: list[dict[str, Any]] = json_value()
    author_ids: list[str] = json_value()  # people and agents, since the owner last saved or confirmed the whole
    owner_id: str  # at the time. What one owner named is not named by the next
    named: dict[str, list[str]] = json_value()  # by the owner, under the signature of each step and of the result
    unconfirmed: list[str] = json_value()  # named by others

    @property
    def input_values(self) -> list[Value]:
        return [Value.model_validate(each) for each in self.inputs]

    @property
    def names(self) -> set[str]:
        return set(self.unconfirmed).union(*self.named.values())

    def named_by(self, owner_id: str) -> dict[str, list[str]]:
        return self.named if owner_id == self.owner_id else {}

    def unconfirmed_by(self, owner_id: str) -> set[str]:
        return set(self.unconfirmed) if owner_id == self.owner_id else self.names


class OpenedItem(SQLModel, table=True):
    """An item that a workflow's owner opened to it."""

    workflow_id: str = reference("agent", primary_key=True)
    item_id: str = reference("item", primary_key=True, index=True)
    owner_id: str
    level: Level = choice(Level)


class RunRecord(SQLModel, table=True):
    """What a workflow's owner is told of a run. It has the run's id, and stays when the person deletes the run."""

    __table_args__ = (Index(None, "workflow_id", "id"),)

    id: str = Field(primary_key=True)
    workflow_id: str = reference("agent")
    person_id: str
    conversation_id: str
    by_hand: bool
    created_at: datetime


class WorkflowRun(SQLModel, table=True):
    """It is carried out inside the job of the subtask or turn that called it, and has no job of its own."""

    __table_args__ = (Index(None, "workflow_id", "person_id", "id"),)

    id: str = identifier("wfr")
    workflow_id: str = reference("agent")
    version_id: str
    person_id: str
    conversation_id: str = reference("conversation", index=True)
    work_id: str  # that subtask or turn
    caller: str = Field(unique=True)  # the turn, or the transcript and call
    caller_id: str  # the agent or workflow that called it
    inputs: dict[str, Any] = json_value()
    result: Any = any_json()
    error: str | None = None
    stopped: bool = False
    created_at: datetime = creation_time()
    ended_at: datetime | None = None


class StepRun(SQLModel, table=True):
    """One step of one run, or inside a for-each, of one item. A model or tool step's transcript has the same id."""

    id: str = Field(primary_key=True)  # `RUN/step#3`
    run_id: str = reference("workflowrun", index=True)
    step: str
    given: Any = any_json()  # its prompt, its arguments, its condition's value, or how many items
    value: Any = any_json()
    error: str | None = None
    started_at: datetime
    ended_at: datetime | None = None
