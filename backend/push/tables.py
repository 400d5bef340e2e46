from datetime import datetime

from sqlmodel import Field, SQLModel

from backend.core.columns import creation_time, identifier, reference


class PushSubscription(SQLModel, table=True):
    """It ends with the sign-in that made it, so a browser that has signed out is told nothing."""

    id: str = identifier("psb")
    person_id: str = reference("person", index=True)
    sign_in_id: str = reference("signin", index=True)
    endpoint: str = Field(unique=True)
    p256dh: str
    auth: str


class Push(SQLModel, table=True):
    """The outbox: one row for each message and browser, until it is delivered or given up."""

    id: str = identifier("psh")
    subscription_id: str = reference("pushsubscription", index=True)
    created_at: datetime = creation_time()
    title: str
    body: str
    attempts: int = 0
