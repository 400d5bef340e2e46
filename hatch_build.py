"""Puts the built pages into the wheel, so that an installed Cowork needs no Node."""

import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PagesHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        project = tomllib.loads(Path(self.root, "pyproject.toml").read_text("utf-8"))
        return [*project["project"]["dependencies"], *project["dependency-groups"]["pages"]]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            command = [sys.executable, "-c", "from cowork_app.hosting.build import built_pages; print(built_pages())"]
            folder = subprocess.run(command, cwd=self.root, check=True, stdout=subprocess.PIPE, text=True).stdout  # noqa: S603
            build_data["force_include"][folder.strip()] = "cowork_app/built"
