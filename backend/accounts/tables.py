from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, SQLModel, col

from backend.core.columns import big_integer, choice, creation_time, identifier, reference
from backend.core.credits import UNITS_PER_CREDIT
from backend.core.texts import Language


class Person(SQLModel, table=True):
    id: str = identifier("usr")
    email: str = Field(unique=True)
    name: str
    password_hash: str
    admin: bool = False
    active: bool = True
    language: Language = choice(Language, default=Language.CHINESE)
    current_project_id: str | None = reference("project", on_delete="SET NULL", default=None)
    weekly_units: int = big_integer(default=500 * UNITS_PER_CREDIT)
    monthly_units: int = big_integer(default=1500 * UNITS_PER_CREDIT)
    unlimited_credits: bool = False
    # A super admin or the operator gave the email. One who is invited may type in anybody's.
    email_vouched: bool = Field(default=True, sa_column_kwargs={"server_default": sa.false()})
    heir_id: str | None = None  # of a removed account: who was chosen to take over what others use

    @property
    def removed(self) -> bool:
        """A removed account keeps its row, without a name or a password, for what still points to it."""
        return not self.password_hash


NOT_REMOVED = col(Person.password_hash) != ""


class Identity(SQLModel, table=True):
    """Who a person is to an OpenID Connect provider."""

    issuer: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    person_id: str = reference("person", index=True)


class AuditEntry(SQLModel, table=True):
    """It has no foreign keys, because it outlives all that it names."""

    id: str = identifier("aud")
    at: datetime = creation_time()
    actor_id: str = ""
    actor: str = ""  # their name and email at that time
    action: str
    subject: str
    detail: str


class SignInKind(StrEnum):
    BROWSER = "browser"
    API = "api"


class SignIn(SQLModel, table=True):
    id: str = identifier("sin")
    fingerprint: str = Field(unique=True)
    person_id: str = reference("person", index=True)
    kind: SignInKind = choice(SignInKind)
    name: str = ""
    created_at: datetime = creation_time()
    expires_at: datetime | None = None


class SignInAttempt(SQLModel, table=True):
    """An attempt that has not succeeded. `source` stands for the account and the address together."""

    id: str = identifier("try")
    source: str = Field(index=True)
    at: datetime = creation_time()


class Link(SQLModel, table=True):
    """It can be used once. With a person it sets their password, and without one it is an invitation."""

    id: str = identifier("lnk")
    person_id: str | None = reference("person", default=None)
    maker_id: str | None = None  # the super admin who made it. None: the person asked for it by mail
    note: str = ""
    expires_at: datetime


class Project(SQLModel, table=True):
    id: str = identifier("prj")
    name: str
    maker_id: str


class ProjectInvitation(SQLModel, table=True):
    person_id: str = reference("person", primary_key=True)
    project_id: str = reference("project", primary_key=True)
    inviter: str


class Membership(SQLModel, table=True):
    person_id: str = reference("person", primary_key=True)
    project_id: str = reference("project", primary_key=True, index=True)
