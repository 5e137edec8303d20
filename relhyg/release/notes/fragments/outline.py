"""Turns a fragment into one section of a page: a title, and a body that nests below it."""

import re
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.fragments import places
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.front_matter import TITLE_LIMIT
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import contain
from relhyg.release.notes.markdown.document import Document, Edit, Node
from relhyg.release.notes.markdown.markup import EMPTY_COMMENT
from relhyg.release.notes.text import one_line

_DEEPEST_LEVEL = 6
# Headings that many fragments have. They name a part of a note, so they cannot be its title.
_STOCK_HEADING = re.compile(
    r"\W*(?:summary|overview|description|details|background|context|motivation|problem|why|what"
    r"|what(?:.s| has)? (?:changed|new)|changes?|changelog|(?:release )?notes?|unreleased|tl;?dr"
    r"|added|changed|fixed|removed|deprecated|security|(?:new )?features?|(?:bug ?)?fix(?:es)?"
    r"|improvements|breaking(?: changes?)?|migration(?: steps)?|(?:known )?caveats)\W*",
    re.I,
)
_BLANK_START = re.compile(r"(?:[ \t]*\n|<!-- -->)*")


class Outline(NamedTuple):
    """A fragment's section, before it is known how deep in the page it will stand.

    In `marked_body`, each heading has one control character in place of its `#` marks. The
    character's code, 1 to 6, is the heading's depth below the title. No fragment holds these
    characters, because they are removed when it is read.
    """

    title: str  # inline Markdown
    marked_body: str

    def body(self, title_level: int) -> str:
        """The Markdown that goes under a title of this heading level."""
        body = self.marked_body
        for depth in range(1, _DEEPEST_LEVEL + 1):
            mark = chr(depth)
            if mark in body:
                level = min(title_level + depth, _DEEPEST_LEVEL)
                body = body.replace(mark, "#" * level)
        if "---" in body:
            # Four dashes draw the same rule, and release-please does not split at them.
            body = contain.DELIMITER.sub("----", body)
        return body


def outline(fragment: Fragment, links: Links) -> Outline:
    """The title is the front matter's, or else the opening heading, or else the file's name."""
    document = contain.contain(fragment.body, fragment.path, links)
    edits = contain.close_last_fence(document) + contain.hide_delimiters(document)
    headings = document.headings()

    title = _front_matter_title(fragment, links)
    opening_title = _opening_title(document, headings)
    if not title:
        title = opening_title
    if opening_title and opening_title.casefold() == title.casefold():
        # The heading is the title, so the body must not repeat it.
        edits.append((0, headings[0].end, b""))
        headings = headings[1:]
    if not title:
        title = markdown.escape(one_line(places.slug_of(fragment.path)))

    edits += _mark_depths(document, headings)
    return Outline(title, _trimmed(document.edited(edits)))


def _front_matter_title(fragment: Fragment, links: Links) -> str:
    title = fragment.title
    if "<" not in title and "[" not in title:
        return title
    # A tag or a link in the title needs the same care as one in the body.
    heading = contain.contain(f"# {title}", fragment.path, links)
    return heading.text[len("# ") :].strip()


def _opening_title(document: Document, headings: list[Node]) -> str:
    """The text of the first heading if it can serve as the title, or else an empty string."""
    if not headings:
        return ""
    first = headings[0]
    text_before = document.source[: first.start].replace(EMPTY_COMMENT, b"")
    if text_before.strip():
        return ""
    level = first.level
    for other in headings[1:]:
        if other.level == level:
            return ""  # It heads only the first of several parts.
    text = document.heading_text(first)
    if len(text) > TITLE_LIMIT or _STOCK_HEADING.fullmatch(text):
        return ""
    return text


def _mark_depths(document: Document, headings: list[Node]) -> list[Edit]:
    """Replaces each heading's marks with its depth. Levels that the author skipped close up."""
    levels = [heading.level for heading in headings]
    levels_used = sorted(set(levels))
    edits = []
    for heading, level in zip(headings, levels, strict=True):
        depth = levels_used.index(level) + 1
        mark = bytes([depth])
        written = document.source_of(heading).rstrip(b"\n")
        is_underlined = b"\n" in written
        if is_underlined:
            text = document.heading_text(heading).encode()
            edits.append((heading.start, heading.start + len(written), mark + b" " + text))
        else:
            start = heading.start + written.index(b"#")
            edits.append((start, start + level, mark))
    return edits


def _trimmed(body: str) -> str:
    """Removes blank lines from both ends. The first line of text keeps its indentation."""
    body = body.rstrip(" \t\n")
    blank = _BLANK_START.match(body)
    if blank and blank[0].endswith("\n"):
        return body[blank.end() :]
    return body
