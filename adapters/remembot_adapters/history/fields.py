"""Reading the fields of a JSON object, with faults put in the operator's terms."""

from datetime import UTC, datetime
from typing import Any

DEEPEST = 100
"""Levels of objects and arrays."""
_LONGEST_ID = 200


class Malformed(Exception):
    """The message names the field and never quotes what someone said."""


class TooDeep(Malformed):
    def __init__(self, consequence: str = "") -> None:
        super().__init__(f"the JSON is nested more than {DEEPEST} levels deep{consequence}")


def record(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Malformed(f"{name} must be a JSON object")
    return value


def string(fields: dict[str, Any], name: str, default: str | None = None) -> str:
    value = fields.get(name)
    value = default if value is None else value
    if not isinstance(value, str):
        raise Malformed(f'"{name}" is missing' if value is None else f'"{name}" must be a string')
    return value


def flag(fields: dict[str, Any], name: str) -> bool:
    value = fields.get(name)
    if not isinstance(value, bool | None):
        raise Malformed(f'"{name}" must be true or false, without quotes')
    return bool(value)


def identifier(fields: dict[str, Any], name: str) -> str:
    value = str(fields[name]) if type(fields.get(name)) is int else string(fields, name).strip()
    if not (value and len(value) <= _LONGEST_ID and value.isprintable()):
        raise Malformed(f'"{name}" must be 1 to {_LONGEST_ID} printable characters')
    return value


def number(fields: dict[str, Any], name: str) -> int:
    value = str(fields.get(name)).strip()
    if not (len(value) <= 20 and value.removeprefix("-").isdecimal() and abs(int(value)) < 2**63):
        raise Malformed(f'"{name}" is missing or not a whole number')
    return int(value)


def moment(fields: dict[str, Any], name: str) -> datetime:
    """In UTC, which a time without an offset is taken to be in."""
    value = string(fields, name)
    try:
        time = datetime.fromisoformat(value.strip().upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Malformed(f'"{name}" is {value[:40]!r}, not an ISO time like 2025-03-01T09:30:00Z') from None
