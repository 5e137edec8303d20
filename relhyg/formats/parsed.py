"""Reads parsed JSON, YAML or TOML whose shape cannot be trusted."""

import json
from typing import Any


def json_or_none(data: str | bytes) -> object:
    """For JSON that a program wrote, where anything unreadable is simply passed over."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the mapping at a path of keys, or an empty one if anything else is there."""
    for key in keys:
        if not isinstance(value, dict):
            return {}
        value = value.get(key)
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Returns the value if it is a list, and otherwise an empty list."""
    return value if isinstance(value, list) else []


def text_at(value: object, *keys: str) -> str | None:
    """Returns the string at a path of keys, or None if anything else is there."""
    found = table(value, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else None
