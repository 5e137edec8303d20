"""Works out which version tags belong to which package."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.npm import versions
from relhyg.npm.versions import Version
from relhyg.repo.release_please import Config, Package

# Such as 1.2.3, v1.2.3, name-v1.2.3, name@1.2.3, name.v1.2.3 or name_1.2.3.
_VERSION_TAG = re.compile(
    r"(?P<prefix>|v|.*?[^\w.]v?|.*?[_.]v|.*?_)\d+\.\d+\.\d+(?:[-+][\w.+-]+)?", re.ASCII
)
_PLAIN_PREFIXES = ("v", "")


class PackageRelease(NamedTuple):
    """One release of a package. Releases sort by version."""

    version: Version
    tag: str  # This clone may not have it.
    commit: str


def version_in(tag: str, prefix: str = "") -> Version | None:
    """The released version that follows the prefix, if there is one."""
    if not tag.startswith(prefix):
        return None
    written = tag[len(prefix) :]
    # Between releases, release-please gives Java projects a SNAPSHOT version.
    if not written[:1].isdigit() or "SNAPSHOT" in written:
        return None
    return versions.parse(written)


def _prefix_of(tag: str) -> str | None:
    """What stands before the version, or None if this is no version tag."""
    match = _VERSION_TAG.fullmatch(tag)
    return match["prefix"] if match else None


class Tags:
    def __init__(self, commits: Mapping[str, str], config: Config) -> None:
        self.commits = commits  # by tag
        self._config = config
        self._adopted_prefix: str | None = None

    def adopt_prefix_of(self, tag: str) -> None:
        """With only one package, a tag that the user names shows what its tags look like."""
        packages = self._config.packages
        if len(packages) == 1 and not version_in(tag, packages[0].tag_prefix):
            self._adopted_prefix = _prefix_of(tag)

    def owners(self, tag: str) -> list[tuple[Package, Version]]:
        """The packages that could have made this tag, each with the version that it means."""
        owners = []
        for package in self._config.packages:
            prefix = package.tag_prefix
            if self._adopted_prefix is not None:
                prefix = self._adopted_prefix
            version = version_in(tag, prefix)
            if version:
                owners.append((package, version))
        return owners

    def has_own_prefix(self, package: Package) -> bool:
        """Tells whether no other package's tags look the same."""
        prefixes = [each.tag_prefix for each in self._config.packages]
        return prefixes.count(package.tag_prefix) == 1

    def prefixes(self, package: Package) -> list[str]:
        """The prefixes that a package's tags may have, the likeliest first."""
        if len(self._config.packages) > 1:
            return [package.tag_prefix]
        adopted = [self._adopted_prefix] if self._adopted_prefix else []
        if self._config.manifest_file:
            # Tags from before release-please was set up are often plain.
            return [package.tag_prefix, *adopted, *_PLAIN_PREFIXES]
        if adopted:
            return adopted
        return self._prefixes_in_use(package)

    def _prefixes_in_use(self, package: Package) -> list[str]:
        """With no manifest to go by, the existing tags show the prefix."""
        found = (_prefix_of(tag) for tag in self.commits)
        in_use = {prefix for prefix in found if prefix is not None}
        if package.tag_prefix in in_use:
            return [package.tag_prefix, *_PLAIN_PREFIXES]
        if not in_use or in_use.intersection(_PLAIN_PREFIXES):
            return list(_PLAIN_PREFIXES)
        if len(in_use) > 1:
            hint = "add release-please's config and manifest, or pass --from"
            raise UsageError("the version tags belong to several components", hint)
        return list(in_use)

    def releases(self, package: Package) -> list[PackageRelease]:
        """A package's tagged releases. Of two tags for one version, the likelier comes last."""
        distinct_prefixes = dict.fromkeys(self.prefixes(package))
        releases = []
        for prefix in reversed(distinct_prefixes):
            for tag, commit in self.commits.items():
                version = version_in(tag, prefix)
                if version:
                    releases.append(PackageRelease(version, tag, commit))
        return releases

    def release(self, package: Package, written_version: str) -> PackageRelease | None:
        """The release of a version as the manifest writes it, if that has a tag."""
        for prefix in self.prefixes(package):
            tag = prefix + written_version
            if tag not in self.commits:
                continue
            version = version_in(tag, prefix)
            if version:
                return PackageRelease(version, tag, self.commits[tag])
        return None
