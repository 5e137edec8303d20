"""Joins notes into one page, and shortens the page to fit a limit."""

import bisect
import posixpath
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.fragments import change_types
from relhyg.release.notes.links import Links
from relhyg.release.notes.selection import Note
from relhyg.release.notes.text import one_line

TOP_LEVEL = 2  # the level of release-please's version heading


class Section(NamedTuple):
    """One note as it stands on the page."""

    note: Note
    headings: tuple[str, ...]  # those above it: its components, then its type
    is_breaking: bool
    whole: str
    short: str  # the title and a link to the fragment

    def shortened(self) -> "Section":
        return self._replace(whole=self.short)


def sections(
    notes: Sequence[Note], types: Mapping[str, str], links: Links, *, by_component: bool
) -> list[Section]:
    """Puts the notes in the order of the page: by component if asked, and then by type."""
    if not by_component:
        return _sections_by_type(notes, (), types, links)
    groups: dict[tuple[str, ...], list[Note]] = {}
    for note in notes:
        groups.setdefault(note.components, []).append(note)
    page = []
    for components, members in groups.items():
        heading = markdown.escape(one_line(", ".join(components)))
        page += _sections_by_type(members, (heading,), types, links)
    return page


def _sections_by_type(
    notes: Sequence[Note], above: tuple[str, ...], types: Mapping[str, str], links: Links
) -> list[Section]:
    """Types get headings only if some note states its type."""
    default_type = change_types.default_type(types)
    groups: dict[str, list[Note]] = {name: [] for name in types}
    for note in notes:
        name = change_types.known_type(note.fragment.type, types) or default_type
        groups[name].append(note)

    has_type_headings = any(note.fragment.type for note in notes)
    page = []
    for name, members in groups.items():
        headings = above
        if has_type_headings:
            headings = (*above, one_line(types[name]))
        is_breaking = name.lower() == change_types.BREAKING
        page += [_section(note, headings, is_breaking, links) for note in members]
    return page


def _section(note: Note, headings: tuple[str, ...], is_breaking: bool, links: Links) -> Section:
    level = TOP_LEVEL + len(headings)
    title = _heading(level, note.outline.title)
    if note.commit:
        title += f" ({links.origin(note.pr, note.commit)})"
    short = f"{title}\n\n[Read this note]({links.file(note.fragment.path)})"
    if note.fragment.problem:
        return Section(note, headings, is_breaking, whole=short, short=short)
    whole = f"{title}\n\n{note.outline.body(level)}".rstrip("\n")
    return Section(note, headings, is_breaking, whole, short)


def _heading(level: int, text: str) -> str:
    return f"{'#' * level} {text}"


def join(page: Sequence[Section]) -> str:
    """Writes the sections, each under those of its headings that the previous one lacks."""
    blocks = []
    previous_headings: tuple[str, ...] = ()
    for section in page:
        for depth, heading in enumerate(section.headings):
            is_shared = section.headings[: depth + 1] == previous_headings[: depth + 1]
            if not is_shared:
                blocks.append(_heading(TOP_LEVEL + depth, heading))
        blocks.append(section.whole)
        previous_headings = section.headings
    return "\n\n".join(blocks)


def fit(page: Sequence[Section], links: Links, fits: Callable[[str], bool]) -> str | None:
    """Returns the fullest text that fits, or None if not even a link to the notes does."""
    text = join(page)
    if fits(text):
        return text
    # A note that is too large by itself must not make the others shrink first.
    page = [section if fits(section.whole) else section.shortened() for section in page]
    cuts = _order_of_cuts(page)

    def fits_after(count: int) -> bool:
        return fits(_text_after(cuts[:count], page, links))

    fewest = bisect.bisect_left(range(len(cuts) + 1), True, key=fits_after)
    if fewest > len(cuts):
        return None
    return _text_after(cuts[:fewest], page, links)


class _Cut(NamedTuple):
    """One step in shortening a page: a section shrinks to its title, or is dropped."""

    position: int
    drops: bool


def _order_of_cuts(page: Sequence[Section]) -> list[_Cut]:
    """First the longest notes shrink, then the last are dropped. Breaking ones wait longest."""
    positions = range(len(page))
    can_shrink = [at for at in positions if len(page[at].whole) > len(page[at].short)]
    to_shrink = sorted(can_shrink, key=lambda at: (page[at].is_breaking, -len(page[at].whole)))
    to_drop = sorted(positions, key=lambda at: (page[at].is_breaking, -at))
    shrinking = [_Cut(position, drops=False) for position in to_shrink]
    dropping = [_Cut(position, drops=True) for position in to_drop]
    return shrinking + dropping


def _text_after(cuts: Sequence[_Cut], page: Sequence[Section], links: Links) -> str:
    kept = dict(enumerate(page))
    dropped = []
    for cut in cuts:
        if cut.drops:
            dropped.append(kept.pop(cut.position))
        else:
            kept[cut.position] = page[cut.position].shortened()
    text = join(list(kept.values()))
    if not dropped:
        return text
    folders = [posixpath.dirname(section.note.fragment.path) for section in dropped]
    address = links.file(posixpath.commonpath(folders), "tree")
    more = f"[and {len(dropped)} more]({address})"
    if not kept:
        return more
    return f"{text}\n\n***\n\n…{more}"
