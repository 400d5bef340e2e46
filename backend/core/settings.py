"""The operator's settings, from `COWORK_*` variables or a `.env` file."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="COWORK_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
    )

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = platformdirs.user_data_path(
        "cowork", appauthor=False
    )
    database_url: str | None = Field(None, pattern=r"^postgres(ql)?://")
    redis_url: str | None = Field(None, pattern=r"^rediss?://")
    secret_key: str | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    time_zone: ZoneInfo = ZoneInfo("Asia/Taipei")
    smtp_url: str | None = Field(None, pattern=r"^smtps?://")
    mail_from: str | None = None
    allow_private_hosts: Annotated[frozenset[str], NoDecode] = frozenset()
    task_quiet_seconds: NonNegativeFloat = 30
    task_time_limit_seconds: PositiveFloat = 900
    task_grace_seconds: NonNegativeFloat = 60
    task_unattended_runs: PositiveInt = 50
    approval_seconds: PositiveFloat = 86400
    lease_seconds: PositiveFloat = 10
    oidc_issuer: str | None = Field(None, pattern=r"^(https://|http://(localhost|127\.0\.0\.1)[:/])\S+$")
    oidc_client_id: str = ""
    oidc_client_secret: str | None = None
    oidc_name: str = "SSO"
    metrics_token: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("allow_private_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, hosts: object) -> object:
        return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts

    def folder(self, name: str = "") -> Path:
        """The data folder or a folder in it, made if it is missing and closed to other accounts."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data_dir / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder


@cache
def settings() -> Settings:
    return Settings()  # pyright: ignore[reportCallIssue]
