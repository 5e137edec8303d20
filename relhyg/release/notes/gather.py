"""Gathers the notes of a release, of a release pull request, or of any stretch of history."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from relhyg.errors import RelhygError, UsageError
from relhyg.npm.versions import Version
from relhyg.release.notes import body, compose, selection
from relhyg.release.notes.compose import Section
from relhyg.release.notes.fragments import reach
from relhyg.release.notes.fragments.fragment import PLACEHOLDER
from relhyg.release.notes.history.boundary import Boundaries, Boundary
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import PackageRelease
from relhyg.release.notes.links import Links
from relhyg.release.notes.observe import SpanReader
from relhyg.release.notes.selection import Note, Span, SpanContents
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Git, ShallowClone
from relhyg.repo.release_please import Package


class Notes(NamedTuple):
    sections: list[Section]
    links: Links
    since: dict[str, str | None]  # each package's previous release, by the package's label

    def markdown(self) -> str:
        """The whole page, with no limit on its size."""
        return body.disarm(compose.join(self.sections))

    def problems(self) -> list[str]:
        """A message for each fragment that could not be used."""
        problems = []
        for section in self.sections:
            fragment = section.note.fragment
            if fragment.problem:
                problems.append(f"{fragment.path}: {fragment.problem.cause}")
        return problems

    def unwritten(self) -> list[str]:
        """The paths of the fragments that still hold the template's text."""
        fragments = [section.note.fragment for section in self.sections]
        return [fragment.path for fragment in fragments if PLACEHOLDER in fragment.text]


class TitledNotes(NamedTuple):
    """One release on a page of several."""

    tag: str | None  # None for what is not released yet
    notes: Notes


# Reads one span in one of the reader's ways.
_Read = Callable[[SpanReader, Span], SpanContents]


