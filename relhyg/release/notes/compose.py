"""Joins fragments into one document, within a size limit."""

import bisect
import posixpath
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.fragments.fragment import known_type, one_line
from relhyg.release.notes.links import Links
from relhyg.release.notes.selection import Note

TOP_LEVEL = 2  # the level of release-please's version heading


class Section(NamedTuple):
    note: Note
    headings: tuple[str, ...]  # those above it: its components, its type
    is_breaking: bool
    whole: str
    short: str


def sections(
    notes: Sequence[Note], types: Mapping[str, str], links: Links, *, by_component: bool
) -> list[Section]:
    """In the order of the page."""
    by_audience: dict[tuple[str, ...], list[Note]] = {}
    for note in notes:
        by_audience.setdefault(note.components if by_component else (), []).append(note)
    order = list(types)
    rest = "other" if "other" in types else order[-1]
    found = []
    for audience, members in by_audience.items():
        above = (markdown.escape(one_line(", ".join(audience))),) if audience else ()
        is_grouped = any(note.fragment.type for note in members)
        typed = [(known_type(note.fragment.type, types) or rest, note) for note in members]
        for kind, note in sorted(typed, key=lambda pair: order.index(pair[0])):
            headings = (*above, one_line(types[kind])) if is_grouped else above
            found.append(_section(note, headings, kind.lower() == "breaking", links))
    return found


def _section(note: Note, headings: tuple[str, ...], is_breaking: bool, links: Links) -> Section:
    level = TOP_LEVEL + len(headings)
    heading = f"{'#' * level} {note.outline.title}"
    if note.commit:
        heading += f" ({links.origin(note.pr, note.commit)})"
    short = f"{heading}\n\n[Read this note]({links.file(note.fragment.path)})"
    whole = (
        short if note.fragment.problem else f"{heading}\n\n{note.outline.body(level)}".rstrip("\n")
    )
    return Section(note, headings, is_breaking, whole, short)


def join(parts: Sequence[Section]) -> str:
    blocks: list[str] = []
    previous: tuple[str, ...] = ()
    for headings, members in groupby(parts, key=lambda section: section.headings):
        for depth, heading in enumerate(headings):
            if headings[: depth + 1] != previous[: depth + 1]:
                blocks.append(f"{'#' * (TOP_LEVEL + depth)} {heading}")
        blocks += [section.whole for section in members]
        previous = headings
    return "\n\n".join(blocks)


def fit(parts: Sequence[Section], links: Links, fits: Callable[[str], bool]) -> str | None:
    """The fullest text that fits, or None if not even a count does."""
    if fits(text := join(parts)):
        return text
    # One that is too large by itself must not make the others shrink first.
    parts = [s if fits(s.whole) else s._replace(whole=s.short) for s in parts]
    long = [i for i, s in enumerate(parts) if len(s.whole) > len(s.short)]
    to_shrink = sorted(long, key=lambda i: (parts[i].is_breaking, -len(parts[i].whole)))
    to_drop = sorted(range(len(parts)), key=lambda i: (parts[i].is_breaking, -i))

    def after(steps: int) -> str:
        shrunk = set(to_shrink[:steps])
        dropped = set(to_drop[: max(steps - len(to_shrink), 0)])
        kept = [
            section._replace(whole=section.short) if index in shrunk else section
            for index, section in enumerate(parts)
            if index not in dropped
        ]
        if not dropped:
            return join(kept)
        folder = posixpath.commonpath(
            [posixpath.dirname(parts[i].note.fragment.path) for i in dropped]
        )
        more = f"[and {len(dropped)} more]({links.file(folder, 'tree')})"
        return f"{join(kept)}\n\n***\n\n…{more}" if kept else more

    choices = range(len(to_shrink) + len(to_drop) + 1)
    steps = bisect.bisect_left(choices, True, key=lambda steps: fits(after(steps)))
    return after(steps) if steps in choices else None
