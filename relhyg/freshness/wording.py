"""Phrases that the findings and the table share."""

from relhyg.freshness.assess import Staleness, Standing
from relhyg.npm import versions

DAYS_IN_YEAR = 365.25
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def distance(standing: Standing, locked: str | None) -> str:
    """Returns a phrase such as `2 major`, or the state alone where there is nothing to count."""
    if standing.state is Staleness.MINOR:
        return f"{standing.minors_behind} minor"
    if standing.state is Staleness.PATCH:
        return f"{standing.releases_behind} patch"
    if standing.state is Staleness.MAJOR:
        locked_version = versions.parse(locked)
        latest_version = versions.parse(standing.latest)
        if locked_version and latest_version:
            return f"{latest_version.major - locked_version.major} major"
    return standing.state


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
