"""A fragment as one section of a page: a title, and a body whose headings nest below it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.fragments import places
from relhyg.release.notes.fragments.fragment import TITLE_LIMIT, Fragment, one_line
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import contain
from relhyg.release.notes.markdown.document import Document, Edit, Node

_STOCK = re.compile(
    r"\W*(?:summary|overview|description|details|background|context|motivation|problem|why|what"
    r"|what(?:.s| has)? (?:changed|new)|changes?|changelog|(?:release )?notes?|unreleased|tl;?dr"
    r"|added|changed|fixed|removed|deprecated|security|(?:new )?features?|(?:bug ?)?fix(?:es)?"
    r"|improvements|breaking(?: changes?)?|migration(?: steps)?|(?:known )?caveats)\W*",
    re.I,
)
_BLANK_START = re.compile(r"(?:[ \t]*\n|<!-- -->)*")


class Outline(NamedTuple):
    title: str  # inline Markdown
    marked_body: str  # Control characters 1 to 6, which no fragment holds, mark heading depths.

    def body(self, level: int) -> str:
        """For a title at this heading level."""
        body = self.marked_body
        for depth in range(1, 7):
            body = body.replace(chr(depth), "#" * min(level + depth, 6))
        return contain.DELIMITER.sub("----", body) if "---" in body else body


def outline(fragment: Fragment, links: Links) -> Outline:
    document = contain.contain(fragment.body, fragment.path, links)
    headings = document.elements("Heading")
    edits = list(contain.closing_edits(document))
    title = _stated_title(fragment, links)
    if opening := _opening_title(document, headings):
        title = title or opening
        if title.casefold() == opening.casefold():
            edits.append((0, headings.pop(0).end, b""))
    levels = sorted({heading.detail["level"] for heading in headings})
    for heading in headings:
        mark = bytes([levels.index(heading.detail["level"]) + 1])
        edits += _heading_edits(document, heading, mark)
    body = document.edited(edits).rstrip(" \t\n")
    start = _BLANK_START.match(body)
    title = title or markdown.escape(one_line(places.slug_of(fragment.path)))
    return Outline(title, body[start.end() :] if start and start[0].endswith("\n") else body)


def _stated_title(fragment: Fragment, links: Links) -> str:
    if not re.search(r"[<\[]", fragment.title):
        return fragment.title
    return contain.contain(f"# {fragment.title}", fragment.path, links).text[2:].strip()


def _opening_title(document: Document, headings: list[Node]) -> str | None:
    if not headings or document.source[: headings[0].start].replace(b"<!-- -->", b"").strip():
        return None
    if any(other.detail["level"] == headings[0].detail["level"] for other in headings[1:]):
        return None
    text = document.heading_text(headings[0])
    return None if len(text) > TITLE_LIMIT or _STOCK.fullmatch(text) else text


def _heading_edits(document: Document, heading: Node, mark: bytes) -> Iterator[Edit]:
    raw = document.source[heading.start : heading.end]
    if b"\n" not in raw.rstrip(b"\n"):
        start = heading.start + raw.index(b"#")
        yield start, start + int(heading.detail["level"][1]), mark
    else:
        text = document.heading_text(heading).encode()
        yield heading.start, heading.start + len(raw.rstrip(b"\n")), b"%b %b" % (mark, text)
