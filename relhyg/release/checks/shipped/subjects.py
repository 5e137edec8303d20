"""Chooses the versions to check: those in the manifest, or those that tags name."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.formats import jsonc
from relhyg.npm import versions
from relhyg.release.notes.gather import NotesProject
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import PackageRelease, Tags, version_in
from relhyg.repo.release_please import Package


class CheckedVersion(NamedTuple):
    """One version of one package."""

    package: Package
    version: str
    tag: str  # the one that it has, or else the one that it should have
    newer_tag: str | None = None
    has_any_tag: bool = True
    past_commit: str | None = None  # of a tag that the user named


class Subjects:
    def __init__(self, project: NotesProject, tags: Mapping[str, str]) -> None:
        """`tags` maps each tag that this clone or GitHub knows to its commit."""
        self._project = project
        self._config = project.config
        self._tags = Tags(tags, project.config)
        self._history = History(project.git, project.config, tags)

    def named_by(self, tags: Sequence[str]) -> list[CheckedVersion]:
        subjects = []
        for tag in dict.fromkeys(tags):
            subjects += self._named_by(tag.removeprefix("refs/tags/"))
        return subjects

    def _named_by(self, tag: str) -> list[CheckedVersion]:
        self._tags.adopt_prefix_of(tag)
        owners = self._tags.owners(tag)
        if not owners:
            forms = ", ".join(f"{package.tag_prefix}1.2.3" for package in self._config.packages)
            raise UsageError(f"`{tag}` is not a package's version tag", f"those look like {forms}")
        packages = [package for package, _ in owners]
        commit = None
        # If the clone lacks the commit, the rules say so where it matters.
        with contextlib.suppress(RelhygError):
            named = self._history.find(tag)
            if named:
                packages = named.packages
                commit = named.release.commit
        version = _written_version(tag, owners[0][1])
        return [CheckedVersion(package, version, tag, past_commit=commit) for package in packages]

    def current(self) -> list[CheckedVersion]:
        """Each package at its present version. One that has had no release is left out."""
        stated = self._read_manifest()
        subjects = []
        for package in self._config.packages:
            if stated is None:
                subject = self._last_release(package)
            else:
                subject = self._stated_release(package, stated)
            if subject:
                subjects.append(subject)
        return subjects

    def _read_manifest(self) -> dict[str, object] | None:
        if self._config.manifest_file is None:
            return None
        try:
            return jsonc.read(self._project.checkout.root / self._config.manifest_file) or {}
        except FileError as error:
            raise UsageError(str(error)) from None

    def _last_release(self, package: Package) -> CheckedVersion | None:
        head = self._project.git.head
        last = self._history.last(package, head) if head else None
        if last is None:
            return None
        return CheckedVersion(package, _written_version(last.tag, last.version), last.tag)

    def _stated_release(self, package: Package, stated: dict[str, object]) -> CheckedVersion | None:
        written = str(stated.get(package.path, "0.0.0"))
        version = versions.parse(written)
        if version is None:
            place = self._config.manifest_file
            raise UsageError(f"{place} gives {package.path} the invalid version {written}")
        if "SNAPSHOT" in written:  # A Java project has such a version between its releases.
            return self._last_release(package)
        written = written.strip().lstrip("=v")

        own = self._tags.release(package, written)
        newer = self._newer_release(package, version, own)
        if own is None and newer is None and version[:3] == (0, 0, 0):
            return None
        tag = own.tag if own else package.tag_prefix + written
        # A shallow clone may only lack them.
        has_any_tag = bool(own or self._tags.releases(package)) or self._project.git.is_shallow
        return CheckedVersion(package, written, tag, newer.tag if newer else None, has_any_tag)

    def _newer_release(
        self, package: Package, version: versions.Version, own: PackageRelease | None
    ) -> PackageRelease | None:
        """The highest release that was tagged on this branch since the manifest's version."""
        head = self._project.git.head
        if head is None or not self._tags.has_own_prefix(package):
            return None
        higher = []
        for release in self._tags.releases(package):
            # Nightly and preview builds are tagged without the manifest.
            is_preview = version.is_release and not release.version.is_release
            if release.version > version and not is_preview:
                higher.append(release)
        if not higher:
            return None
        ages = self._history.ages(head)
        oldest = ages.get(own.commit, len(ages)) if own else len(ages)
        since = [each for each in higher if each.commit in ages and ages[each.commit] <= oldest]
        return max(since, default=None)


def _written_version(tag: str, version: versions.Version) -> str:
    """The end of a tag that spells its version."""
    endings = (tag[start:] for start in range(len(tag)))
    return next(ending for ending in endings if version_in(ending) == version)
