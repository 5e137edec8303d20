"""Finds a package's releases, also those whose tag this clone does not have."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from relhyg import files, jsonc
from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.npm import versions
from relhyg.npm.versions import Version
from relhyg.repo.git import Commit, Git, ShallowClone
from relhyg.repo.release_please import Config, Package

_TAG = re.compile(r"(|v|.*?[^\w.]v?|.*?[_.]v|.*?_)(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)", re.ASCII)
_RELEASE_TITLE = re.compile(
    r"(?:Merge .*\n\n)?chore(?:\(.*\))?: release (?:\S+ )?v?(\d+\.\d+\.\d\S*)(?: \(#\d+\))?$", re.M
)


class Release(NamedTuple):
    version: Version
    tag: str
    commit: str


class History:
    """`announced` maps tags that GitHub knows to their commits."""

    def __init__(self, git: Git, config: Config, announced: Mapping[str, str] | None = None):
        self._git = git
        self._config = config
        self._announced = announced or {}
        self._ancestors: dict[str, set[str]] = {}
        self._manifests: dict[str, list[tuple[Commit, dict[str, Any]]]] = {}
        self._asked_prefix: str | None = None

    @cached_property
    def _tags(self) -> dict[str, str]:
        return {**self._announced, **self._git.tags()}

    def last(self, package: Package, tip: str, below: Version | None = None) -> Release | None:
        """The newest release that `tip` contains."""
        if below is None and (obvious := self._obvious(package, tip)):
            return obvious
        found = [r for r in self.all(package, tip) if below is None or r.version < below]
        if not found and self._git.is_shallow:
            raise ShallowClone("the previous release")
        return found[-1] if found else None

    def all(self, package: Package, tip: str) -> list[Release]:
        """Oldest first."""
        if tip not in self._ancestors:
            self._ancestors[tip] = set(self._git.ancestors(tip))
        found = {r.version: r for r in self._tagged(package) if r.commit in self._ancestors[tip]}
        if self._config.manifest_file:
            found = self._with_manifest(found, package, tip)
        else:
            found = {r.version: r for r in self._titled(package, None, tip)} | found
        return sorted(found.values())

    def find(self, tag: str) -> tuple[Package, Release] | None:
        """None if this is no tag of a package here."""
        named = [(p, v) for p in self._config.packages if (v := _version(tag, p.tag_prefix))]
        if not named and len(self._config.packages) == 1 and (match := _TAG.fullmatch(tag)):
            self._asked_prefix = match[1]
            named = [(p, v) for p in self._config.packages if (v := _version(tag, match[1]))]
        if not named:
            return None
        package, version = named[0]
        commit = tag in self._tags and self._git.resolve(self._tags[tag])
        if not commit and self._git.head:
            known = self.all(package, self._git.head)
            commit = next((r.commit for r in known if r.version == version), None)
        if commit:
            return package, Release(version, tag, commit)
        if self._git.is_shallow:
            raise ShallowClone(f"the commit of {tag}")
        raise RelhygError(f"this clone does not have the commit of {tag}", "run `git fetch --tags`")

    def _obvious(self, package: Package, tip: str) -> Release | None:
        """The usual case, which needs no walk through the whole history."""
        if manifest := self._config.manifest_file:
            name = f"{tip}:{manifest}"
            content = self._git.read([name], files.SETTINGS_LIMIT).get(name)
            declared = jsonc.parse(files.decode(content or b""), manifest)
            return self._declared(package, jsonc.text_at(declared, package.path))
        newest = max(self._tagged(package), default=None)
        commit = newest and self._git.resolve(newest.commit)
        if not newest or not commit or self._git.merge_base(commit, tip) != commit:
            return None
        return max([newest, *self._titled(package, commit, tip)], key=lambda r: r.version)

    def _prefixes(self, package: Package) -> list[str]:
        if len(self._config.packages) > 1:
            return [package.tag_prefix]
        if self._config.manifest_file:  # Tags from before release-please are often plain.
            return [package.tag_prefix, self._asked_prefix or "v", "v", ""]
        if self._asked_prefix:
            return [self._asked_prefix]
        used = {match[1] for tag in self._tags if (match := _TAG.fullmatch(tag))}
        if package.tag_prefix in used or not used or used & {"v", ""}:
            return [package.tag_prefix if package.tag_prefix in used else "v", "v", ""]
        if len(used) > 1:
            hint = "add release-please's config and manifest, or pass --from"
            raise UsageError("the version tags belong to several components", hint)
        return list(used)

    def _tagged(self, package: Package) -> Iterator[Release]:
        for prefix in reversed(dict.fromkeys(self._prefixes(package))):
            for tag, commit in self._tags.items():
                if version := _version(tag, prefix):
                    yield Release(version, tag, commit)

    def _declared(self, package: Package, written: str | None) -> Release | None:
        for prefix in self._prefixes(package):
            tag = f"{prefix}{written}"
            if tag in self._tags and (version := _version(tag, prefix)):
                return Release(version, tag, self._tags[tag])
        return None

    def _titled(self, package: Package, start: str | None, tip: str) -> Iterator[Release]:
        """Merged release pull requests, known by their title."""
        prefix = self._prefixes(package)[0]
        for commit, message in self._git.messages(start, tip, r"^chore(\(.*\))?: release "):
            match = _RELEASE_TITLE.match(message)
            if match and (version := _version(match[1], "")):
                yield Release(version, prefix + match[1], commit)

    def _with_manifest(
        self, found: dict[Version, Release], package: Package, tip: str
    ) -> dict[Version, Release]:
        previous = None
        for commit, manifest in self._manifest_history(tip):
            written = jsonc.text_at(manifest, package.path) or ""
            version = _version(written, "")
            if not version or version == previous:
                continue
            if tagged := self._declared(package, written):
                found[version] = tagged
            elif any(version[:3]) and self._releases(commit, version, previous):
                found[version] = Release(version, package.tag_prefix + written, commit.id)
            previous = version
        # Anything above the manifest's version was reverted, or is not release-please's.
        return {
            v: r for v, r in found.items() if not (previous and any(previous[:3])) or v <= previous
        }

    def _releases(self, commit: Commit, version: Version, previous: Version | None) -> bool:
        if previous:
            return version > previous
        # Adopting release-please, or adding a package to it, states a version but releases nothing.
        return all(c.old and c.path == self._config.manifest_file for c in commit.changes)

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


def _version(tag: str, prefix: str) -> Version | None:
    rest = tag[len(prefix) :]
    is_released = tag.startswith(prefix) and rest[:1].isdigit() and "SNAPSHOT" not in rest
    return versions.parse(rest) if is_released else None
