"""Gathers the notes of a release, of a release pull request, or of any stretch of history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relhyg.errors import RelhygError, UsageError
from relhyg.release.notes import body, compose, selection
from relhyg.release.notes.compose import Section
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import PackageRelease
from relhyg.release.notes.links import Links
from relhyg.release.notes.observe import SpanReader
from relhyg.release.notes.selection import Span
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


class NotesProject:
    """A checkout together with its release-please config."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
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
        packages = self._packages_called(package_name)
        if start:
            return self._preview_from(start, end, packages, is_chosen=bool(package_name))
        if not end and not self._has_commits():
            spans = [Span(package, None, None) for package in packages]
            return self._notes(spans, _all_since(packages, None), in_working_tree=True)

        history = History(self.git, self.config)
        tip, released_packages = self._resolve(history, end or "HEAD")
        if released_packages and not package_name:
            packages = released_packages
        previous_releases = []
        for package in packages:
            previous = history.last(package, tip)
            if end and previous and previous.commit == tip:
                # The end is a release, so its own notes are wanted.
                previous = history.last(package, tip, besides=previous.version)
            previous_releases.append(previous)
        return self._notes_after(packages, previous_releases, tip, in_working_tree=end is None)

    def _preview_from(
        self, start: str, end: str | None, packages: list[Package], is_chosen: bool
    ) -> Notes:
        """Unless the user chose the packages, a release's tag at either end chooses them."""
        history = History(self.git, self.config)
        tip, packages_of_end = self._resolve(history, end or "HEAD")
        first, packages_of_start = self._resolve(history, start)
        if not is_chosen:
            packages = packages_of_end or packages_of_start or packages
        spans = [Span(package, first, tip) for package in packages]
        return self._notes(spans, _all_since(packages, start), in_working_tree=end is None)

    def upcoming(
        self, packages: Sequence[Package], tip: str, announced: Mapping[str, str]
    ) -> Notes:
        """The notes of the release that would be made at `tip`."""
        history = History(self.git, self.config, announced)
        previous_releases = [history.last(package, tip) for package in packages]
        return self._notes_after(packages, previous_releases, tip)

    def released(self, tag: str, announced: Mapping[str, str]) -> Notes:
        """The notes of the release with this tag."""
        history = History(self.git, self.config, announced)
        named = history.find(tag)
        if not named:
            forms = ", ".join(f"{package.tag_prefix}1.2.3" for package in self.config.packages)
            raise UsageError(f"{tag} is not a package's version tag", f"those look like {forms}")
        release, packages = named
        previous_releases = [
            history.last(package, release.commit, besides=release.version) for package in packages
        ]
        return self._notes_after(packages, previous_releases, release.commit)

    def _has_commits(self) -> bool:
        git = self.checkout.git
        return git is not None and git.head is not None

    def _packages_called(self, name: str | None) -> list[Package]:
        """With no name, all packages."""
        if name is None:
            return self.config.packages
        packages = [package for package in self.config.packages if package.is_called(name)]
        if not packages:
            known = ", ".join(package.label for package in self.config.packages)
            raise UsageError(f"there is no package {name}", f"use {known}")
        return packages

    def _resolve(self, history: History, ref: str) -> tuple[str, list[Package]]:
        """Returns a ref's commit and, if the ref is a release's tag, the packages released."""
        try:
            named = history.find(ref)
        except RelhygError:
            named = None  # It may be a branch that only looks like a tag.
        if named:
            return named.release.commit, named.packages
        return self.commit(ref), []

    def _notes_after(
        self,
        packages: Sequence[Package],
        previous_releases: Sequence[PackageRelease | None],
        tip: str,
        in_working_tree: bool = False,
    ) -> Notes:
        """The notes from each package's previous release, if it has one, up to `tip`."""
        spans = []
        since: dict[str, str | None] = {}
        for package, previous in zip(packages, previous_releases, strict=True):
            if previous:
                spans.append(Span(package, previous.commit, tip))
                since[package.label] = previous.tag
            else:
                spans.append(Span(package, None, tip))
                since[package.label] = None
        return self._notes(spans, since, in_working_tree)

    def _notes(
        self, spans: list[Span], since: dict[str, str | None], in_working_tree: bool
    ) -> Notes:
        links = self._links(spans[0].end or "HEAD")
        reader = SpanReader(self.checkout, self.config, links)
        read = reader.in_working_tree if in_working_tree else reader.committed
        observed = [read(span) for span in spans]
        selected = selection.select(observed, self.config)
        types = self.checkout.settings.notes.types
        sections = compose.sections(selected, types, links, by_component=len(spans) > 1)
        return Notes(sections, links, since)

    def _links(self, commit: str) -> Links:
        if self.checkout.home is None:
            return Links(None, commit)
        server, name = self.checkout.home
        return Links(f"{server}/{name}", commit)


def _all_since(packages: Sequence[Package], ref: str | None) -> dict[str, str | None]:
    return {package.label: ref for package in packages}
