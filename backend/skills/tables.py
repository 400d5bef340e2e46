from sqlmodel import SQLModel

from backend.core.columns import json_value, reference


class Skill(SQLModel, table=True):
    """Its item's name is the `name` of its front matter."""

    id: str = reference("item", primary_key=True)
    description: str
    markdown: str  # all of SKILL.md
    files: dict[str, str] = json_value(default_factory=dict)  # the other texts of its folder, by path
    version: int = 1
