"""What Cowork adds to Reflex's compiled output."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import reflex as rx

from backend.core.texts import CATALOGUE

PACKAGES = ["react-markdown@10.1.0", "remark-gfm@4.0.1", "remark-breaks@4.0.0", "remark-cjk-friendly@2.3.4"]
_BACKEND_SECTIONS = (
    "refusal.model_",
    "refusal.field_",
    "work.",
    "paused.",
    "summary.",
    "starter.",
    "import.",
    "reading.",
)
_BAKED_ADDRESS = "const endpoint = new URL(url_str);"
_OWN_ADDRESS = """const endpoint = new URL(new URL(url_str).pathname, globalThis.location?.origin ?? url_str);
  if (url_str.startsWith("ws")) endpoint.protocol = endpoint.protocol.replace("http", "ws");
  return endpoint;"""


class CoworkPlugin(rx.plugins.Plugin):
    def get_frontend_development_dependencies(self, **_context: Any) -> list[str]:
        return PACKAGES

    def get_static_assets(self, **_context: Any) -> Sequence[tuple[Path, str]]:
        shown = {key: pair for key, pair in CATALOGUE.items() if not key.startswith(_BACKEND_SECTIONS)}
        return [(Path("utils/catalogue.json"), json.dumps(shown, ensure_ascii=False))]

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"]("utils/state.js", _use_own_address)


def _use_own_address(script: str) -> str:
    """Reflex bakes the server's port into the bundle. With this, one build serves any address."""
    if _BAKED_ADDRESS not in script and _OWN_ADDRESS not in script:
        raise RuntimeError("Reflex's getBackendURL has changed")
    return script.replace(_BAKED_ADDRESS, _OWN_ADDRESS)
