"""The notes of a release, of a release pull request, or of any stretch of the history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relhyg.errors import RelhygError, UsageError
from relhyg.npm.versions import Version
from relhyg.release.notes import compose
from relhyg.release.notes.compose import Section
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.links import Links
from relhyg.release.notes.selection import Selector, Span
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Git, ShallowClone
from relhyg.repo.release_please import Package


class Notes(NamedTuple):
    sections: list[Section]
    links: Links
    since: dict[str, str | None]  # each package's previous release

    @property
    def problems(self) -> list[str]:
        found = (section.note.fragment for section in self.sections)
        return [f"{f.path}: {f.problem.cause}" for f in found if f.problem]


class Project:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.config = release_please.load(checkout.root, checkout.settings.notes)

    @property
    def git(self) -> Git:
        return self.checkout.repository

    def commit(self, ref: str) -> str:
        if commit := self.git.resolve(ref):
            return commit
        if self.git.is_shallow:
            raise ShallowClone(ref)
        raise UsageError(f"git does not know {ref}", "check the name, or run `git fetch --tags`")

    def packages(self, name: str | None) -> list[Package]:
        found = [p for p in self.config.packages if name is None or p.is_called(name)]
        if not found:
            known = ", ".join(package.label for package in self.config.packages)
            raise UsageError(f"there is no package {name}", f"use {known}")
        return found

    def preview(self, start: str | None, end: str | None, name: str | None) -> Notes:
        packages = self.packages(name)
        if not start and not end and not (self.checkout.git and self.git.head):
            spans = [Span(package, None, None) for package in packages]
            return self._notes(spans, {p.label: None for p in packages}, on_disk=True)
        history = History(self.git, self.config)
        tip, released = self._point(history, end or "HEAD")
        first, started = self._point(history, start) if start else (None, [])
        packages = packages if name else released or started or packages
        spans, since = [], {}
        for package in packages:
            previous = None if start else history.last(package, tip)
            if end and previous and previous.commit == tip:
                previous = history.last(package, tip, besides=previous.version)
            spans.append(Span(package, previous.commit if previous else first, tip))
            since[package.label] = previous.tag if previous else start
        return self._notes(spans, since, on_disk=end is None)

    def upcoming(
        self, packages: Sequence[Package], tip: str, announced: Mapping[str, str]
    ) -> Notes:
        return self._since_last(History(self.git, self.config, announced), packages, tip)

    def _since_last(
        self,
        history: History,
        packages: Sequence[Package],
        tip: str,
        besides: Version | None = None,
    ) -> Notes:
        lasts = [(package, history.last(package, tip, besides)) for package in packages]
        spans = [Span(package, last.commit if last else None, tip) for package, last in lasts]
        return self._notes(spans, {p.label: last.tag if last else None for p, last in lasts})

    def released(self, tag: str, announced: Mapping[str, str]) -> Notes:
        history = History(self.git, self.config, announced)
        found = history.find(tag)
        if not found:
            forms = ", ".join(f"{package.tag_prefix}1.2.3" for package in self.config.packages)
            raise UsageError(f"{tag} is not a package's version tag", f"those look like {forms}")
        packages, release = found
        return self._since_last(history, packages, release.commit, release.version)

    def _point(self, history: History, ref: str) -> tuple[str, list[Package]]:
        """A ref's commit, and its packages if it is a release, whose tag may be missing."""
        try:
            found = history.find(ref)
        except RelhygError:
            found = None
        return (found[1].commit, found[0]) if found else (self.commit(ref), [])

    def _notes(
        self, spans: list[Span], since: dict[str, str | None], on_disk: bool = False
    ) -> Notes:
        home = self.checkout.home
        links = Links("/".join(home) if home else None, spans[0].end or "HEAD")
        notes = Selector(self.checkout, self.config, links, on_disk=on_disk).select(spans)
        types = self.checkout.settings.notes.types
        return Notes(
            compose.sections(notes, types, links, by_component=len(spans) > 1), links, since
        )
