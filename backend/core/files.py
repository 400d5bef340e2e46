"""Files in the data folder, named by id. They are written whole before any row points to them."""

import os
from pathlib import Path

from backend.core.outages import outage_of
from backend.core.settings import settings


def file_path(name: str) -> Path:
    return settings().folder("files") / name


def write_files(contents: dict[str, bytes]) -> None:
    """All of them, or none."""
    try:
        for name, content in contents.items():
            with file_path(f"{name}.draft").open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            file_path(f"{name}.draft").rename(file_path(name))
    except OSError as error:
        for name in [*contents, *(f"{each}.draft" for each in contents)]:
            file_path(name).unlink(missing_ok=True)
        raise outage_of(error) or error from None


def remove_files(*names: str) -> None:
    for name in names:
        file_path(name).unlink(missing_ok=True)


def picture_name(file_id: str, number: int) -> str:
    return f"{file_id}.{number}.jpg"
