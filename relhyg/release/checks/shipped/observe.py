"""Gathers the facts from git, GitHub and the registries."""

import contextlib
import math
from collections.abc import Mapping, Sequence

from relhyg.errors import RelhygError
from relhyg.release.checks.shipped import hosted, notes_in_body
from relhyg.release.checks.shipped.facts import (
    ExpectedNote,
    GitHubRelease,
    ReleaseFacts,
    RepositoryFacts,
    Unread,
)
from relhyg.release.checks.shipped.publications import Publications
from relhyg.release.checks.shipped.subjects import CheckedVersion, Subjects
from relhyg.release.notes.gather import Notes, NotesProject
from relhyg.repo.github import GitHub
from relhyg.repo.release_please import Package
from relhyg.system import parallel

# Few enough for GitHub's limit on simultaneous requests, and for git on a small runner.
THREADS = 4


class ReleaseObserver:
    def __init__(self, project: NotesProject, publications: Publications) -> None:
        self._project = project
        self._publications = publications
        self._api = GitHub(project.checkout, writes=False)
        self._subjects: list[CheckedVersion] = []

    def observe(self, tags: Sequence[str]) -> RepositoryFacts:
        """Observes the releases with these tags or, with none, each package's present one."""
        config = self._project.config
        git = self._project.git
        merged = parallel.begin(lambda: hosted.merged_pulls(self._api))
        local_tags = git.tags()
        on_github = hosted.HostedReleases(self._api)

        chooser = Subjects(self._project, on_github.commits() | local_tags)
        self._subjects = chooser.named_by(tags) if tags else chooser.current()
        released = {subject.package.path for subject in self._subjects}
        unreleased = [package for package in config.packages if package.path not in released]

        def observe_one(position: int) -> ReleaseFacts:
            return self._release_facts(self._subjects[position], on_github, local_tags)

        published = parallel.begin(lambda: self._publications.of(self._subjects))
        positions = range(len(self._subjects))
        # Each request and each git command has a time limit of its own.
        by_position = dict(parallel.gather(observe_one, positions, math.inf, THREADS))
        releases = []
        for position, publication in enumerate(published()):
            facts = by_position[position]
            if isinstance(facts, RelhygError):
                raise facts
            releases.append(facts._replace(publication=publication))

        return RepositoryFacts(
            releases=tuple(releases),
            unreleased=() if tags else tuple(_name(package) for package in unreleased),
            merged=merged(),
            pending_labels=tuple(config.labels),
            branch=git.branch(),
        )

    def ask_registries_again(
        self, facts: RepositoryFacts, positions: Sequence[int]
    ) -> RepositoryFacts:
        """Returns the facts with fresh answers for the releases at these positions."""
        answers = self._publications.of([self._subjects[position] for position in positions])
        releases = list(facts.releases)
        for position, publication in zip(positions, answers, strict=True):
            releases[position] = releases[position]._replace(publication=publication)
        return facts._replace(releases=tuple(releases))

    def _release_facts(
        self,
        subject: CheckedVersion,
        on_github: hosted.HostedReleases,
        local_tags: Mapping[str, str],
    ) -> ReleaseFacts:
        release = on_github.release(subject.tag)
        notes: tuple[ExpectedNote, ...] | Unread = ()
        is_published = False
        if isinstance(release, GitHubRelease):
            notes = self._expected_notes(subject.tag, release, on_github.commits())
            is_published = not release.is_draft

        has_tag: bool | Unread = True
        if subject.tag not in local_tags and not is_published:
            # A workflow's clone is often shallow, or older than the tag.
            has_tag = on_github.has_tag(subject.tag)

        return ReleaseFacts(
            package=_name(subject.package),
            version=subject.version,
            tag=subject.tag,
            has_tag=has_tag,
            release=release,
            notes=notes,
            publication=Unread("the registry has not been asked"),
            newer_tag=subject.newer_tag,
            has_any_tag=subject.has_any_tag,
            skips_github=subject.package.skips_release,
            makes_drafts=bool(subject.package.options.get("draft")),
            manifest_file=self._project.config.manifest_file,
            package_file=subject.package.file("package.json"),
        )

    def _expected_notes(
        self, tag: str, release: GitHubRelease, announced: dict[str, str]
    ) -> tuple[ExpectedNote, ...] | Unread:
        if release.commit:
            announced = announced | {tag: release.commit}
        try:
            expected = _as_expected(self._project.released(tag, announced))
        except RelhygError as error:
            return Unread(str(error))
        if notes_in_body.missing(expected, release.body):
            # The body may have today's text, from `update-release --corrected`.
            with contextlib.suppress(RelhygError):
                expected += _as_expected(self._project.released(tag, announced, corrected=True))
        return expected


def _as_expected(notes: Notes) -> tuple[ExpectedNote, ...]:
    expected = []
    for section in notes.sections:
        note = section.note
        expected.append(ExpectedNote(note.fragment.path, note.outline.title, note.outline.body(1)))
    return tuple(expected)


def _name(package: Package) -> str:
    """What the report calls a package."""
    if package.label == ".":
        return package.name or "this repository"
    return package.label
