"""A package's metadata, and the version that npm picks from it."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec

from relhyg.formats import parsed
from relhyg.npm import versions
from relhyg.npm.spec import Kind
from relhyg.npm.versions import Version

_TOP_RANK = 3  # of a version that runs on the user's Node and is not deprecated
# A range matches a prerelease only if it names one, which takes a hyphen or a letter.
_MAY_NAME_PRERELEASE = re.compile(r"[-A-Za-z]")


class Release(msgspec.Struct, gc=False, omit_defaults=True):
    """The metadata of one version."""

    # Registries vary in what they put here, so any type is accepted.
    deprecated: Any = None
    engines: Any = None

    def engine(self, name: str) -> str | None:
        """Returns the range that it declares for an engine, such as `node`."""
        return parsed.text_at(self.engines, name)

    def runs_on(self, node: str | None) -> bool:
        """Whether it allows this version of Node. An unknown version is allowed."""
        wanted = self.engine("node")
        if not node or not wanted:
            return True
        return versions.satisfies(node, wanted, prereleases=True)


class Packument(msgspec.Struct, dict=True):
    """npm's word for the metadata of a package and all its versions."""

    tags: dict[str, Any] = msgspec.field(name="dist-tags", default_factory=dict)
    versions: dict[str, Release] = {}
    time: Any = None  # when each version was published

    @cached_property
    def newest_first(self) -> list[tuple[Version, str]]:
        """Each valid version, parsed and as written."""
        return _newest_first(self.versions)

    @cached_property
    def releases_newest_first(self) -> list[tuple[Version, str]]:
        """The same without prereleases, of which a package with nightly builds has thousands."""
        unlabelled = [text for text in self.versions if "-" not in text.partition("+")[0]]
        return [
            (version, text) for version, text in _newest_first(unlabelled) if version.is_release
        ]

    def tagged(self, tag: str) -> str | None:
        """Returns the version that a dist-tag points at, if that version exists."""
        version = parsed.text_at(self.tags, tag)
        return version if version in self.versions else None

    def published(self, version: str | None) -> datetime | None:
        date = parsed.text_at(self.time, version or "")
        return parse_date(date or "")

    def existed(self, version: str, before: datetime | None) -> bool:
        """Whether a version was published by then. As in npm, one with no date was."""
        if before is None:
            return True
        published = self.published(version)
        return published is None or published <= before


def _newest_first(texts: Iterable[str]) -> list[tuple[Version, str]]:
    pairs = []
    for text in texts:
        version = versions.parse(text)
        if version is not None:
            pairs.append((version, text))
    return sorted(pairs, reverse=True)


class Rules(msgspec.Struct, frozen=True):
    """The settings that affect which version an installer picks for a spec."""

    before: datetime | None = None  # Versions published after this are ignored.
    node: str | None = None  # Versions that run on this version of Node are preferred.
    avoid_deprecated: bool = True
    default_tag: str = "latest"
    exempt: str = ""  # the range of versions that `before` does not apply to

    def admit(self, packument: Packument, version: str) -> bool:
        """Whether a version is old enough to be installed."""
        if self.exempt and versions.satisfies(version, self.exempt):
            return True
        return packument.existed(version, self.before)


def pick(packument: Packument, kind: Kind, selector: str, rules: Rules) -> str | None:
    """Returns the version that a fresh install gives, or None if it would fail."""
    if kind is Kind.RANGE:
        return _pick_in_range(packument, selector, rules)
    if kind is Kind.TAG:
        return _pick_by_tag(packument, selector, rules)
    version = _find_exact(packument, selector)
    if version is not None and rules.admit(packument, version):
        return version
    return None


def _find_exact(packument: Packument, wanted: str) -> str | None:
    """Returns a version as the registry writes it: `v1.2.3` finds `1.2.3`."""
    if wanted in packument.versions:
        return wanted
    for version in reversed(packument.versions):
        if versions.same(version, wanted):
            return version
    return None


def _pick_by_tag(packument: Packument, tag: str, rules: Rules) -> str | None:
    version = packument.tagged(tag)
    if version is None or rules.admit(packument, version):
        return version
    # When the tag's version is too new, npm takes the best one below it.
    return _pick_in_range(packument, f"<={version}", rules)


def _pick_in_range(packument: Packument, wanted: str, rules: Rules) -> str | None:
    """npm takes the default tag if nothing speaks against it, else the newest of the best rank."""
    default = packument.tagged(rules.default_tag)
    if default and _is_ideal(packument, default, wanted, rules):
        return default

    if _MAY_NAME_PRERELEASE.search(wanted):
        candidates = packument.newest_first
    else:
        candidates = packument.releases_newest_first
    best = None
    best_rank = -1
    for version, text in candidates:
        if not versions.is_within(version, wanted) or not rules.admit(packument, text):
            continue
        rank = _rank(packument.versions[text], rules)
        if rank == _TOP_RANK:
            return text
        if rank > best_rank:
            best = text
            best_rank = rank
    return best


def _is_ideal(packument: Packument, version: str, wanted: str, rules: Rules) -> bool:
    # For the default tag, npm lets `*` match a prerelease too.
    if wanted != "*" and not versions.satisfies(version, wanted):
        return False
    if not rules.admit(packument, version):
        return False
    return _rank(packument.versions[version], rules) == _TOP_RANK


def _rank(release: Release, rules: Rules) -> int:
    """Running on the user's Node counts for more than not being deprecated."""
    rank = _TOP_RANK
    if not release.runs_on(rules.node):
        rank -= 2
    if rules.avoid_deprecated and release.deprecated:
        rank -= 1
    return rank


def parse_date(text: str) -> datetime | None:
    """Parses an ISO date. One with no time zone is in UTC."""
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    if date.tzinfo is None:
        return date.replace(tzinfo=UTC)
    return date
