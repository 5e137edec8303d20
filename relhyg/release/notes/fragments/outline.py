"""Turns a fragment into one section of a page: a title, and a body that nests below it."""

import re
from typing import NamedTuple

from relhyg.release.notes.fragments import change_types, parts, titles
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.parts import Heading
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import contain
from relhyg.release.notes.markdown.document import Document, Edit

_DEEPEST_LEVEL = 6
_BLANK_START = re.compile(r"(?:[ \t]*\n|<!-- -->)*")


class Outline(NamedTuple):
    """A fragment's section, before it is known how deep in the page it will stand.

    In `marked_body`, each heading has one control character in place of its `#` marks. The
    character's code, 1 to 6, is the heading's depth below the title. No fragment holds these
    characters, because they are removed when it is read.
    """

    title: str  # inline Markdown
    marked_body: str
    has_own_title: bool = True  # If not, the title is the file's name.
    implied_type: str = ""  # what the text says of its type, if anything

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


def outline(fragment: Fragment, links: Links, omitted: tuple[str, ...] = ()) -> Outline:
    """The title is the front matter's, or else the opening heading, or else the file's name.

    `omitted` has the headings of the sections that are meant for reviewers.
    """
    document = contain.contain(fragment.body, fragment.path, links)
    headings = parts.headings_of(document)
    opening_title = titles.from_heading(document, headings, omitted)
    title = _front_matter_title(fragment, links) or opening_title

    # A title is no part, though one such as "Breaking: drop Node 16" has something to judge.
    is_plain_title = opening_title != "" and ":" not in opening_title
    verdict = parts.judge(document, headings[1:] if is_plain_title else headings, omitted)
    if verdict.cuts:
        shorter = _after_cuts(document, verdict.cuts)
        # If nothing at all would be left, the parts were the note after all.
        if title or shorter.text.strip():
            document = shorter
            headings = parts.headings_of(document)

    edits = contain.close_last_fence(document) + contain.hide_delimiters(document)
    if headings and opening_title and opening_title.casefold() == title.casefold():
        # The heading is the title, so the body must not repeat it.
        edits.append((0, headings[0].node.end, b""))
        headings = headings[1:]
    edits += _mark_depths(document, headings)

    implied_type = ""
    if not fragment.title:
        implied_type, title = titles.split_type(title)
    if verdict.reports_a_break:
        implied_type = change_types.BREAKING
    return Outline(
        title=title or titles.from_path(fragment.path),
        marked_body=_trimmed(document.edited(edits)),
        has_own_title=title != "",
        implied_type=implied_type,
    )


def _after_cuts(document: Document, cuts: list[Edit]) -> Document:
    """A cut can take away a tag's partner, and can leave the heading above it with nothing."""
    shorter = contain.repaired(document.edited(cuts))
    further = parts.judge(shorter, parts.headings_of(shorter), ()).cuts
    if further:
        return contain.repaired(shorter.edited(further))
    return shorter


def _front_matter_title(fragment: Fragment, links: Links) -> str:
    title = fragment.title
    if "<" not in title and "[" not in title:
        return title
    # A tag or a link in the title needs the same care as one in the body.
    heading = contain.contain(f"# {title}", fragment.path, links)
    return heading.text[len("# ") :].strip()


def _mark_depths(document: Document, headings: list[Heading]) -> list[Edit]:
    """Replaces each heading's marks with its depth. Levels that the author skipped close up."""
    levels_used = sorted({heading.level for heading in headings})
    edits = []
    for heading, level, text in headings:
        depth = levels_used.index(level) + 1
        mark = bytes([depth])
        written = document.source_of(heading).rstrip(b"\n")
        is_underlined = b"\n" in written
        if is_underlined:
            edits.append((heading.start, heading.start + len(written), mark + b" " + text.encode()))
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
