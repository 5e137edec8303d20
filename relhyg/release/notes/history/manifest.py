"""Finds releases in the history of release-please's manifest, which states each version."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.npm.versions import Version
from relhyg.release.notes.history.tags import PackageRelease, Tags, version_in
from relhyg.repo.git import Commit, Git
from relhyg.repo.release_please import Config, Package
from relhyg.system import files


class _ManifestRevision(NamedTuple):
    commit: Commit
    versions: dict[str, Any]  # by package path


class ManifestHistory:
    def __init__(self, git: Git, config: Config, tags: Tags) -> None:
        self._git = git
        self._path = config.manifest_file or ""
        self._config_path = config.file
        self._tags = tags
        self._revisions_by_tip: dict[str, list[_ManifestRevision]] = {}

    def version_at(self, package: Package, commit: str) -> str:
        """The package's version as written at a commit, or an empty string."""
        name = f"{commit}:{self._path}"
        content = self._git.read([name], files.SETTINGS_LIMIT).get(name)
        return parsed.text_at(self._parse(content), package.path) or ""

    def releases(
        self, package: Package, tip: str, tagged: list[PackageRelease], ages: Mapping[str, int]
    ) -> list[PackageRelease]:
        """The `tagged` releases from before the manifest, then those it stated. Oldest first.

        Once the manifest lists a package, a tag that it never stated is someone else's.
        """
        stated = self._stated_releases(package, tip)
        if not self._tags.has_own_prefix(package):
            return stated
        revisions = self._revisions(tip)
        listing = [revision for revision in revisions if package.path in revision.versions]
        age_when_created = ages[revisions[0].commit.id] if revisions else -1
        age_when_listed = ages[listing[0].commit.id] if listing else -1

        earlier = []
        for release in tagged:
            # A prerelease counts only if it is older than the manifest itself.
            boundary = age_when_listed if release.version.is_release else age_when_created
            if ages[release.commit] > boundary and release not in stated:
                earlier.append(release)
        return earlier + stated

    def _stated_releases(self, package: Package, tip: str) -> list[PackageRelease]:
        # The versions that the manifest went through, in order. It starts without the package.
        versions = [""]
        releases: dict[str, PackageRelease | None] = {"": None}
        for revision in self._revisions(tip):
            written = parsed.text_at(revision.versions, package.path) or ""
            if written in releases:
                # It is back at an earlier version, so whatever came in between was reverted.
                while versions[-1] != written:
                    del releases[versions.pop()]
                continue
            release = self._tags.release(package, written)
            if release is None:
                previous = version_in(versions[-1])
                release = self._untagged_release(package, revision.commit, written, previous)
            versions.append(written)
            releases[written] = release
        return [release for release in releases.values() if release]

    def _untagged_release(
        self, package: Package, commit: Commit, written: str, previous: Version | None
    ) -> PackageRelease | None:
        """The release that a commit made by stating a version, if it made one."""
        version = version_in(written)
        if not version or version[:3] == (0, 0, 0):
            return None
        if _merges_a_branch(commit):
            # The release was made on that branch.
            for release in self._stated_releases(package, commit.parents[1]):
                if release.version == version:
                    return release
            return None
        if previous:
            # A version that goes down is a correction, unless the commit says otherwise.
            is_release = version[:3] >= previous[:3] or "release" in commit.subject
        else:
            # Setting up release-please, or adding a package to it, states a version too.
            # That creates the manifest or changes the config, and a release does neither.
            is_release = all(change.old and change.path == self._path for change in commit.changes)
        if not is_release:
            return None
        return PackageRelease(version, package.tag_prefix + written, commit.id)

    def _revisions(self, tip: str) -> list[_ManifestRevision]:
        """Each state of the manifest up to `tip`, oldest first."""
        if tip not in self._revisions_by_tip:
            self._revisions_by_tip[tip] = self._read_revisions(tip)
        return self._revisions_by_tip[tip]

    def _read_revisions(self, tip: str) -> list[_ManifestRevision]:
        written = []
        for commit in self._git.log(None, tip, (self._path, self._config_path)):
            for change in commit.changes:
                if change.path == self._path and change.new:
                    written.append((commit, change.new.id))
        contents = self._git.read([blob_id for _, blob_id in written], files.SETTINGS_LIMIT)

        revisions = []
        for commit, blob_id in written:
            try:
                versions = self._parse(contents.get(blob_id))
            except FileError:
                continue  # a bad merge, which a later commit repaired
            revisions.append(_ManifestRevision(commit, versions))
        return revisions

    def _parse(self, content: bytes | None) -> dict[str, Any]:
        return jsonc.parse(files.decode(content or b""), self._path)


def _merges_a_branch(commit: Commit) -> bool:
    return len(commit.parents) > 1 and commit.subject.startswith(("Merge branch", "Merge remote"))