class NotesProject:
    """A checkout together with its release-please config."""

    def __init__(
        self, checkout: Checkout, find_pull: Callable[[str], int | None] | None = None
    ) -> None:
        """`find_pull` gives the pull request of a commit whose subject names none."""
        self.checkout = checkout
        self._find_pull = find_pull
        self.config = release_please.load(checkout.root, checkout.settings.notes)

    @property
    def git(self) -> Git:
        return self.checkout.repository

    def commit(self, ref: str) -> str:
        """The commit that a ref names. It is an error if there is none."""
        commit = self.git.head if ref == "HEAD" else self.git.resolve(ref)
        if commit:
            return commit
        if self.git.is_shallow:
            raise ShallowClone(ref)
        raise UsageError(f"git does not know {ref}", "check the name, or run `git fetch --tags`")

    def preview(self, start: str | None, end: str | None, package_name: str | None) -> Notes:
        """The notes between two refs: by default, the last release and the working tree."""
        read: _Read = SpanReader.committed if end else SpanReader.in_working_tree
        packages = self._packages_called(package_name)
        if not start and not end and not self._has_commits():
            return self._notes([(package, Boundary()) for package in packages], None, read)

        history = History(self.git, self.config)
        first, tip, packages = self._range(history, start, end, package_name)
        if start:
            return self._notes([(each, Boundary(start, first)) for each in packages], tip, read)
        boundaries = Boundaries(self.git, self.config, history)
        starts = []
        for package in packages:
            release = self._release_at(history, package, end, tip)
            if release:
                starts.append((package, boundaries.of_release(package, release)))
            else:
                starts.append((package, boundaries.of_upcoming(package, tip, None)))
        return self._notes(starts, tip, read)

    def by_release(
        self, start: str | None, end: str | None, package_name: str | None
    ) -> list[TitledNotes]:
        """What is new in each release between two refs, newest first. By default, in all."""
        level = compose.TOP_LEVEL + 1
        read: _Read = SpanReader.committed if end else SpanReader.in_working_tree
        if not start and not end and not self._has_commits():
            starts = [(package, Boundary()) for package in self._packages_called(package_name)]
            return [TitledNotes(None, self._notes(starts, None, read, level))]

        history = History(self.git, self.config)
        start_commit, tip, packages = self._range(history, start, end, package_name)
        if not start_commit and self.git.is_shallow:
            raise ShallowClone("the earlier releases")
        commits_up_to_start = set(history.ages(start_commit)) if start_commit else set()
        ages = history.ages(tip)  # The newer a commit is, the lower its age.

        released = []  # Pairs of a release's age and its notes.
        unreleased = []  # Each package, with the point at which its unreleased notes start.
        for package in packages:
            if reach.carrier(package, self.config) in packages:
                continue  # Its notes are in the root's releases.
            # Each release's notes start where those of the one before it end.
            boundary = Boundary(start, start_commit)
            for release in history.releases(package, tip):
                if release.commit in commits_up_to_start:
                    continue
                starts = [(package, boundary)]
                notes = self._notes(starts, release.commit, SpanReader.committed, level)
                age = ages.get(release.commit, 0)
                released.append((age, TitledNotes(release.tag, notes)))
                boundary = Boundary(release.tag, release.commit)
            unreleased.append((package, boundary))

        released.sort(key=lambda each: each[0])
        page = [titled for _, titled in released]
        upcoming = self._notes(unreleased, tip, read, level)
        if upcoming.sections:
            page.insert(0, TitledNotes(None, upcoming))
        return page

    def upcoming(
        self,
        proposed: Sequence[tuple[Package, Version | None]],
        tip: str,
        announced: Mapping[str, str],
    ) -> Notes:
        """The notes of the releases that would be made at `tip`, with these versions if known."""
        boundaries = Boundaries(self.git, self.config, History(self.git, self.config, announced))
        starts = []
        for package, version in proposed:
            starts.append((package, boundaries.of_upcoming(package, tip, version)))
        return self._notes(starts, tip, SpanReader.committed)

    def released(self, tag: str, announced: Mapping[str, str], *, corrected: bool = False) -> Notes:
        """The notes of the release with this tag, as they were then or with today's text."""
        history = History(self.git, self.config, announced)
        named = history.find(tag)
        if not named:
            forms = ", ".join(f"{package.tag_prefix}1.2.3" for package in self.config.packages)
            raise UsageError(f"{tag} is not a package's version tag", f"those look like {forms}")
        release, packages = named
        boundaries = Boundaries(self.git, self.config, history)
        starts = [(package, boundaries.of_release(package, release)) for package in packages]
        read: _Read = SpanReader.committed
        if corrected:
            read = partial(SpanReader.corrected, tag=tag)
        return self._notes(starts, release.commit, read)

    def _has_commits(self) -> bool:
        git = self.checkout.git
        return git is not None and git.head is not None

    def _packages_called(self, name: str | None) -> list[Package]:
        """With no name, all packages."""
        if name is None:
            return self.config.packages
        return self.config.packages_called(name)

    def _range(
        self, history: History, start: str | None, end: str | None, package_name: str | None
    ) -> tuple[str | None, str, list[Package]]:
        """Returns the commits of both ends, and the packages that the range is about.

        Unless the user chose a package, a release's tag at either end chooses.
        """
        tip, packages = self._resolve(history, end or "HEAD")
        first = None
        if start:
            first, packages_of_start = self._resolve(history, start)
            packages = packages or packages_of_start
        if package_name or not packages:
            packages = self._packages_called(package_name)
        return first, tip, packages

    def _release_at(
        self, history: History, package: Package, end: str | None, tip: str
    ) -> PackageRelease | None:
        """If the end is a release, its own notes are wanted and not those of the next."""
        if not end:
            return None
        last = history.last(package, tip)
        if last and last.commit == tip:
            return last
        return None

    def _resolve(self, history: History, ref: str) -> tuple[str, list[Package]]:
        """Returns a ref's commit and, if the ref is a release's tag, the packages released."""
        try:
            named = history.find(ref)
        except RelhygError:
            named = None  # It may be a branch that only looks like a tag.
        if named:
            return named.release.commit, named.packages
        return self.commit(ref), []

    def _notes(
        self,
        starts: Sequence[tuple[Package, Boundary]],
        tip: str | None,
        read: _Read,
        level: int = compose.TOP_LEVEL,
    ) -> Notes:
        """The notes from each package's boundary up to `tip`."""
        links = self._links(tip or "HEAD")
        reader = SpanReader(self.checkout, self.config, links)
        observed = []
        since = {}
        for package, boundary in starts:
            span = Span(package, boundary.commit, tip, boundary.first_prerelease)
            observed.append(read(reader, span))
            since[package.label] = boundary.name
        notes = [self._with_pull(note) for note in selection.select(observed, self.config)]

        carries_others = any(note.components[0] not in since for note in notes)
        by_component = len(starts) > 1 or carries_others
        types = self.checkout.settings.notes.types
        sections = compose.sections(notes, types, links, by_component=by_component, level=level)
        return Notes(sections, links, since)

    def _with_pull(self, note: Note) -> Note:
        if note.pr or not note.commit or not self._find_pull:
            return note
        return note._replace(pr=self._find_pull(note.commit))

    def _links(self, commit: str) -> Links:
        if self.checkout.home is None:
            return Links(None, commit)
        server, name = self.checkout.home
        return Links(f"{server}/{name}", commit)
