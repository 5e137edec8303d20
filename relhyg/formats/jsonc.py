"""Parses JSON with comments and trailing commas, and edits it without touching other text."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.system import files

MAX_DEPTH = 100
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STRING = r'"(?:[^"\\]|\\.)*+"' + r"|'(?:[^'\\]|\\.)*+'"
_PUNCTUATION = r"[\[\]{}:,]"
_BARE_WORD = r"[^\s\[\]{}:,/\ufeff]+"  # a number, `true`, or a key without quotes
_COMMENT_OR_TOKEN = re.compile(
    rf"{_COMMENT}|(?P<token>{_STRING}|{_PUNCTUATION}|{_BARE_WORD})", re.DOTALL
)
_DEPTH_CHANGE = {"{": 1, "[": 1, "}": -1, "]": -1}


def parse(text: str, source: object) -> dict[str, Any]:
    """Returns the object in the text.

    An error gives the line's number but never quotes it, as it may hold a secret.
    """
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        value = _parse_leniently(text, source)
    if not isinstance(value, dict):
        raise FileError(source, "expected a JSON object", 1)
    return value


def _parse_leniently(text: str, source: object) -> object:
    import pyjson5  # It is slow to import, and most files are plain JSON.

    try:
        return pyjson5.decode(text, maxdepth=MAX_DEPTH)
    except pyjson5.Json5NestingTooDeep:
        raise FileError(source, f"nested deeper than the limit of {MAX_DEPTH} levels") from None
    except pyjson5.Json5DecoderException as error:
        if not any(_tokens(text, 0)):
            return {}  # The text holds only comments and white space.
        files.refuse_conflict(text, source)
        line = _error_line(text, str(error.message))
        raise FileError(source, "not valid JSON", line) from None


def _error_line(text: str, message: str) -> int:
    """pyjson5 gives the position only in its message, where it counts from 1."""
    near = re.search(r"near (\d+)", message)
    offset = int(near[1]) - 1 if near else len(text)
    return files.line_at(text, offset)


def read(path: Path | str, limit: int = files.SETTINGS_LIMIT) -> dict[str, Any] | None:
    """Returns the object in a file, or None if there is no such file."""
    text = files.read_text(path, limit)
    if text is None:
        return None
    return parse(text, path)


# The functions below take only text that `parse` accepts.


def inner_lines(text: str) -> dict[tuple[str, str], int]:
    """Returns the line of each key on the second level, such as `("dependencies", "react")`."""
    lines = {}
    depth = 0
    outer_key = ""
    line = 1
    counted_up_to = 0
    for token, following in itertools.pairwise(_tokens(text, 0)):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        is_key = following[0] == ":"
        if not is_key:
            continue
        key = token[0].strip("\"'")
        if depth == 1:
            outer_key = key
        elif depth == 2:
            line += text.count("\n", counted_up_to, token.start())
            counted_up_to = token.start()
            lines[outer_key, key] = line
    return lines


class Member(NamedTuple):
    """One `"key": value` of an object, with its offsets in the text."""

    key: str
    start: int
    value_start: int
    end: int
    comma: int | None  # the comma after it, if there is one


def members(text: str, *keys: str) -> list[Member]:
    """Returns the members of the object at a path of keys, or none if no object is there."""
    brace = _opening_brace(text, keys)
    if brace is None:
        return []
    return list(_members(text, brace))


def without(text: str, keys: tuple[str, ...], key: str) -> str:
    """Removes a member from the object at a path of keys, if it is there."""
    brace = _opening_brace(text, keys)
    if brace is None:
        return text
    siblings = list(_members(text, brace))
    separator = brace
    for member in siblings:
        if member.key == key:
            return _cut_out(text, member, separator, is_only_member=len(siblings) == 1)
        if member.comma is not None:
            separator = member.comma
    return text


def _cut_out(text: str, member: Member, separator: int, is_only_member: bool) -> str:
    """Removes a member with one comma. `separator` is the `{` or `,` that comes before it."""
    head = text[:separator]
    mark = text[separator]
    gap = text[separator + 1 : member.start]
    is_first = mark == "{"

    if member.comma is not None:
        tail = text[member.comma + 1 :]
    else:
        tail = text[member.end :]
        if not is_first:
            mark = ""  # It would be left as a trailing comma, which strict JSON forbids.

    if is_first and not is_only_member:
        tail = tail.lstrip()  # The next member moves up into its place.
    elif gap.isspace():
        gap = ""  # A gap that holds a comment stays, with the line break that ends it.
    return head + mark + gap + tail


def with_member(text: str, keys: tuple[str, ...], key: str, value: str) -> str:
    """Sets a member to `value`, which is JSON text, and makes the objects above it as needed."""
    quoted_key = json.dumps(key, ensure_ascii=False)
    new_member = f"{quoted_key}: {value}"
    brace = _opening_brace(text, keys)
    if brace is None:
        return with_member(text, keys[:-1], keys[-1], "{" + new_member + "}")

    siblings = list(_members(text, brace))
    if not siblings:
        return text[: brace + 1] + new_member + text[brace + 1 :]

    existing = _find_member(siblings, key)
    if existing is not None:
        return text[: existing.value_start] + value + text[existing.end :]

    # The new member goes last, with the same line break and indent as the one before it.
    last = siblings[-1]
    indent_start = len(text[: last.start].rstrip())
    indent = text[indent_start : last.start]
    return text[: last.end] + "," + indent + new_member + text[last.end :]


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    """Yields the tokens from an offset on, without the comments."""
    for match in _COMMENT_OR_TOKEN.finditer(text, start):
        if match["token"]:
            yield match


def _opening_brace(text: str, keys: tuple[str, ...]) -> int | None:
    """Returns the offset at which the object at a path of keys starts, if there is one."""
    brace = next(_tokens(text, 0)).start()
    for key in keys:
        member = _find_member(_members(text, brace), key)
        if member is None or text[member.value_start] != "{":
            return None
        brace = member.value_start
    return brace


def _find_member(candidates: Iterable[Member], key: str) -> Member | None:
    for member in candidates:
        if member.key == key:
            return member
    return None


def _members(text: str, brace: int) -> Iterator[Member]:
    tokens = _tokens(text, brace + 1)
    for key_token in tokens:
        if key_token[0] == "}":
            return  # The object is empty, or has a trailing comma.
        next(tokens)  # the colon
        value_start, value_end = _skip_value(tokens)
        following = next(tokens)
        comma = following.start() if following[0] == "," else None
        yield Member(_decode_key(key_token[0]), key_token.start(), value_start, value_end, comma)
        if comma is None:
            return


def _skip_value(tokens: Iterator[re.Match[str]]) -> tuple[int, int]:
    """Consumes one value with all that is nested in it, and returns its start and end."""
    token = next(tokens)
    start = token.start()
    depth = _DEPTH_CHANGE.get(token[0], 0)
    while depth:
        token = next(tokens)
        depth += _DEPTH_CHANGE.get(token[0], 0)
    return start, token.end()


def _decode_key(written: str) -> str:
    """A key may have either kind of quotes or none, and escapes, so the parser reads it."""
    [key] = parse("{" + written + ":0}", "")
    return key
