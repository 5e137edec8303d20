"""Edits the block of notes in the body of a pull request or release, and leaves the rest."""

import re
from typing import NamedTuple

START = "<!-- custom-release-notes:start -->"
END = "<!-- custom-release-notes:end -->"
_MARKER_LINE = re.compile(rf"^[ \t]*(?:(?P<start>{START})|{END})[ \t]*(?=\r?$)", re.M)
_MARKER_NAME = re.compile(r"(custom-release-notes):(start|end)")
# release-please follows the address after this sentence, wherever it stands, and
# takes any character for the full stop.
_OVERFLOW = re.compile(r"too (?=large to preview in the pull request body. View the full release)")
# In a merged pull request, release-please takes what follows these for commit messages.
_DIRECTIVE = re.compile(r"BEGIN_(?=COMMIT_OVERRIDE|NESTED_COMMIT)")
_DELIMITER = re.compile(r"^---\r?$", re.M)
_GAP_AFTER_BLOCK = re.compile(r"\A(?:\r?\n){1,2}")


class _NotesBlock(NamedTuple):
    """Where a block lies in a body, with its markers."""

    start: int
    end: int


def disarm(notes: str) -> str:
    """Respells any text that would pass for a marker, or that would steer release-please."""
    # On a long page, a plain search is several times quicker than a pattern.
    if "custom-release-notes:" in notes:
        notes = _MARKER_NAME.sub(r"\1-\2", notes)
    if "BEGIN_" in notes:
        notes = _DIRECTIVE.sub("BEGIN\N{WORD JOINER}_", notes)
    if "too large to preview" in notes:
        notes = _OVERFLOW.sub("too\N{NO-BREAK SPACE}", notes)
    return notes


def without_notes(body: str) -> str:
    for block in reversed(_blocks(body)):
        after = _GAP_AFTER_BLOCK.sub("", body[block.end :])
        body = body[: block.start] + after
    return body


def with_notes(body: str, notes: str) -> str:
    """Replaces the block where it stands, or puts it first. With no notes, removes it."""
    if not notes:
        return without_notes(body)
    new_block = f"{START}\n\n{disarm(notes)}\n\n{END}"
    old_blocks = _blocks(body)
    if len(old_blocks) == 1:
        start, end = old_blocks[0]
        # After the first `---`, release-please would read the block as its own notes.
        if not _DELIMITER.search(body, 0, start):
            return body[:start] + new_block + body[end:]
    rest = without_notes(body)
    if not rest:
        return new_block
    return f"{new_block}\n\n{rest}"


def _blocks(body: str) -> list[_NotesBlock]:
    """Finds the outermost pairs of markers. A marker without a partner is ignored."""
    open_starts = []
    blocks: list[_NotesBlock] = []
    for marker in _MARKER_LINE.finditer(body):
        if marker["start"]:
            open_starts.append(marker.start())
        elif open_starts:
            start = open_starts.pop()
            while blocks and blocks[-1].start > start:
                blocks.pop()  # It lies inside this one.
            blocks.append(_NotesBlock(start, marker.end()))
    return blocks
