"""JSON with comments and trailing commas: parsing, and edits that keep all other text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.system import files

MAX_DEPTH = 100
_STRING = r'"(?:[^"\\]|\\.)*+"' + r"|'(?:[^'\\]|\\.)*+'"
_TOKEN = re.compile(rf"//[^\n]*|/\*.*?\*/|({_STRING}|[\[\]{{}}:,]|[^\s\[\]{{}}:,/\ufeff]+)", re.S)


def parse(text: str, source: object) -> dict[str, Any]:
    """The object in `text`. Errors give the line but never quote it: it may hold a secret."""
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        value = _parse_leniently(text, source)
    if not isinstance(value, dict):
        raise FileError(source, "expected a JSON object", 1)
    return value


def _parse_leniently(text: str, source: object) -> object:
    import pyjson5  # Most files are plain JSON, which spares this import.

    try:
        return pyjson5.decode(text, maxdepth=MAX_DEPTH)
    except pyjson5.Json5NestingTooDeep:
        raise FileError(source, f"nested deeper than the limit of {MAX_DEPTH} levels") from None
    except pyjson5.Json5DecoderException as error:
        if not any(_tokens(text, 0)):
            return {}
        files.refuse_conflict(text, source)
        near = re.search(r"near (\d+)", str(error.message))
        line = files.line_at(text, int(near[1]) - 1 if near else len(text))
        raise FileError(source, "not valid JSON", line) from None


def read(path: Path | str, limit: int = files.SETTINGS_LIMIT) -> dict[str, Any] | None:
    text = files.read_text(path, limit)
    return None if text is None else parse(text, path)


def inner_lines(text: str) -> dict[tuple[str, str], int]:
    """The line of each key of each top-level object, in text that parses."""
    lines, depth, line, position, outer, previous = {}, 0, 1, 0, "", None
    for token in _tokens(text, 0):
        word = token[0]
        if word == ":" and previous and depth == 1:
            outer = previous[0].strip("\"'")
        elif word == ":" and previous and depth == 2:
            line += text.count("\n", position, previous.start())
            position = previous.start()
            lines[outer, previous[0].strip("\"'")] = line
        elif len(word) == 1:
            depth += (word in "{[") - (word in "}]")
        previous = token
    return lines


class Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int
    comma: int | None


def members(text: str, *keys: str) -> list[Member]:
    """Where each member of the object at a path of keys stands, in text that parses."""
    start = _object_start(text, keys)
    return [] if start is None else list(_members(text, start))


def without(text: str, keys: tuple[str, ...], key: str) -> str:
    found = members(text, *keys)
    index = next((i for i, member in enumerate(found) if member.key == key), None)
    if index is None:
        return text
    member = found[index]
    end = member.end if member.comma is None else member.comma + 1
    before, after = text[: member.start], text[end:]
    previous = found[index - 1].comma if index else _object_start(text, keys)
    assert previous is not None
    if index == 0 and len(found) > 1:
        after = after.lstrip()
    elif not before[previous + 1 :].strip():  # A comment there would need its line break.
        before = before.rstrip()
    if index and member.comma is None:
        before = before[:previous] + before[previous + 1 :]
    return before + after


def with_member(text: str, keys: tuple[str, ...], key: str, value: str) -> str:
    """Set a member to `value`, which is JSON text, making the objects above it as needed."""
    start = _object_start(text, keys)
    name = json.dumps(key, ensure_ascii=False)
    if start is None:
        return with_member(text, keys[:-1], keys[-1], f"{{{name}: {value}}}")
    found = list(_members(text, start))
    if same := next((member for member in found if member.key == key), None):
        return text[: same.value_start] + value + text[same.end :]
    if not found:
        return f"{text[: start + 1]}{name}: {value}{text[start + 1 :]}"
    last = found[-1]
    gap = text[len(text[: last.start].rstrip()) : last.start]
    return f"{text[: last.end]},{gap}{name}: {value}{text[last.end :]}"


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[1])


def _object_start(text: str, keys: tuple[str, ...]) -> int | None:
    start = next(_tokens(text, 0)).start()
    for key in keys:
        start = next((m.value_start for m in _members(text, start) if m.key == key), -1)
        if start < 0 or text[start] != "{":
            return None
    return start


def _members(text: str, brace: int) -> Iterator[Member]:
    tokens = _tokens(text, brace + 1)
    for name in tokens:
        if name[0] == "}":
            return
        next(tokens)  # the colon
        first = last = next(tokens)
        depth = int(first[0] in ("{", "["))
        while depth:
            last = next(tokens)
            depth += (last[0] in ("{", "[")) - (last[0] in ("}", "]"))
        after = next(tokens)
        key = next(iter(parse(f"{{{name[0]}:0}}", "")))
        comma = after.start() if after[0] == "," else None
        yield Member(key, name.start(), first.start(), last.end(), comma)
        if comma is None:
            return
