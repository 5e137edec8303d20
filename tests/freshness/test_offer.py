"""The minimum release age, breaking 0.x updates, and dependencies with no locked version."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.freshness.assess import Usage, assess
from relhyg.npm import spec, versions
from relhyg.npm.packument import Packument, Release, Rules
from tests.support.disk import write
from tests.support.project import lock

GATE = Rules(datetime(2026, 6, 1, tzinfo=UTC))


def standing(selector, locked, old, young, **tags):
    dates = dict.fromkeys(old, "2026-01-01") | dict.fromkeys(young, "2026-12-01")
    packument = Packument(tags, dict.fromkeys(dates, Release()), dates)
    return assess(Usage(spec.resolve("a", selector), locked), packument, GATE)


@pytest.mark.parametrize("tags", [{"latest": "0.3.0-dev"}, {}])
def test_an_older_prerelease_is_still_an_update(tags):
    found = standing("0.1.0-dev", "0.1.0-dev", ["0.1.0-dev", "0.2.0-dev"], ["0.3.0-dev"], **tags)
    assert (found.state, found.latest, found.held_back) == ("minor", "0.2.0-dev", "0.3.0-dev")


@pytest.mark.parametrize(
    ("old", "wanted"), [(["2.0.0-a"], "2.0.0-a"), (["2.0.0-a", "2.0.0-b"], "2.0.0-b")]
)
def test_a_tag_stays_among_its_prereleases(old, wanted):
    found = standing(
        "next", "2.0.0-a", ["1.0.0", *old], ["2.1.0-a"], latest="1.0.0", next="2.1.0-a"
    )
    assert (found.wanted, found.held_back) == (wanted, "2.1.0-a")


RELEASES = ["0.1.0-a", "0.1.0", "1.0.0-a", "1.0.0", "1.0.1", "1.1.0-a", "1.1.0", "2.0.0-a"]


@given(
    st.sets(st.sampled_from(RELEASES)), st.lists(st.sampled_from(RELEASES), min_size=2), st.data()
)
def test_the_gate_never_asks_for_a_step_back_or_a_young_release(young, pair, data):
    locked, *_, tagged = sorted(pair, key=versions.parse)
    selector = data.draw(st.sampled_from(["latest", f">={locked}"]))
    found = standing(selector, locked, RELEASES, young, latest=tagged)
    for offered in (found.wanted, found.latest):
        assert not versions.is_above(locked, offered)
        assert offered == locked or offered not in young
    assert found.latest == tagged or found.held_back == tagged


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_an_update_that_is_held_back_shows(project, registry, relhyg, output):
    registry.publish_library("a", "1.0.0")
    registry.publish_library("a", "1.0.1", days_old=0)
    lock(project, {"a": "1.0.0"})
    write(project, {".npmrc": "min-release-age=3"})
    assert "1.0.1 is younger than the minimum" in relhyg("freshness", "--format", output).out


@pytest.mark.parametrize(
    ("locked", "latest", "shown", "code"),
    [
        ("0.20.0", "0.25.0", "5 breaking !", 1),
        ("0.20.0", "0.21.0", "1 breaking !", 1),
        ("0.0.1", "0.0.2", "1 breaking !", 1),
        ("0.0.1", "0.1.0", "1 breaking !", 1),
        ("0.9.0", "1.0.0", "1 major !", 1),
        ("0.20.0", "0.20.9", "1 patch", 0),
        ("0.0.1-a", "0.0.1", "1 patch", 0),
        ("1.20.0", "1.25.0", "5 minor", 0),
    ],
)
def test_a_move_outside_the_caret_is_breaking(
    project, registry, relhyg, locked, latest, shown, code
):
    registry.publish_library("a", locked)
    registry.publish_library("a", latest)
    lock(project, {"a": locked})
    result = relhyg("freshness", "--fail-on", "behind")
    assert (result.code, shown in result.out) == (code, True)


@pytest.fixture
def ranges(project, registry):
    specs = {"wide": ">=1", "old": "^1", "tight": "~2.0", "absent": "^9"}
    for name in specs:
        for version in ("1.0.0", "1.1.0", "2.0.0", "2.1.0"):
            registry.publish_library(name, version)
    write(project, {"package.json": {"dependencies": specs}})
    return specs


def test_with_no_lockfile_the_ranges_are_compared(ranges, freshness, relhyg):
    result = freshness("--fail-on", "behind")
    assert list(result.column("state").values()) == ["current", "major", "minor", "unknown"]
    assert (result.code, set(result.column("locked").values())) == (1, {None})
    assert "old ^1 is 1 major version behind 2.1.0" in result.out
    header, first, *_ = relhyg("freshness").out.splitlines()
    assert (header.split()[1], first.split()[:4]) == ("Range", ["old", "^1", "1.1.0", "2.1.0"])


def test_a_lockfile_that_cannot_be_read_leaves_them_unknown(ranges, project, freshness):
    write(project, {"bun.lockb": "binary"})
    assert set(freshness().column("state").values()) == {"unknown"}


def test_a_peer_that_is_not_installed_is_not_unknown(ranges, project, freshness, relhyg):
    lock(project, {}, {"wide": ">=1", "old": "^1"}, "peerDependencies")
    result = freshness("--fail-on", "behind", "--fail-on", "unknown")
    assert result.column("state") == {"wide": "current", "old": "major"}
    assert (result.code, result.rules) == (0, ["support"])
    assert "### Peer ranges that exclude" in relhyg("freshness", "--format", "markdown").out
