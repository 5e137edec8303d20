"""Joins notes into one page, and shortens the page to fit a limit."""

import bisect
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.fragments import change_types
from relhyg.release.notes.links import Links
from relhyg.release.notes.selection import Note
from relhyg.release.notes.text import one_line

TOP_LEVEL = 2  # the level of release-please's version heading
# A page is long if it has many notes, or several that fill more than about two screens.
_MANY_NOTES = 6
_SEVERAL_NOTES = 3
_LONG_TEXT = 5000
_NAMELESS_ROOT = "General"  # Its label is its path, a dot, which makes no heading.
_URGENT = (change_types.BREAKING, change_types.SECURITY)  # These are listed first, with a label.
_STARTS_PROSE = re.compile(r"[^\W\d_]|`[^`]|\*\*\w|\d++(?![.)](?:\s|$))")


class Section(NamedTuple):
    """One note as it stands on the page."""

    note: Note
    headings: tuple[str, ...]  # those above it, each with its `#` marks: components, then type
    kind: str  # its type's name, in lower case
    whole: str
    short: str  # the title and a link to the fragment
    listed: str  # its item in the list of titles

    @property
    def is_breaking(self) -> bool:
        return self.kind == change_types.BREAKING

    def shortened(self) -> "Section":
        return self._replace(whole=self.short)


def sections(
    notes: Sequence[Note],
    types: Mapping[str, str],
    links: Links,
    *,
    by_component: bool,
    level: int = TOP_LEVEL,
) -> list[Section]:
    """Puts the notes in the order of the page: by component if asked, and then by type."""
    if not by_component:
        return _sections_by_type(notes, _Place(level), types, links)
    groups: dict[tuple[str, ...], list[Note]] = {}
    for note in notes:
        groups.setdefault(note.components, []).append(note)
    page = []
    for components, members in groups.items():
        names = [_NAMELESS_ROOT if component == "." else component for component in components]
        name = markdown.escape(one_line(", ".join(names)))
        place = _Place(level, component=name).below(name)
        page += _sections_by_type(members, place, types, links)
    return page


class _Place(NamedTuple):
    """Where on the page some notes go."""

    level: int  # of the next heading
    headings: tuple[str, ...] = ()
    component: str = ""

    def heading(self, text: str) -> str:
        return f"{'#' * self.level} {text}"

    def below(self, text: str) -> "_Place":
        return _Place(self.level + 1, (*self.headings, self.heading(text)), self.component)


def _sections_by_type(
    notes: Sequence[Note], above: _Place, types: Mapping[str, str], links: Links
) -> list[Section]:
    """Types get headings only if some note has a type."""
    default_type = change_types.default_type(types)
    groups: dict[str, list[Note]] = {name: [] for name in types}
    for note in notes:
        name = change_types.known_type(note.type, types) or default_type
        groups[name].append(note)

    has_type_headings = any(note.type for note in notes)
    page = []
    for name, members in groups.items():
        place = above.below(one_line(types[name])) if has_type_headings else above
        page += [_section(note, place, name.lower(), links) for note in members]
    return page


def _section(note: Note, place: _Place, kind: str, links: Links) -> Section:
    title = note.outline.title
    if note.pr:
        title = title.removesuffix(f" (#{note.pr})")  # The link says it again.
    heading = place.heading(title)
    if note.commit:
        heading += f" ({links.origin(note.pr, note.commit)})"
    short = f"{heading}\n\n[Read this note]({links.file(note.fragment.path)})"
    whole = short
    if not note.fragment.problem:
        whole = f"{heading}\n\n{note.outline.body(place.level)}".rstrip("\n")
    return Section(note, place.headings, kind, whole, short, _item(title, kind, place.component))


def _item(title: str, kind: str, component: str) -> str:
    text = title
    if component:
        text = f"{component}: {text}"
    if kind in _URGENT:
        text = f"**{kind.capitalize()}:** {text}"
    if not _STARTS_PROSE.match(text):
        # At the start of an item, "1." or "```" would open a block of its own.
        text = markdown.ZERO_WIDTH + text
    return f"- {text}"


def join(page: Sequence[Section]) -> str:
    """Writes the whole page. A long one opens with a list of its titles."""
    return _titles_if_long(page) + _join_sections(page)


def _titles_if_long(page: Sequence[Section]) -> str:
    length = sum(len(section.whole) for section in page)
    is_long = len(page) >= _MANY_NOTES or (len(page) >= _SEVERAL_NOTES and length > _LONG_TEXT)
    if not is_long:
        return ""
    items: list[str] = []
    for kind in _URGENT:
        items += [section.listed for section in page if section.kind == kind]
    items += [section.listed for section in page if section.kind not in _URGENT]
    return "**In this release**\n\n" + "\n".join(items) + "\n\n"


def _join_sections(page: Sequence[Section]) -> str:
    """Writes the sections, each under those of its headings that the previous one lacks."""
    blocks = []
    previous_headings: tuple[str, ...] = ()
    for section in page:
        for depth, heading in enumerate(section.headings):
            is_shared = section.headings[: depth + 1] == previous_headings[: depth + 1]
            if not is_shared:
                blocks.append(heading)
        blocks.append(section.whole)
        previous_headings = section.headings
    return "\n\n".join(blocks)


def fit(page: Sequence[Section], links: Links, fits: Callable[[str], bool]) -> str | None:
    """Returns the fullest text that fits, or None if not even a link to the notes does."""
    text = join(page)
    if fits(text):
        return text
    titles = _titles_if_long(page)
    # A note that is too large by itself must not make the others shrink first.
    page = [section if fits(section.whole) else section.shortened() for section in page]
    cuts = _order_of_cuts(page)

    if titles:
        # The list is worth shrinking ordinary notes for, but not dropping one or a breaking one.
        mild_cuts = [cut for cut in cuts if not cut.drops and not page[cut.position].is_breaking]
        rest = _after_fewest(mild_cuts, page, links, lambda text: fits(titles + text))
        if rest is not None:
            return titles + rest
    return _after_fewest(cuts, page, links, fits)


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


def _after_fewest(
    cuts: Sequence[_Cut], page: Sequence[Section], links: Links, fits: Callable[[str], bool]
) -> str | None:
    def fits_after(count: int) -> bool:
        return fits(_text_after(cuts[:count], page, links))

    fewest = bisect.bisect_left(range(len(cuts) + 1), True, key=fits_after)
    if fewest > len(cuts):
        return None
    return _text_after(cuts[:fewest], page, links)


def _text_after(cuts: Sequence[_Cut], page: Sequence[Section], links: Links) -> str:
    kept = dict(enumerate(page))
    dropped = []
    for cut in cuts:
        if cut.drops:
            dropped.append(kept.pop(cut.position))
        else:
            kept[cut.position] = page[cut.position].shortened()
    text = _join_sections(list(kept.values()))
    if not dropped:
        return text
    folders = [posixpath.dirname(section.note.fragment.path) for section in dropped]
    address = links.file(posixpath.commonpath(folders), "tree")
    more = f"[and {len(dropped)} more]({address})"
    if not kept:
        return more
    return f"{text}\n\n***\n\n…{more}"
