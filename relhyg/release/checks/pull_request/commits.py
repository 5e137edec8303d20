"""Reads a commit's message as release-please does. The real tests compare the two."""

import re
from typing import NamedTuple

OVERRIDE_START = "BEGIN_COMMIT_OVERRIDE"

_WORD = r"[^ \t\v\f\xa0\ufeff()!:]++"
_BREAKING = "BREAKING[ -]CHANGE"
_HEADER = re.compile(
    rf"(?P<type>{_WORD})(?:\((?P<scope>[^()]+)\))?(?P<bang>!)?(?P<separator>:| #)\s*(?P<text>.*)"
)
_BREAKING_LINE = re.compile(rf"{_BREAKING}:\s*(.*)")
# The parser tries each line as a footer. It takes a parenthesis after the first word for a scope,
# and gives up on the whole message if another one opens, or the line ends, before that closes.
_BROKEN_SCOPE = re.compile(rf"(?!{_BREAKING}){_WORD}\([^()]*+(?!\))")
_NEXT_FOOTER = re.compile(r"\n++(?!\s)")
_INDENT = re.compile(r"\n[ \t]+")
# A paragraph that starts like this is a commit of its own.
_NEXT_COMMIT = re.compile(
    r"\n\n(?=(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(.*?\))?: )"
)


class CommitEntry(NamedTuple):
    """One change in a message, which can become a line of the changelog."""

    type: str
    scope: str
    subject: str
    breaking_note: str | None = None  # None unless the change is breaking
    sets_version: bool = False  # with a `Release-As:` footer


class MessagePart(NamedTuple):
    """A part of a message that is parsed, or dropped, as a whole."""

    entries: list[CommitEntry]
    rejected_line: str | None = None


def override_in(description: str) -> str | None:
    """Returns the message that a pull request's description puts in place of its commit's."""
    _, *after_markers = description.split(OVERRIDE_START)
    if not after_markers:
        return None
    message, _, _ = after_markers[0].partition("END_COMMIT_OVERRIDE")
    return message.strip() or None


def read(message: str) -> list[MessagePart]:
    outer, *rest = message.replace("\r\n", "\n").split("BEGIN_NESTED_COMMIT")
    nested = []
    for text in rest:
        inner, _, after = text.partition("END_NESTED_COMMIT")
        nested.append(inner)
        outer += after
    return [_read_part(text) for text in _NEXT_COMMIT.split(outer) + nested if text.strip()]


def entries(message: str) -> list[CommitEntry]:
    return [entry for part in read(message) for entry in part.entries]


def _read_part(text: str) -> MessagePart:
    first_line, *lines = text.strip().replace("\r", "\n").split("\n")
    header = _HEADER.match(first_line)
    if header is None:
        return MessagePart([], first_line)
    if not lines:
        return MessagePart([_entry(header)])
    for line in lines:
        if _BROKEN_SCOPE.match(line):
            return MessagePart([], line)

    start = _start_of_footers(lines)
    footers = []
    # Each footer is read again as a commit of its own, without the indents of its further lines.
    for footer in _NEXT_FOOTER.split("\n".join(lines[start:])):
        own_header = _HEADER.match(footer)
        if own_header and own_header["separator"] == ":":
            footers += _read_part(_INDENT.sub("\n", footer)).entries

    main = _entry(header)
    note = _breaking_note(lines, start)
    if note is not None:
        main = main._replace(breaking_note=note)
    sets_version = any(line.lower().startswith("release-as:") for line in lines[start:])
    return MessagePart([main._replace(sets_version=sets_version), *footers])


def _entry(header: re.Match[str]) -> CommitEntry:
    subject = header["text"]
    note = subject if header["bang"] and subject else None
    return CommitEntry(header["type"], header["scope"] or "", subject, note)


def _start_of_footers(lines: list[str]) -> int:
    """Footers count only at the very end. An indented line continues the one above it."""
    start = len(lines)
    for index in reversed(range(len(lines))):
        line = lines[index]
        if _HEADER.match(line) or _BREAKING_LINE.match(line):
            start = index
        elif line and not line[0].isspace():
            break
    return start


def _breaking_note(lines: list[str], start_of_footers: int) -> str | None:
    """Returns the paragraph that says what breaks, if the lines below a header have one."""
    for index, line in enumerate(lines):
        marker = _BREAKING_LINE.match(line)
        if marker is None and index < start_of_footers:
            # With a hyphen, it counts in the middle of a line too.
            marker = re.search(r"BREAKING-CHANGE:\s*(.+)", line)
        if marker is None:
            continue
        rest = "\n".join([marker[1], *lines[index + 1 :]])
        if rest.strip():
            return rest.partition("\n\n")[0]
    return None
