from datetime import UTC, datetime

import pytest

from relhyg.freshness import wording
from relhyg.freshness.assess import Staleness, Standing, Usage, assess, explain, latest_is_enough
from relhyg.freshness.project.declared import Dependency
from relhyg.npm import spec
from relhyg.npm.packument import Packument, Release, Rules

# Each release with its day in January.
DAYS = {"1.0.0": 1, "1.0.1": 2, "1.1.0-rc.1": 3, "1.1.0": 4, "1.3.0": 10, "2.0.0": 20}


def packument(latest, **deprecated):
    releases = {version: Release(deprecated.get(version)) for version in DAYS}
    dates = {version: f"2026-01-{day:02}T00:00:00Z" for version, day in DAYS.items()}
    return Packument({"latest": latest}, releases, dates)


def usage(selector, locked):
    return Usage(spec.resolve("a", selector), locked)


@pytest.mark.parametrize(
    ("locked", "latest", "state", "minors", "releases", "days"),
    [
        ("1.0.0", "1.0.0", "current", 0, 0, 0),
        ("1.3.0", "1.0.0", "current", 0, 0, 0),
        ("1.0.0", "1.0.1", "patch", 0, 1, 1),
        ("1.0.0", "1.3.0", "minor", 3, 3, 9),
        ("1.0.1", "1.1.0-rc.1", "minor", 1, 1, 1),
        ("1.0.0", "2.0.0", "major", None, 4, 19),
        ("1.2.0", "1.3.0", "minor", 1, 1, None),
        (None, "1.3.0", "unknown", None, None, None),
    ],
)
def test_the_gap(locked, latest, state, minors, releases, days):
    standing = assess(usage("^1", locked), packument(latest), Rules())
    gap = (standing.minors_behind, standing.releases_behind, standing.days_behind)
    assert (standing.state, standing.latest, gap) == (state, latest, (minors, releases, days))


@pytest.mark.parametrize(
    ("selector", "locked", "before", "state", "reason"),
    [
        ("^1", "1.0.0", None, "major", None),
        ("^1", "1.2.0", None, "major", "the registry does not list 1.2.0"),
        ("^2", "1.0.0", None, "major", "1.0.0 is outside ^2"),
        ("^1", "1.0.0", "2026-01-15", "minor", "2.0.0 is younger than the minimum release age"),
        ("^1", "1.0.0", "2025-01-01", "current", "2.0.0 is younger than the minimum release age"),
    ],
)
def test_the_reason(selector, locked, before, state, reason):
    rules = Rules(before and datetime.fromisoformat(before).replace(tzinfo=UTC))
    standing = assess(usage(selector, locked), packument("2.0.0"), rules)
    assert (standing.state, standing.reason) == (state, reason)


@pytest.mark.parametrize(("given", "shown"), [("use b", "use b"), (True, "deprecated"), ("", None)])
def test_a_deprecation(given, shown):
    found = packument("2.0.0", **{"1.0.0": given})
    assert assess(usage("^1", "1.0.0"), found, Rules()).deprecated == shown


@pytest.mark.parametrize(
    ("selector", "locked", "deprecated", "expected"),
    [
        ("^2", "2.0.0", None, True),
        ("latest", None, None, True),
        ("^2", "2.0.0", "gone", False),
        ("*", "1.0.0", None, False),
        ("^1", None, None, False),
        ("next", "2.0.0", None, False),
    ],
)
def test_when_the_latest_release_is_enough(selector, locked, deprecated, expected):
    found = packument("2.0.0", **{"2.0.0": deprecated})
    assert latest_is_enough([usage(selector, locked)], found) is expected


@pytest.mark.parametrize(
    ("standing", "remark", "source", "state", "reason"),
    [
        (None, None, None, "local", "not from a registry"),
        (None, "removed", None, "local", "removed"),
        (Standing(Staleness.MINOR), "overridden", None, "minor", "overridden"),
        (Standing(Staleness.UNKNOWN, reason="down"), "overridden", "bun.lock", "unknown", "down"),
        (Standing(Staleness.UNKNOWN), None, "bun.lock", "unknown", "bun.lock has no version of it"),
        (Standing(Staleness.UNKNOWN), None, None, "unknown", "no locked version is known"),
    ],
)
def test_what_the_project_adds(standing, remark, source, state, reason):
    wanted = spec.resolve("a", "^1")
    dependency = Dependency("a", ".", "dependencies", "^1", wanted, None, "package.json", 1, remark)
    explained = explain(dependency, standing, source)
    assert (explained.state, explained.reason) == (state, reason)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (-5, "0 seconds"),
        (59, "59 seconds"),
        (60, "1 minute"),
        (9000, "2 hours"),
        (5e7, "1.6 years"),
    ],
)
def test_durations(seconds, words):
    assert wording.duration(seconds) == words
