"""Decides which fragments go into whose notes, from what `observe` found. It reads nothing."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relhyg.release.notes.fragments import places
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.outline import Outline
from relhyg.repo.release_please import Config, Package


class Span(NamedTuple):
    """The stretch of history that one package's notes cover."""

    package: Package
    start: str | None  # the previous release's commit; None from the beginning
    end: str | None  # None before the first commit, and outside git


class FoundFragment(NamedTuple):
    fragment: Fragment
    outline: Outline
    commit: str | None = None  # the one that added it
    pr: int | None = None


class SpanContents(NamedTuple):
    """What was observed in the folders that a package takes its fragments from."""

    span: Span
    added: Sequence[FoundFragment] = ()  # by the span's commits, in merge order
    uncommitted: Sequence[FoundFragment] = ()
    # The texts of released fragments that are missing from the working tree.
    missing_texts: frozenset[str] = frozenset()


class Note(NamedTuple):
    """A fragment that is selected, and the packages that it is selected for."""

    fragment: Fragment
    outline: Outline
    commit: str | None = None
    pr: int | None = None
    components: tuple[str, ...] = ()


def select(observed: Iterable[SpanContents], config: Config) -> list[Note]:
    """A shared fragment becomes one note, however many packages it reaches."""
    has_shared_folder = places.has_shared_folder(config)
    notes: dict[str, Note] = {}
    for contents in observed:
        for found in _new_fragments(contents):
            fragment = found.fragment
            if has_shared_folder and fragment.path.startswith(places.RELEASES):
                fragment = fragment.with_packages_checked(config)
                if not _shared_fragment_reaches(fragment, contents.span):
                    continue
            components: tuple[str, ...] = (contents.span.package.label,)
            if fragment.path in notes:
                components = notes[fragment.path].components + components
            notes[fragment.path] = Note(fragment, found.outline, found.commit, found.pr, components)
    return list(notes.values())


def _new_fragments(contents: SpanContents) -> list[FoundFragment]:
    """An uncommitted file is not new if it is a released fragment under another name."""
    new = list(contents.added)
    for found in contents.uncommitted:
        text = found.fragment.text  # empty if the file cannot be read
        is_renamed = text != "" and text in contents.missing_texts
        if not is_renamed:
            new.append(found)
    return new


def _shared_fragment_reaches(fragment: Fragment, span: Span) -> bool:
    is_first_release = span.start is None
    if is_first_release and places.is_archived(fragment.path):
        return False  # It was archived before this package existed.
    return fragment.is_for(span.package)
