"""Phrases that the findings and the table share."""

from collections.abc import Sequence

from relhyg.freshness.assess import AssessedDependency, Staleness, Standing
from relhyg.npm import versions

BREAKING = "breaking"
DAYS_IN_YEAR = 365.25
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def distance(standing: Standing, locked: str | None) -> str:
    """Returns a phrase such as `2 major`, or the state alone where there is nothing to count."""
    if standing.state is Staleness.MINOR:
        return f"{standing.minors_behind} {gap_kind(standing)}"
    if standing.state is Staleness.PATCH:
        return f"{standing.releases_behind} {gap_kind(standing)}"
    if standing.state is Staleness.MAJOR:
        locked_version = versions.parse(locked or standing.wanted)
        latest_version = versions.parse(standing.latest)
        if locked_version and latest_version:
            return f"{latest_version.major - locked_version.major} major"
    return standing.state


def gap_kind(standing: Standing) -> str:
    """Returns the state, or `breaking` for a 0.x version, where a minor or a patch may break."""
    if standing.is_breaking and standing.state is not Staleness.MAJOR:
        return BREAKING
    return standing.state


def fix(assessed: AssessedDependency) -> str:
    """Says which release is free of a vulnerable dependency's advisories."""
    if assessed.exposure.fixed_in:
        return f"fixed in {assessed.exposure.fixed_in}"
    if assessed.standing.latest:
        return "no release fixes it yet"
    return "no fix is known"


def some_of(names: Sequence[str], limit: int) -> str:
    """Returns a phrase such as `a, b and 7 more`."""
    listed = ", ".join(names[:limit])
    if len(names) > limit:
        listed += f" and {len(names) - limit:,} more"
    return listed


def duration(seconds: float) -> str:
    """Returns a phrase such as `3 hours`, in the largest unit that fits."""
    years = seconds / (DAYS_IN_YEAR * _SECONDS_IN["day"])
    if years >= 1:
        return f"{years:.1f} years"
    for unit, size in _SECONDS_IN.items():
        count = int(seconds / size)
        if count == 1:
            return f"1 {unit}"
        if count > 1:
            return f"{count} {unit}s"
    return "0 seconds"
