"""Decides how far behind a dependency is. Pure."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from relhyg.freshness.project.declared import admits
from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.spec import Kind, Spec


class State(StrEnum):
    """Worst first."""

    MAJOR = "major"
    MINOR = "minor"
    PATCH = "patch"
    UNKNOWN = "unknown"
    CURRENT = "current"
    LOCAL = "local"


class Standing(NamedTuple):
    state: State
    wanted: str | None = None
    latest: str | None = None
    minors_behind: int | None = None
    releases_behind: int | None = None
    days_behind: int | None = None
    deprecated: str | None = None
    reason: str | None = None

    def is_past(self, max_minors: int) -> bool:
        return self.state is State.MAJOR or (self.minors_behind or 0) > max_minors


def latest_will_do(uses: Iterable[tuple[Spec, str | None]], packument: Packument) -> bool:
    """Whether the other releases and the dates could change nothing."""
    latest = packument.tagged("latest")
    if not latest or packument.versions[latest].deprecated:
        return False
    return all(
        locked in (None, latest)
        and (wanted.selector == "latest" if wanted.kind is Kind.TAG else admits(wanted, latest))
        for wanted, locked in uses
    )


def latest_of(packument: Packument, rules: Rules) -> str | None:
    kind, selector = (Kind.TAG, "latest") if packument.tagged("latest") else (Kind.RANGE, "*")
    return pick(packument, kind, selector, rules)


def assess(spec: Spec, locked: str | None, packument: Packument, rules: Rules) -> Standing:
    wanted, latest = pick(packument, spec.kind, spec.selector, rules), latest_of(packument, rules)
    mine, newest = versions.parse(locked), versions.parse(latest)
    if not locked or not mine:
        return Standing(State.UNKNOWN, wanted, latest)
    release = packument.versions.get(locked)
    note = release and release.deprecated
    deprecated = (note if isinstance(note, str) else "deprecated") if note else None
    reason = _remark(spec, locked, latest, packument)
    if not newest:
        state = State.CURRENT if latest_of(packument, Rules()) and not latest else State.UNKNOWN
        cause = "no release is old enough" if state is State.CURRENT else "it has no latest release"
        return Standing(state, wanted, latest, deprecated=deprecated, reason=cause)
    if mine >= newest:
        return Standing(State.CURRENT, wanted, latest, 0, 0, 0, deprecated, reason)
    minors = newest.minor - mine.minor if mine.major == newest.major else None
    state = State.MAJOR if minors is None else State.MINOR if minors else State.PATCH
    releases = sum(mine < key <= newest and key.is_release for key, _ in packument.newest_first)
    old, new = packument.published(locked), packument.published(latest)
    days = max((new - old).days, 0) if old and new else None
    return Standing(state, wanted, latest, minors, releases or 1, days, deprecated, reason)


def _remark(spec: Spec, locked: str, latest: str | None, packument: Packument) -> str | None:
    if locked not in packument.versions:
        return f"the registry does not list {locked}"
    if not admits(spec, locked):
        return f"{locked} is outside {spec.selector}"
    tagged = packument.tagged("latest")
    return (
        f"{tagged} is younger than the minimum release age"
        if tagged not in (latest, None)
        else None
    )
