"""The catalogue's texts on a page. The browser looks them up, in the language that it remembers."""

from typing import Any

import reflex as rx
from reflex.vars import FunctionStringVar, StringVar, VarData

from backend.core.texts import CATALOGUE
from backend.llm.tables import OWN_SERVER

_LOOK_UP = FunctionStringVar.create("t", _var_data=VarData(imports={"$/public/widgets/texts.js": ["t"]}))


def t(key: str, **values: Any) -> StringVar[str]:
    if key not in CATALOGUE:
        raise KeyError(key)
    return _LOOK_UP.call(key, values).to(str)


def t_of(section: str, name: Any, **values: Any) -> StringVar[str]:
    """The entry of a section that a var names, such as a status."""
    return _LOOK_UP.call(rx.Var.create(f"{section}.") + name, values).to(str)


def tool_name(name: Any) -> Any:
    """An MCP tool is not in the catalogue."""
    return rx.cond(t_of("tool", name), t_of("tool", name), name.replace("__", " · "))


def provider_name(provider: Any) -> Any:
    return rx.cond(provider == OWN_SERVER, t("provider.compatible"), provider)
