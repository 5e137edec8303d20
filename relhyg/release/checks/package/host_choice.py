"""Decides in which releases of OpenCode to load a plugin."""

from collections.abc import Callable
from enum import Enum

from relhyg.npm import versions
from relhyg.npm.versions import Version

# The first major line in each of OpenCode's two series of packages. 0.x is not tried.
_SERIES = (1, 2)
# Takes one of those, and returns the stable versions of its series, oldest first.
ListReleases = Callable[[int], list[str]]


class Basis(Enum):
    """Why these hosts were chosen, which decides how much a failure in one counts."""

    NAMED = "named"  # with --host
    DECLARED = "declared"  # by engines.opencode
    LATEST = "latest"  # for want of either


def ends_of_lines(wanted: str, list_releases: ListReleases) -> list[str]:
    """Returns the oldest and the newest release of each major line that a range allows."""
    chosen: list[str] = []
    for line in _allowed_lines(wanted, list_releases):
        chosen.append(line[0])
        if len(line) > 1:
            chosen.append(line[-1])
    return chosen


def latest_of_lines(wanted: str, list_releases: ListReleases) -> list[str]:
    return [line[-1] for line in _allowed_lines(wanted, list_releases)]


def _allowed_lines(wanted: str, list_releases: ListReleases) -> list[list[str]]:
    lines: dict[int, list[str]] = {}
    for series in _SERIES:
        if not _reaches(wanted, series):
            continue  # So a registry that lacks the other series still serves.
        for text in list_releases(series):
            version = versions.parse(text)
            if version is not None and versions.is_within(version, wanted):
                lines.setdefault(version.major, []).append(text)
    return list(lines.values())


def _reaches(wanted: str, series: int) -> bool:
    lowest = versions.lowest_within(wanted, Version(series, 0, 0, True, ()))
    if lowest is None:
        return False
    return lowest.major == series or series == _SERIES[-1]
