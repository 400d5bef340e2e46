"""A workflow itself is an `Agent` row under an item of the kind `workflow`, with its YAML as the instructions.

So it has an agent's versions and search terms, and can be who works in a conversation.
"""

from datetime import datetime
from typing import Any

from sqlmodel import Field, Index, SQLModel

from backend.core.columns import any_json, creation_time, identifier, json_value, reference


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
