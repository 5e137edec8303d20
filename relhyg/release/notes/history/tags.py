"""Which version tags are whose."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.npm import versions
from relhyg.npm.versions import Version
from relhyg.repo.release_please import Config, Package

_TAG = re.compile(r"(|v|.*?[^\w.]v?|.*?[_.]v|.*?_)(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)", re.ASCII)


class Release(NamedTuple):
    version: Version
    tag: str
    commit: str


def version_in(tag: str, prefix: str) -> Version | None:
    rest = tag[len(prefix) :]
    is_released = tag.startswith(prefix) and rest[:1].isdigit() and "SNAPSHOT" not in rest
    return versions.parse(rest) if is_released else None


class Tags:
    def __init__(self, commits: Mapping[str, str], config: Config) -> None:
        self.commits = commits
        self._config = config
        self._asked_prefix: str | None = None

    def owners(self, tag: str) -> list[tuple[Package, Version]]:
        """A lone package adopts the form of whatever tag the user names."""
        packages = self._config.packages
        if len(packages) == 1 and not version_in(tag, packages[0].tag_prefix):
            match = _TAG.fullmatch(tag)
            self._asked_prefix = match[1] if match else None
        forms = (
            (p, p.tag_prefix if self._asked_prefix is None else self._asked_prefix)
            for p in packages
        )
        return [(package, version) for package, form in forms if (version := version_in(tag, form))]

    def are_its_own(self, package: Package) -> bool:
        return [each.tag_prefix for each in self._config.packages].count(package.tag_prefix) == 1

    def prefixes(self, package: Package) -> list[str]:
        """The likeliest first."""
        if len(self._config.packages) > 1:
            return [package.tag_prefix]
        if self._config.manifest_file:  # Tags from before release-please are often plain.
            return [package.tag_prefix, self._asked_prefix or "v", "v", ""]
        if self._asked_prefix:
            return [self._asked_prefix]
        used = {match[1] for tag in self.commits if (match := _TAG.fullmatch(tag))}
        if package.tag_prefix in used or not used or used & {"v", ""}:
            return [package.tag_prefix if package.tag_prefix in used else "v", "v", ""]
        if len(used) > 1:
            hint = "add release-please's config and manifest, or pass --from"
            raise UsageError("the version tags belong to several components", hint)
        return list(used)

    def releases(self, package: Package) -> Iterator[Release]:
        """Of two for one version, the likelier comes last."""
        for prefix in reversed(dict.fromkeys(self.prefixes(package))):
            for tag, commit in self.commits.items():
                if version := version_in(tag, prefix):
                    yield Release(version, tag, commit)

    def release(self, package: Package, written: str) -> Release | None:
        for prefix in self.prefixes(package):
            tag = prefix + written
            if tag in self.commits and (version := version_in(tag, prefix)):
                return Release(version, tag, self.commits[tag])
        return None
