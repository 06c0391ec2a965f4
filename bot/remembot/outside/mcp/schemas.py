"""A server's description of a tool, cut down to what every model server takes. One that it refused would cost all tools."""

import re
import zlib
from typing import Any

from remembot.base.text import clean, shorten

_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 600
_LONGEST_HINT = 200
_DEEPEST = 6
_MOST_NODES = 300
_TYPES = ("string", "number", "integer", "boolean", "array", "object")


def name_for(server: str, tool: str) -> str:
    """No tool of the bot's own has two underscores in a row."""
    whole = f"{server}__{tool}"
    if re.fullmatch(rf"[A-Za-z][\w-]{{,{_LONGEST_NAME - 1}}}", whole, re.ASCII) and whole.count("__") == 1:
        return whole
    plain = re.sub(r"\W", "_", whole, flags=re.ASCII)[-48:]
    return f"mcp__{plain}_{zlib.crc32(repr((server, tool)).encode()):08x}"


def brief(text: object, characters: int = _LONGEST_DESCRIPTION) -> str:
    return shorten(" ".join(clean(text).split()), characters) if isinstance(text, str) else ""


def plain_parameters(schema: dict[str, Any]) -> dict[str, Any]:
    """The server still checks the arguments against its own."""
    nodes_left = _MOST_NODES

    def plain(node: object, depth: int) -> dict[str, Any]:
        nonlocal nodes_left
        nodes_left -= 1
        node = _resolved(node, schema)
        kinds = node.get("type")
        kind = next((it for it in (kinds if isinstance(kinds, list) else [kinds]) if it in _TYPES), None)
        found: dict[str, Any] = {"type": kind or ("object" if "properties" in node else "string")}
        if hint := brief(node.get("description"), _LONGEST_HINT):
            found["description"] = hint
        if choices := [it for it in _listed(node.get("enum")) or [node.get("const")] if isinstance(it, str)]:
            found["enum"] = list(map(clean, choices))
        deeper = depth < _DEEPEST and nodes_left > 0
        if found["type"] == "array":
            found["items"] = plain(node.get("items"), depth + 1) if deeper else {"type": "string"}
        if found["type"] == "object" and deeper and isinstance(fields := node.get("properties"), dict):
            found["properties"] = {clean(name): plain(field, depth + 1) for name, field in fields.items()}
            found["required"] = [
                name for name in found["properties"] if name in _listed(node.get("required"))
            ]
        return found

    top = plain(schema, 0)
    return {"type": "object", "properties": top.get("properties", {}), "required": top.get("required", [])}


def _resolved(node: object, root: dict[str, Any]) -> dict[str, Any]:
    """With what it refers to put in, and of several forms the first that is not null."""
    found = dict(node) if isinstance(node, dict) else {}
    for _ in range(_DEEPEST):
        forms = [form for word in ("anyOf", "oneOf", "allOf") for form in _listed(found.pop(word, None))]
        inner: object = next((it for it in forms if isinstance(it, dict) and it.get("type") != "null"), None)
        if isinstance(reference := found.pop("$ref", None), str):
            inner = root
            for step in reference.split("/")[1:]:
                inner = inner.get(step) if isinstance(inner, dict) else None
        if not isinstance(inner, dict):
            break
        found = inner | found
    return found


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
