from datetime import datetime

from sqlmodel import Field, SQLModel

from backend.core.columns import creation_time, json_value, reference


class Skill(SQLModel, table=True):
    """Its item's name is the `name` of its front matter."""

    id: str = reference("item", primary_key=True)
    description: str
    markdown: str  # all of SKILL.md
    files: dict[str, str] = json_value(default_factory=dict)  # the other texts of its folder, by path
    version: int = 1


class SkillVersion(SQLModel, table=True):
    """A skill's SKILL.md as it was saved. The newest is here too."""

    skill_id: str = reference("skill", primary_key=True)
    number: int = Field(primary_key=True)
    at: datetime = creation_time()
    person: str
    agent: str | None = None
    name: str
    markdown: str
