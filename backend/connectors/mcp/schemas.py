"""Making any server's tool into one that every provider accepts."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from backend.llm.rounds import Json

MAX_NAME = 64
MAX_DEPTH = 8
MAX_VALUES = 200
MAX_PARTS = 2000  # of one schema, since references can make a small one unfold without end

_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def names_for(server_name: str, server_id: str, remote_name: str) -> Iterator[str]:
    """From the most readable on."""
    server, tool = (re.sub(r"[^A-Za-z0-9]+", "_", each).strip("_") for each in (server_name.lower(), remote_name))
    plain = f"{server[:20] if server[:1].isalpha() else 'mcp'}__{tool or 'tool'}"  # no tool of our own has two bars
    if len(plain) <= MAX_NAME:
        yield plain
    digest = hashlib.blake2s(f"{server_id} {remote_name}".encode()).hexdigest()
    yield from (f"{plain[: MAX_NAME - length - 1]}_{digest[:length]}" for length in (4, 12, 32))


def repaired(schema: object) -> Json:
    """Only what all providers know: no references, one type for each value, and items for each array."""
    root = schema if isinstance(schema, dict) else {}
    plain = _Repair(root).of(root | {"type": "object"}, 0)
    return {"type": "object", "properties": plain.get("properties", {})} | _picked(plain, "required")


def can_be_listed(parameters: Json) -> bool:
    """Claude refuses a whole request for one property with a space or a bracket in its name."""
    return all(map(_PROPERTY.fullmatch, parameters.get("properties", {})))


class _Repair:
    def __init__(self, root: Json) -> None:
        self.root, self.parts = root, 0

    def of(self, given: Any, depth: int) -> Json:
        self.parts += 1
        schema = self._flattened(given, depth)
        kinds = schema.get("type") if isinstance(schema.get("type"), list) else [schema.get("type")]
        values = _values_of(schema)
        kind = next((each for each in kinds or [] if each in _TYPES), None) or _implied_type(schema, values)
        plain: Json = {"type": kind}
        if isinstance(description := schema.get("description"), str):
            plain["description"] = description[:1000]
        if kind == "string" and 0 < len(words := [e for e in values if isinstance(e, str) and e]) <= MAX_VALUES:
            plain["enum"] = words
        elif values and kind in ("number", "integer"):  # Gemini takes only words in an `enum`
            plain["description"] = f"{plain.get('description', '')} One of {values[:MAX_VALUES]}."[:1500].strip()
        deeper = depth < MAX_DEPTH and self.parts < MAX_PARTS
        if kind == "array":
            plain["items"] = self.of(schema.get("items"), depth + 1) if deeper else {"type": "string"}
        if kind == "object" and deeper and isinstance(properties := schema.get("properties"), dict):
            plain["properties"] = {name: self.of(each, depth + 1) for name, each in properties.items()}
            wanted = schema["required"] if isinstance(schema.get("required"), list) else []
            plain |= _picked({"required": [name for name in properties if name in wanted]}, "required")
        return plain

    def _flattened(self, schema: Any, depth: int) -> Json:
        """Of alternatives the first stands for all, with the properties and the values of each."""
        self.parts += 1
        if not isinstance(schema, dict) or depth > MAX_DEPTH * 2 or self.parts > MAX_PARTS * 2:
            return {}
        parts = [self._resolved(schema["$ref"])] if "$ref" in schema else []
        parts += [
            each for key in ("allOf", "anyOf", "oneOf") if isinstance(schema.get(key), list) for each in schema[key]
        ]
        flat = [each for each in (self._flattened(part, depth + 1) for part in parts) if each.get("type") != "null"]
        merged = {key: value for each in reversed(flat) for key, value in each.items()}
        if flat[1:] and "allOf" not in schema:
            merged.pop("required", None)
            merged.pop("const", None)
            merged["enum"] = (
                [value for each in flat for value in _values_of(each)] if all(map(_values_of, flat)) else []
            )
        forms: dict[str, list[Any]] = {}
        for each in (schema, *flat):
            for name, form in each["properties"].items() if isinstance(each.get("properties"), dict) else ():
                forms.setdefault(name, []).append(form)
        joined = {name: {"anyOf": each} if each[1:] else each[0] for name, each in forms.items()}
        properties = {"properties": joined} if joined else {}
        return merged | schema | properties

    def _resolved(self, reference: object) -> Any:
        found: Any = self.root
        for step in str(reference).split("/")[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        return found


def _values_of(schema: Json) -> list[Any]:
    values = schema.get("enum", [schema["const"]] if "const" in schema else [])
    return [*dict.fromkeys(e for e in values if isinstance(e, str | int | float))] if isinstance(values, list) else []


def _implied_type(schema: Json, values: list[Any]) -> str:
    if values:
        return {bool: "boolean", int: "number", float: "number"}.get(type(values[0]), "string")
    return "object" if "properties" in schema else "array" if "items" in schema else "string"


def _picked(schema: Json, key: str) -> Json:
    return {key: schema[key]} if schema.get(key) else {}
