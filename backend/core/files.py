"""Files in the data folder, named by id. They are written whole before any row points to them."""

import os
from pathlib import Path

from backend.core.settings import settings


def file_path(name: str) -> Path:
    return settings().folder("files") / name


def write_file(name: str, content: bytes) -> None:
    with file_path(name).open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
