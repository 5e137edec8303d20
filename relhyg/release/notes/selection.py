"""Decides which fragments go into whose notes, from what `observe` found. It reads nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relhyg.release.notes.fragments import reach, titles
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.outline import Outline
from relhyg.repo.release_please import Config, Package


class Span(NamedTuple):
    """The stretch of history that one package's notes cover."""

    package: Package
    start: str | None  # the previous release's commit; None from the beginning
    end: str | None  # None before the first commit, and outside git
    first_prerelease: str | None = None  # the commit of the oldest one whose notes are repeated


class FoundFragment(NamedTuple):
    fragment: Fragment
    outline: Outline
    commit: str | None = None  # the one that added it
    pr: int | None = None
    subject: str = ""  # that of its change; it is read only if the fragment has no title


class SpanContents(NamedTuple):
    """What was observed in the folders that a package takes its fragments from."""

    span: Span
    added: Sequence[FoundFragment] = ()  # by the span's commits, in merge order
    uncommitted: Sequence[FoundFragment] = ()
    # The texts of released fragments that are missing from the working tree.
    missing_texts: frozenset[str] = frozenset()
    # The shared fragments that were archived before this package had any release.
    archived_earlier: frozenset[str] = frozenset()


class Note(NamedTuple):
    """A fragment that is selected, and the packages that it is selected for."""

    fragment: Fragment
    outline: Outline
    commit: str | None = None
    pr: int | None = None
    components: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        """The front matter's type, or else the one that the text implies, or an empty string."""
        return self.fragment.stated_type() or self.outline.implied_type


def select(observed: Iterable[SpanContents], config: Config) -> list[Note]:
    """A shared fragment becomes one note, however many packages it reaches."""
    chosen: dict[str, FoundFragment] = {}
    packages_by_path: dict[str, list[Package]] = {}
    for contents in observed:
        for found in _new_fragments(contents):
            path = found.fragment.path
            package = contents.span.package
            if reach.is_shared(path, config):
                found = found._replace(fragment=found.fragment.with_packages_checked(config))
                if path in contents.archived_earlier or not found.fragment.is_for(package):
                    continue
            elif len(config.packages) > 1:
                # In the root's release, a note that it carries keeps its own package's name.
                package = reach.home(path, config) or package
            chosen[path] = found
            packages_by_path.setdefault(path, []).append(package)

    subject_uses = Counter(found.subject for found in chosen.values())
    notes = []
    for path, found in chosen.items():
        packages = packages_by_path[path]
        fragment = _with_bumps_for(found.fragment, packages)
        outline = _titled(found, is_subject_shared=subject_uses[found.subject] > 1)
        components = tuple(dict.fromkeys(package.label for package in packages))
        notes.append(Note(fragment, outline, found.commit, found.pr, components))
    return notes


def _with_bumps_for(fragment: Fragment, packages: list[Package]) -> Fragment:
    """A change that is major for one package may be a mere patch in another's release."""
    if not fragment.bumps:
        return fragment
    bumps = []
    for name, bump in fragment.bumps:
        if any(package.is_called(name) for package in packages):
            bumps.append((name, bump))
    if not bumps:
        return fragment
    return fragment._replace(bumps=tuple(bumps))


def _titled(found: FoundFragment, is_subject_shared: bool) -> Outline:
    """A commit's subject says more than a file's name, but it may not tell two notes apart."""
    if not found.subject:
        return found.outline
    title = titles.from_subject(found.subject)
    if not title:
        return found.outline
    if is_subject_shared:
        title += f" ({found.outline.title})"
    return found.outline._replace(title=title)


def _new_fragments(contents: SpanContents) -> list[FoundFragment]:
    """An uncommitted file is not new if it is a released fragment under another name."""
    new = list(contents.added)
    for found in contents.uncommitted:
        text = found.fragment.text  # empty if the file cannot be read
        is_renamed = text != "" and text in contents.missing_texts
        if not is_renamed:
            new.append(found)
    return new
