"""Turns parsed TOML into typed values, and lists every mistake instead of stopping at the first.

A shape is `str` or `int`, which may be optional, `tuple[X, ...]`, `dict[str, X]`, or a NamedTuple
whose fields have such shapes.
"""

from typing import Any, get_args, get_origin


def convert(value: Any, shape: Any, place: str, mistakes: list[str]) -> Any:
    """Returns the value in the given shape, or None if it does not fit.

    Each mistake is added to `mistakes`, named by `place`, such as `notes.types`. A list or a
    table is returned without the parts that do not fit.
    """
    if shape in (str, str | None):
        if isinstance(value, str):
            return value
        expected = "text in quotes"
    elif shape in (int, int | None):
        if type(value) is int and value >= 0:  # `isinstance` would let `true` through.
            return value
        expected = "a whole number, 0 or more"
    elif get_origin(shape) is tuple:
        if isinstance(value, list):
            return _convert_list(value, shape, place, mistakes)
        expected = "a list"
    elif not isinstance(value, dict):
        expected = "a table"
    elif get_origin(shape) is dict:
        return _convert_dict(value, shape, place, mistakes)
    else:
        return _convert_named_tuple(value, shape, place, mistakes)
    mistakes.append(f"{place} must be {expected}")
    return None


def _convert_list(
    written: list[Any], shape: Any, place: str, mistakes: list[str]
) -> tuple[Any, ...]:
    item_shape, _ = get_args(shape)
    items = []
    for number, value in enumerate(written, start=1):
        item = convert(value, item_shape, f"{place}[{number}]", mistakes)
        if item is not None:
            items.append(item)
    return tuple(items)


def _convert_dict(
    written: dict[str, Any], shape: Any, place: str, mistakes: list[str]
) -> dict[str, Any]:
    _, item_shape = get_args(shape)
    items = {}
    for key, value in written.items():
        item = convert(value, item_shape, f"{place}.{key}", mistakes)
        if item is not None:
            items[key] = item
    return items


def _convert_named_tuple(
    written: dict[str, Any], shape: Any, place: str, mistakes: list[str]
) -> Any:
    """Keys may be written in any letter case, with dashes or with underscores."""
    prefix = f"{place}." if place else ""
    values = {}
    for key, value in written.items():
        field = key.lower().replace("-", "_")
        if field in shape._fields:
            values[field] = convert(value, shape.__annotations__[field], prefix + key, mistakes)
        else:
            known = [name.replace("_", "-") for name in shape._fields]
            mistakes.append(f"{prefix}{key} is not a setting ({suggestion(key, known)})")

    required = [field for field in shape._fields if field not in shape._field_defaults]
    for field in required:
        if field not in values:
            mistakes.append(f"{prefix}{field} is missing")

    usable = {field: value for field, value in values.items() if value is not None}
    if any(field not in usable for field in required):
        return None
    return shape(**usable)


def suggestion(word: str, known: list[str]) -> str:
    """Says what to write in place of an unknown word: the nearest known one, or else all."""
    import difflib  # Only a mistake needs it.

    nearest = difflib.get_close_matches(word, known, n=1)
    if nearest:
        return f"did you mean {nearest[0]}?"
    return f"use {', '.join(known)}"
