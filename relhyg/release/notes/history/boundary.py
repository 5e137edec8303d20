"""Finds where the notes of one release begin."""

from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.npm import versions
from relhyg.npm.versions import Version
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import PackageRelease
from relhyg.repo.git import Git
from relhyg.repo.release_please import Config, Package
from relhyg.system import files

_RELEASE_AS = "Release-As:"


class Boundary(NamedTuple):
    """With no commit, the notes begin with the repository."""

    name: str | None = None  # a tag, or whatever else names the commit to users
    commit: str | None = None
    first_prerelease: str | None = None  # the commit of the oldest one that the notes repeat


class Boundaries:
    def __init__(self, git: Git, config: Config, history: History) -> None:
        self._git = git
        self._config = config
        self._history = history

    def of_release(self, package: Package, release: PackageRelease) -> Boundary:
        """The boundary of a release that has been made."""
        tip = release.commit
        previous = self._history.last(package, tip, without=[release.version])
        prereleases = self._prereleases(package, tip, previous, release.version)
        if prereleases:
            skipped = [release.version, *(each.version for each in prereleases)]
            previous = self._history.last(package, tip, without=skipped)
        # A limit that was configured later says nothing about this release.
        limits = [sha for sha in self._limits(previous) if self._was_configured(sha, tip)]
        return self._newest(previous, limits, prereleases, tip)

    def of_upcoming(self, package: Package, tip: str, version: Version | None) -> Boundary:
        """The boundary of the next release, whose version is known once it has a pull request."""
        previous = self._history.last(package, tip)
        if version is None and previous and not previous.version.is_release:
            version = self._expected_version(package, previous, tip)
        prereleases = self._prereleases(package, tip, previous, version)
        if prereleases:
            skipped = [each.version for each in prereleases]
            previous = self._history.last(package, tip, without=skipped)
        return self._newest(previous, self._limits(previous), prereleases, tip)

    def _prereleases(
        self, package: Package, tip: str, previous: PackageRelease | None, version: Version | None
    ) -> list[PackageRelease]:
        """Most users skip prereleases, so a stable release repeats those that led up to it."""
        if not previous or not version or not version.is_release:
            return []
        if previous.version.is_release or previous.version > version:
            return []
        releases = self._history.releases(package, tip)
        return [each for each in releases if not each.version.is_release and each.version < version]

    def _expected_version(
        self, package: Package, prerelease: PackageRelease, tip: str
    ) -> Version | None:
        """After a prerelease, release-please makes another one, unless it is told otherwise."""
        configured = parsed.text_at(package.options, "release-as")
        if configured:
            return versions.parse(configured)
        for _, message in self._git.messages(prerelease.commit, tip, f"^{_RELEASE_AS}"):
            requested = message.partition(_RELEASE_AS)[2].partition("\n")[0]
            return versions.parse(requested)
        options = package.options
        if options.get("versioning") == "prerelease" and not options.get("prerelease"):
            return prerelease.version._replace(is_release=True, prerelease=())
        return None

    def _limits(self, previous: PackageRelease | None) -> list[str]:
        """The commits past which the config tells release-please not to look."""
        limits = [self._config.last_release_sha]
        if previous is None:
            limits.append(self._config.bootstrap_sha)
        return [sha for sha in limits if sha]

    def _was_configured(self, sha: str, commit: str) -> bool:
        name = f"{commit}:{self._config.file}"
        content = self._git.read([name], files.SETTINGS_LIMIT).get(name)
        return sha in files.decode(content or b"")

    def _newest(
        self,
        previous: PackageRelease | None,
        limits: list[str],
        prereleases: list[PackageRelease],
        tip: str,
    ) -> Boundary:
        """release-please walks back from the tip, and stops at whichever it meets first."""
        boundary = Boundary()
        if previous:
            boundary = Boundary(previous.tag, previous.commit)
        prerelease_commits = [each.commit for each in prereleases]
        for sha in limits:
            # It compares whole ids, so a shortened one has no effect.
            ages = self._history.ages(tip)
            if sha not in ages or sha in prerelease_commits:
                continue
            if boundary.commit is None or ages[sha] < ages.get(boundary.commit, len(ages)):
                boundary = Boundary(sha[:7], sha)
        if prereleases:
            boundary = boundary._replace(first_prerelease=prereleases[0].commit)
        return boundary
