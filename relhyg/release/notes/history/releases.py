"""Finds a package's releases, including those whose tag this clone does not have.

With a manifest, releases are the versions that it stated. Without one, they are the version
tags and the merged release pull requests.
"""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.npm.versions import Version
from relhyg.release.notes.history.manifest import ManifestHistory
from relhyg.release.notes.history.tags import PackageRelease, Tags, version_in
from relhyg.repo.git import Git, ShallowClone
from relhyg.repo.release_please import Config, Package

# git finds the candidates with the first pattern, and the second reads the version.
_RELEASE_TITLE_START = r"^chore(\(.*\))?: release "
_RELEASE_TITLE = re.compile(
    r"(?:Merge .*\n\n)?chore(?:\(.*\))?: release (?:\S+ )?"
    r"v?(?P<version>\d+\.\d+\.\d\S*)(?: \(#\d+\))?$",
    re.M,
)


class NamedRelease(NamedTuple):
    """What a tag stands for. Packages whose tags look alike can share a release."""

    release: PackageRelease
    packages: list[Package]


class History:
    def __init__(self, git: Git, config: Config, announced: Mapping[str, str] | None = None):
        """`announced` maps the tags that GitHub knows to their commits."""
        self._git = git
        self._config = config
        self._announced = announced or {}
        self._ages_by_tip: dict[str, dict[str, int]] = {}

    @cached_property
    def _tags(self) -> Tags:
        return Tags({**self._announced, **self._git.tags()}, self._config)

    @cached_property
    def _manifest(self) -> ManifestHistory:
        return ManifestHistory(self._git, self._config, self._tags)

    def last(
        self, package: Package, tip: str, without: Collection[Version] = ()
    ) -> PackageRelease | None:
        """The newest release that `tip` contains, other than those of some versions."""
        if not without:
            release = self._last_without_full_walk(package, tip)
            if release:
                return release
        releases = [each for each in self.releases(package, tip) if each.version not in without]
        if not releases:
            if self._git.is_shallow:
                raise ShallowClone("the previous release")
            return None
        if self._config.manifest_file:
            return releases[-1]
        highest = max(releases)
        return _newest_since(highest, releases, self._git.descendants(highest.commit, tip))

    def releases(self, package: Package, tip: str) -> list[PackageRelease]:
        """All the releases that `tip` contains, oldest first."""
        ages = self.ages(tip)
        by_version = {}
        for release in self._tags.releases(package):
            if release.commit in ages:
                by_version[release.version] = release
        if not self._config.manifest_file:
            by_version = self._releases_by_title(package, None, tip) | by_version
        releases = sorted(by_version.values(), key=lambda each: (-ages[each.commit], each))
        if self._config.manifest_file:
            return self._manifest.releases(package, tip, releases, ages)
        return releases

    def ages(self, tip: str) -> dict[str, int]:
        """Numbers the commits that `tip` contains, from 0 for the newest."""
        if tip not in self._ages_by_tip:
            self._ages_by_tip[tip] = _numbered(self._git.ancestors(tip))
        return self._ages_by_tip[tip]

    def find(self, tag: str) -> NamedRelease | None:
        """The release that a tag names, or None if it is not the tag of a package here."""
        self._tags.adopt_prefix_of(tag)
        owners = self._tags.owners(tag)
        if not owners:
            return None
        _, version = owners[0]
        packages = [package for package, _ in owners]
        commit = self._commit_of(tag, version, packages)
        if len(packages) > 1:
            packages = self._packages_at_version(packages, version, commit)
        return NamedRelease(PackageRelease(version, tag, commit), packages)

    def _commit_of(self, tag: str, version: Version, packages: list[Package]) -> str:
        if tag in self._tags.commits:
            commit = self._git.resolve(self._tags.commits[tag])
            if commit:
                return commit
        if self._git.head:
            for package in packages:
                for release in self.releases(package, self._git.head):
                    if release.version == version:
                        return release.commit
        if self._git.is_shallow:
            raise ShallowClone(f"the commit of {tag}")
        raise RelhygError(f"this clone does not have the commit of {tag}", "run `git fetch --tags`")

    def _packages_at_version(
        self, packages: list[Package], version: Version, commit: str
    ) -> list[Package]:
        """Those that the manifest gives this version at the commit. If there are none, all."""
        matching = []
        for package in packages:
            if version_in(self._manifest.version_at(package, commit)) == version:
                matching.append(package)
        return matching or packages

    def _last_without_full_walk(self, package: Package, tip: str) -> PackageRelease | None:
        """Answers the usual case quickly. None means that the whole history must be read."""
        if self._config.manifest_file:
            return self._tags.release(package, self._manifest.version_at(package, tip))
        tagged = self._tags.releases(package)
        if not tagged:
            return None
        highest = max(tagged)
        if not self._git.resolve(highest.commit):
            return None
        if highest.commit == tip:
            return highest
        later_commits = self._git.descendants(highest.commit, tip)
        if not later_commits:
            return None  # It is on another branch.
        tagged_versions = {release.version for release in tagged}
        titled = self._releases_by_title(package, highest.commit, tip)
        untagged = [each for each in titled.values() if each.version not in tagged_versions]
        return _newest_since(highest, tagged + untagged, later_commits)

    def _releases_by_title(
        self, package: Package, start: str | None, tip: str
    ) -> dict[Version, PackageRelease]:
        """The merged release pull requests. Of two for one version, the newer counts."""
        prefix = self._tags.prefixes(package)[0]
        releases = {}
        for commit, message in reversed(self._git.messages(start, tip, _RELEASE_TITLE_START)):
            title = _RELEASE_TITLE.match(message)
            if not title:
                continue
            version = version_in(title["version"])
            if version:
                releases[version] = PackageRelease(version, prefix + title["version"], commit)
        return releases


def _newest_since(
    highest: PackageRelease, releases: list[PackageRelease], later_commits: list[str]
) -> PackageRelease:
    """The newest release that builds on the highest version, or else that one itself.

    Versions alone mislead, as beta10 sorts below beta9. Dates alone would pick a backport.
    """
    ages = _numbered(later_commits)
    later = [release for release in releases if release.commit in ages]
    return min(later, key=lambda release: ages[release.commit], default=highest)


def _numbered(commits: list[str]) -> dict[str, int]:
    return {commit: number for number, commit in enumerate(commits)}
