"""Decides how far behind npm a dependency is. Nothing here reads a file or asks a registry."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from relhyg.freshness import offer
from relhyg.freshness.exposure import Exposure
from relhyg.freshness.project.declared import Dependency
from relhyg.freshness.project.overrides import admits
from relhyg.freshness.use import Use
from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules
from relhyg.npm.spec import Kind, Spec, is_malformed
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
    floats: bool = False  # Nothing is meant to lock it, so its range is assessed.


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
    is_breaking: bool = False  # whether the latest is outside a caret range on the locked version
    held_back: str | None = None  # an update that is younger than the minimum release age
    release_notes: str | None = None  # the address of a web page

    def is_past(self, max_minors: int) -> bool:
        """Whether it is further behind than the threshold allows."""
        if self.state is Staleness.MAJOR or self.is_breaking:
            return True
        return self.minors_behind is not None and self.minors_behind > max_minors


class AssessedDependency(NamedTuple):
    dependency: Dependency
    standing: Standing
    exposure: Exposure = Exposure()
    use: Use = Use.RUNTIME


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
    """Compares the version in use with the releases that `rules` allow."""
    wanted, latest = offer.offer(packument, usage.spec, usage.locked, rules)

    in_use = usage.locked
    if in_use is None and usage.floats:
        in_use = latest if latest and _is_on_latest(usage, latest) else wanted
        if in_use is None:
            reason = f"no release that can be installed matches {usage.spec.selector}"
            return Standing(Staleness.UNKNOWN, wanted, latest, reason=reason)
    if in_use is None or versions.parse(in_use) is None:
        return Standing(Staleness.UNKNOWN, wanted, latest)

    held_back = offer.held_back(packument, usage.spec, in_use, rules)
    standing = Standing(
        Staleness.UNKNOWN,
        wanted,
        latest,
        deprecated=_deprecation(packument, in_use),
        reason=_oddities(usage.spec, in_use, held_back, packument),
        held_back=held_back,
    )
    return _with_gap(standing, packument, in_use)


def _with_gap(standing: Standing, packument: Packument, in_use: str) -> Standing:
    used = versions.parse(in_use)
    latest = versions.parse(standing.latest)
    if used is None or latest is None:
        return standing._replace(reason=standing.reason or "it has no latest release")
    if used >= latest:
        return standing._replace(
            state=Staleness.CURRENT, minors_behind=0, releases_behind=0, days_behind=0
        )
    state, minors = _gap(used, latest)
    return standing._replace(
        state=state,
        minors_behind=minors,
        releases_behind=_releases_between(packument, used, latest),
        days_behind=_days_between(packument, in_use, standing.latest),
        is_breaking=_compatible_line(used) != _compatible_line(latest),
    )


def explain(dependency: Dependency, standing: Standing | None, lock_source: str | None) -> Standing:
    """Adds the reason that only the project knows, where the registry's answer gave none.

    `standing` is None for a dependency that does not come from a registry.
    """
    if standing is None and is_malformed(dependency.spec):
        return Standing(Staleness.UNKNOWN, reason="what is declared is no range, tag or address")
    if standing is None:
        return Standing(Staleness.LOCAL, reason=dependency.remark or "not from a registry")
    if standing.reason:
        return standing
    if standing.state is not Staleness.UNKNOWN:
        return standing._replace(reason=dependency.remark)
    if lock_source:
        return standing._replace(reason=f"{lock_source} has no version of it")
    return standing._replace(reason="no locked version is known")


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


def _compatible_line(version: Version) -> tuple[int, ...]:
    """Returns the numbers that a caret range holds fixed: all up to the first that is not 0."""
    if version.major:
        return (version.major,)
    if version.minor:
        return (0, version.minor)
    return (0, 0, version.patch)


def _releases_between(packument: Packument, locked: Version, latest: Version) -> int:
    count = 0
    for version, _ in packument.releases_newest_first:
        if locked < version <= latest:
            count += 1
    # The latest counts even when it is a prerelease.
    return max(count, 1)


def _days_between(packument: Packument, locked: str, latest: str | None) -> int | None:
    locked_date = packument.published(locked)
    latest_date = packument.published(latest)
    if locked_date is None or latest_date is None:
        return None
    return max((latest_date - locked_date).days, 0)


def _oddities(spec: Spec, in_use: str, held_back: str | None, packument: Packument) -> str | None:
    """Returns what a reader of the report would otherwise be puzzled by."""
    oddities = []
    if in_use not in packument.versions:
        oddities.append(f"the registry does not list {in_use}")
    elif not admits(spec, in_use):
        oddities.append(f"{in_use} is outside {spec.selector}")
    if held_back:
        oddities.append(f"{held_back} is younger than the minimum release age")
    return "; ".join(oddities) or None
