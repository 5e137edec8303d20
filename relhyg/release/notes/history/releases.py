"""Finds a package's releases, also those whose tag this clone does not have."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from relhyg.errors import FileError, RelhygError
from relhyg.formats import jsonc, parsed
from relhyg.npm.versions import Version
from relhyg.release.notes.history.tags import Release, Tags, version_in
from relhyg.repo.git import Commit, Git, ShallowClone
from relhyg.repo.release_please import Config, Package
from relhyg.system import files

_RELEASE_TITLE = re.compile(
    r"(?:Merge .*\n\n)?chore(?:\(.*\))?: release (?:\S+ )?v?(\d+\.\d+\.\d\S*)(?: \(#\d+\))?$", re.M
)


class History:
    """`announced` maps tags that GitHub knows to their commits."""

    def __init__(self, git: Git, config: Config, announced: Mapping[str, str] | None = None):
        self._git = git
        self._config = config
        self._announced = announced or {}
        self._ages: dict[str, dict[str, int]] = {}
        self._manifests: dict[str, list[tuple[Commit, dict[str, Any]]]] = {}

    @cached_property
    def _tags(self) -> Tags:
        return Tags({**self._announced, **self._git.tags()}, self._config)

    def last(self, package: Package, tip: str, besides: Version | None = None) -> Release | None:
        """The newest release that `tip` contains."""
        if not besides and (obvious := self._obvious(package, tip)):
            return obvious
        found = [release for release in self.all(package, tip) if release.version != besides]
        if not found and self._git.is_shallow:
            raise ShallowClone("the previous release")
        if found and not self._config.manifest_file:
            return self._superseding(
                max(found), found, self._git.descendants(max(found).commit, tip)
            )
        return found[-1] if found else None

    def ages(self, tip: str) -> dict[str, int]:
        """Each commit that `tip` contains, counted from the newest."""
        if tip not in self._ages:
            self._ages[tip] = {commit: age for age, commit in enumerate(self._git.ancestors(tip))}
        return self._ages[tip]

    def all(self, package: Package, tip: str) -> list[Release]:
        """Oldest first."""
        ages = self.ages(tip)
        found = {r.version: r for r in self._tags.releases(package) if r.commit in ages}
        if not self._config.manifest_file:
            found = {r.version: r for r in reversed([*self._titled(package, None, tip)])} | found
        tagged = sorted(found.values(), key=lambda release: (-ages[release.commit], release))
        if not self._config.manifest_file:
            return tagged
        # Once the manifest governs a package, tags that it never stated are someone else's.
        history = self._manifest_history(tip)
        entered = next((ages[c.id] for c, manifest in history if package.path in manifest), -1)
        adopted = ages[history[0][0].id] if history else -1
        stated = self._stated(package, tip)
        earlier = [
            release
            for release in (tagged if self._tags.are_its_own(package) else ())
            if ages[release.commit] > (entered if release.version.is_release else adopted)
        ]
        return [*(release for release in earlier if release not in stated), *stated]

    def find(self, tag: str) -> tuple[list[Package], Release] | None:
        """A release and its packages, or None if this is no tag of a package here."""
        named = self._tags.owners(tag)
        if not named:
            return None
        version, packages = named[0][1], [package for package, _ in named]
        commit = tag in self._tags.commits and self._git.resolve(self._tags.commits[tag])
        if not commit and self._git.head:
            known = (release for each in packages for release in self.all(each, self._git.head))
            commit = next((r.commit for r in known if r.version == version), None)
        if not commit and self._git.is_shallow:
            raise ShallowClone(f"the commit of {tag}")
        if not commit:
            raise RelhygError(
                f"this clone does not have the commit of {tag}", "run `git fetch --tags`"
            )
        if len(packages) > 1:
            stating = [p for p in packages if version_in(self._written(p, commit), "") == version]
            packages = stating or packages
        return packages, Release(version, tag, commit)

    def _written(self, package: Package, commit: str) -> str:
        name = f"{commit}:{self._config.manifest_file}"
        content = self._git.read([name], files.SETTINGS_LIMIT).get(name)
        manifest = jsonc.parse(files.decode(content or b""), self._config.manifest_file)
        return parsed.text_at(manifest, package.path) or ""

    def _obvious(self, package: Package, tip: str) -> Release | None:
        """The usual case, which needs no walk through the whole history."""
        if self._config.manifest_file:
            return self._tags.release(package, self._written(package, tip))
        tagged = list(self._tags.releases(package))
        highest = max(tagged, default=None)
        if not highest or not self._git.resolve(highest.commit):
            return None
        after = self._git.descendants(highest.commit, tip)
        if not after:
            return highest if highest.commit == tip else None
        known = {release.version for release in tagged}
        titled = {r.version: r for r in reversed([*self._titled(package, highest.commit, tip)])}
        untagged = [release for version, release in titled.items() if version not in known]
        return self._superseding(highest, [*tagged, *untagged], after)

    def _superseding(self, highest: Release, others: list[Release], after: list[str]) -> Release:
        """One made after the highest counts, as beta10 after beta9. A backport does not."""
        ages = {commit: age for age, commit in enumerate(after)}
        later = [release for release in others if release.commit in ages]
        return min(later, key=lambda release: ages[release.commit], default=highest)

    def _titled(self, package: Package, start: str | None, tip: str) -> Iterator[Release]:
        """Merged release pull requests, known by their title. Newest first."""
        prefix = self._tags.prefixes(package)[0]
        for commit, message in self._git.messages(start, tip, r"^chore(\(.*\))?: release "):
            match = _RELEASE_TITLE.match(message)
            if match and (version := version_in(match[1], "")):
                yield Release(version, prefix + match[1], commit)

    def _stated(self, package: Package, tip: str) -> list[Release]:
        stated: dict[str, Release | None] = {"": None}
        for commit, manifest in self._manifest_history(tip):
            written = parsed.text_at(manifest, package.path) or ""
            if written not in stated:
                previous = version_in(next(reversed(stated)), "")
                stated[written] = self._tags.release(package, written) or self._untagged(
                    package, commit, written, previous
                )
            while next(reversed(stated)) != written:  # What came in between was reverted.
                stated.popitem()
        return list(filter(None, stated.values()))

    def _untagged(
        self, package: Package, commit: Commit, written: str, previous: Version | None
    ) -> Release | None:
        version = version_in(written, "")
        if not version or not any(version[:3]):
            return None
        if len(commit.parents) > 1 and commit.subject.startswith(("Merge branch", "Merge remote")):
            merged = (r for r in self._stated(package, commit.parents[1]) if r.version == version)
            return next(merged, None)
        if previous:
            is_release = version[:3] >= previous[:3] or "release" in commit.subject
        else:  # Adopting release-please, or adding a package to it, states a version too.
            is_release = all(c.old and c.path == self._config.manifest_file for c in commit.changes)
        return Release(version, package.tag_prefix + written, commit.id) if is_release else None

    def _manifest_history(self, tip: str) -> list[tuple[Commit, dict[str, Any]]]:
        if tip not in self._manifests:
            path = self._config.manifest_file
            commits = self._git.log(None, tip, (path or "", self._config.file))
            blobs = [(c, e.new.id) for c in commits for e in c.changes if e.path == path and e.new]
            contents = self._git.read((blob for _, blob in blobs), files.SETTINGS_LIMIT)
            self._manifests[tip] = []
            for commit, blob in blobs:
                with contextlib.suppress(FileError):  # a botched merge, since mended
                    manifest = jsonc.parse(files.decode(contents.get(blob) or b""), path)
                    self._manifests[tip].append((commit, manifest))
        return self._manifests[tip]
