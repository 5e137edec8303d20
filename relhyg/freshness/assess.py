"""Decides how far behind npm a dependency is. Nothing here reads a file or asks a registry."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from relhyg.freshness.project.declared import Dependency
from relhyg.freshness.project.overrides import admits
from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.spec import Kind, Spec
from relhyg.npm.versions import Version


class Staleness(StrEnum):
    """The kind of gap between the locked version and the latest, with the worst first."""

    MAJOR = "major"
    MINOR = "minor"
    PATCH = "patch"
    UNKNOWN = "unknown"
    CURRENT = "current"
    LOCAL = "local"


class Usage(NamedTuple):
    """One way in which a project uses a package. Many declarations can share one."""

    spec: Spec
    locked: str | None


class Standing(NamedTuple):
    """How a locked version compares with what the registry offers."""

    state: Staleness
    wanted: str | None = None  # what a fresh install of the spec would give
    latest: str | None = None
    minors_behind: int | None = None  # None across major versions
    releases_behind: int | None = None
    days_behind: int | None = None
    deprecated: str | None = None  # the publisher's message
    reason: str | None = None

    def is_past(self, max_minors: int) -> bool:
        """Whether it is further behind than the threshold allows."""
        if self.state is Staleness.MAJOR:
            return True
        return self.minors_behind is not None and self.minors_behind > max_minors


class AssessedDependency(NamedTuple):
    dependency: Dependency
    standing: Standing


def latest_is_enough(usages: Iterable[Usage], packument: Packument) -> bool:
    """Whether the latest release alone decides these usages, so the rest need not be fetched."""
    latest = packument.tagged("latest")
    if not latest or packument.versions[latest].deprecated:
        return False
    return all(_is_on_latest(usage, latest) for usage in usages)


def _is_on_latest(usage: Usage, latest: str) -> bool:
    if usage.locked not in (None, latest):
        return False
    if usage.spec.kind is Kind.TAG:
        return usage.spec.selector == "latest"
    return admits(usage.spec, latest)


def assess(usage: Usage, packument: Packument, rules: Rules) -> Standing:
    """Compares a locked version with the releases that `rules` allow."""
    wanted = pick(packument, usage.spec.kind, usage.spec.selector, rules)
    latest = _latest_allowed(packument, rules)
    locked_version = versions.parse(usage.locked)
    if usage.locked is None or locked_version is None:
        return Standing(Staleness.UNKNOWN, wanted, latest)

    deprecated = _deprecation(packument, usage.locked)
    latest_version = versions.parse(latest)
    if latest_version is None:
        state, cause = Staleness.UNKNOWN, "it has no latest release"
        if latest is None and _latest_allowed(packument, Rules()):
            state, cause = Staleness.CURRENT, "no release is old enough"
        return Standing(state, wanted, latest, deprecated=deprecated, reason=cause)

    if locked_version >= latest_version:
        state = Staleness.CURRENT
        minors: int | None = 0
        releases = 0
        days: int | None = 0
    else:
        state, minors = _gap(locked_version, latest_version)
        releases = _releases_between(packument, locked_version, latest_version)
        days = _days_between(packument, usage.locked, latest)
    return Standing(
        state,
        wanted,
        latest,
        minors_behind=minors,
        releases_behind=releases,
        days_behind=days,
        deprecated=deprecated,
        reason=_oddity(usage.spec, usage.locked, latest, packument),
    )


def explain(dependency: Dependency, standing: Standing | None, lock_source: str | None) -> Standing:
    """Adds the reason that only the project knows, where the registry's answer gave none.

    `standing` is None for a dependency that does not come from a registry.
    """
    if standing is None:
        return Standing(Staleness.LOCAL, reason=dependency.remark or "not from a registry")
    if standing.reason:
        return standing
    if standing.state is not Staleness.UNKNOWN:
        return standing._replace(reason=dependency.remark)
    if lock_source:
        return standing._replace(reason=f"{lock_source} has no version of it")
    return standing._replace(reason="no locked version is known")


def _latest_allowed(packument: Packument, rules: Rules) -> str | None:
    if packument.tagged("latest"):
        return pick(packument, Kind.TAG, "latest", rules)
    return pick(packument, Kind.RANGE, "*", rules)


def _deprecation(packument: Packument, version: str) -> str | None:
    release = packument.versions.get(version)
    if release is None or not release.deprecated:
        return None
    if isinstance(release.deprecated, str):
        return release.deprecated
    # Some registries give `true` in place of a message.
    return "deprecated"


def _gap(locked: Version, latest: Version) -> tuple[Staleness, int | None]:
    """Returns the kind of gap, and the number of minor versions in it if that has a meaning."""
    if locked.major != latest.major:
        return Staleness.MAJOR, None
    if locked.minor != latest.minor:
        return Staleness.MINOR, latest.minor - locked.minor
    return Staleness.PATCH, 0


def _releases_between(packument: Packument, locked: Version, latest: Version) -> int:
    count = 0
    for version, _ in packument.newest_first:
        if locked < version <= latest and version.is_release:
            count += 1
    # The latest counts even when it is a prerelease.
    return max(count, 1)


def _days_between(packument: Packument, locked: str, latest: str | None) -> int | None:
    locked_date = packument.published(locked)
    latest_date = packument.published(latest)
    if locked_date is None or latest_date is None:
        return None
    return max((latest_date - locked_date).days, 0)


def _oddity(spec: Spec, locked: str, latest: str | None, packument: Packument) -> str | None:
    """Returns what a reader of the report would otherwise be puzzled by."""
    if locked not in packument.versions:
        return f"the registry does not list {locked}"
    if not admits(spec, locked):
        return f"{locked} is outside {spec.selector}"
    tagged = packument.tagged("latest")
    if tagged is not None and tagged != latest:
        return f"{tagged} is younger than the minimum release age"
    return None
