"""An example of the values that a JSON Schema describes. One schema always gives the same example."""

from __future__ import annotations

import math
from typing import Any

_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T12:00:00Z",
    "time": "12:00:00",
    "duration": "P1D",
    "email": "someone@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000001",
}
_FORMAT_BY_NAME = {"date": "date", "email": "email", "url": "uri", "uri": "uri", "uuid": "uuid"}
_DEEPEST = 6


def example(schema: Any, name: str = "") -> Any:
    """Required properties only. `name` is that of the property, and hints at a text's format.

    A `pattern` is not solved: such a text fits only if the schema has a default or an example.
    """
    return _example(schema, schema, name, 0)


def resolved(schema: Any, root: Any) -> dict[str, Any]:
    """With its references followed, and of several choices the first that is not null."""
    own = schema if isinstance(schema, dict) else {}
    for _ in range(_DEEPEST):
        own = _unwrapped(own, root, 0) or own
    return own


def _example(schema: Any, root: Any, name: str, depth: int) -> Any:
    if not isinstance(schema, dict):
        return "example"
    if depth > 4 * _DEEPEST:  # It requires itself, so it has no finite example.
        return None
    if "const" in schema:
        return schema["const"]
    if schema.get("default") is not None:
        return schema["default"]
    for key in ("examples", "enum"):
        if isinstance(schema.get(key), list) and schema[key]:
            return schema[key][0]
    if (inner := _unwrapped(schema, root, depth)) is not None:
        return _example(inner, root, name, depth + 1)
    kind = _kind(schema)
    if kind == "object":
        properties = schema.get("properties") or {}
        required = schema.get("required") or []
        return {key: _example(properties.get(key), root, key, depth + 1) for key in required}
    if kind == "array":
        fixed = schema.get("prefixItems") or []
        count: int = max(schema.get("minItems", 0), len(fixed) or int(depth < _DEEPEST))
        items = [*fixed, *[schema.get("items")] * count][: min(count, int(schema.get("maxItems", count)))]
        return [_example(item, root, name, depth + 1) for item in items]
    if kind in ("integer", "number"):
        return _number(schema, whole=kind == "integer")
    return {"boolean": True, "null": None}.get(kind, _text(schema, name))


def _unwrapped(schema: dict[str, Any], root: Any, depth: int) -> dict[str, Any] | None:
    """The schema with one reference followed, or one choice made."""
    key = next((key for key in ("$ref", "allOf", "anyOf", "oneOf") if schema.get(key)), None)
    if key is None:
        return None
    merged = {each: value for each, value in schema.items() if each != key}
    if key == "$ref":
        target = root
        for step in schema[key].split("/")[1:]:
            target = (
                target.get(step.replace("~1", "/").replace("~0", "~"), {}) if isinstance(target, dict) else {}
            )
        return {**target, **merged} if isinstance(target, dict) else merged
    parts = [part for part in schema[key] if isinstance(part, dict)]
    if key != "allOf":
        parts = sorted(parts, key=lambda part: (part.get("type") == "null") == (depth < _DEEPEST))[:1]
    for part in parts:
        part = _unwrapped(part, root, depth) or part if "$ref" in part else part
        properties = {**merged.get("properties", {}), **part.get("properties", {})}
        required = [*merged.get("required", []), *part.get("required", [])]
        merged = {
            **part,
            **merged,
            **({"properties": properties, "required": required} if properties else {}),
        }
    return merged


def _kind(schema: dict[str, Any]) -> str:
    kind = schema.get("type") or ("object" if "properties" in schema else "string")
    kinds = [kind] if isinstance(kind, str) else kind
    return str(next((each for each in kinds if each != "null"), "null")).lower()


def _number(schema: dict[str, Any], *, whole: bool) -> float:
    above, below = schema.get("exclusiveMinimum", -math.inf), schema.get("exclusiveMaximum", math.inf)
    least, most = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
    low, high, step = max(above, least), min(below, most), schema.get("multipleOf", 1)
    near = math.ceil(min(max(1, low), high) / step)
    for value in (near * step, (near + 1) * step, (near - 1) * step, (low + high) / 2):
        if above < value < below and least <= value <= most:
            return int(value) if whole else float(value)
    return 1


def _text(schema: dict[str, Any], name: str) -> str:
    form = str(schema.get("format") or _FORMAT_BY_NAME.get(name.lower().rpartition("_")[2]))
    text = _FORMATS.get("uuid" if form.startswith("uuid") else form, "example")
    return text.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
