import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.npm.packument import Packument, Release
from relhyg.release.checks.shipped import dist_tags, notes_in_body, rules
from relhyg.release.checks.shipped.facts import (
    ExpectedNote,
    GitHubRelease,
    MergedPull,
    NotOnNpm,
    Publication,
    ReleaseFacts,
    RepositoryFacts,
    Unread,
)
from relhyg.release.notes.body import with_notes

DOWN = Unread("it is down")
NOTE = ExpectedNote("pending/a.md", "Start *faster*", "Short.\n\nThe index is read [late](x.md).")
DRAFT = GitHubRelease(True, "")


def published(listed, dist_tag="latest", **tags):
    """A version that ends in `!` is deprecated."""
    releases = {each.rstrip("!"): Release(each.endswith("!")) for each in listed.split()}
    return Publication("demo", "registry.invalid", Packument(tags, releases), dist_tag)


SHIPPED = ReleaseFacts(
    "demo",
    "1.1.0",
    "v1.1.0",
    True,
    GitHubRelease(False, ""),
    (),
    published("1.1.0", latest="1.1.0"),
)
OLD = published("1.0.0", latest="1.0.0")
NO_RELEASE = {"has_tag": False, "release": None}


@pytest.mark.parametrize(
    ("changes", "states"),
    [
        ({}, "ok ok ok ok ok"),
        (NO_RELEASE | {"publication": OLD}, "broken skipped skipped skipped skipped"),
        ({"newer_tag": "v1.2.0"}, "broken skipped skipped skipped skipped"),
        ({"release": None}, "ok broken skipped skipped skipped"),
        ({"notes": (NOTE,)}, "ok ok broken skipped skipped"),
        ({"publication": OLD}, "ok ok ok broken skipped"),
        ({"publication": OLD._replace(packument=None)}, "ok ok ok broken skipped"),
        ({"publication": published("1.0.0 1.1.0", latest="1.0.0")}, "ok ok ok ok broken"),
        ({"version": "1.1.0+build.5"}, "ok ok ok ok ok"),
        ({"publication": NotOnNpm("private")}, "ok ok ok skipped skipped"),
        ({"release": DRAFT}, "ok warning ok ok ok"),
        ({"release": DRAFT, "has_tag": False}, "skipped warning ok ok ok"),
        ({"release": DRAFT, "publication": OLD}, "ok warning ok broken skipped"),
        (NO_RELEASE | {"skips_github": True}, "skipped skipped skipped ok ok"),
        ({"skips_github": True, "notes": (NOTE,)}, "ok ok broken skipped skipped"),
        ({"has_tag": DOWN, "release": DOWN}, "unknown unknown unknown ok ok"),
        ({"release": DOWN, "publication": OLD}, "ok unknown unknown broken skipped"),
        ({"notes": DOWN}, "ok ok unknown ok ok"),
        ({"publication": DOWN}, "ok ok ok unknown unknown"),
    ],
)
def test_the_chain(changes, states):
    facts = RepositoryFacts((SHIPPED._replace(**changes),), (), (), ("pending",), "main")
    verdict = rules.judge(facts)
    (chain,) = verdict.chains
    assert [link.state for link in chain.links.values()] == states.split()
    assert len(verdict.findings) == states.count("broken") + states.count("warning")
    assert verdict.unread == (["it is down"] if "unknown" in states else [])


@pytest.mark.parametrize(
    ("version", "publication", "fix"),
    [
        ("1.1.0", published("1.0.0 1.1.0", latest="1.1.0"), None),
        ("1.1.0", published("1.0.0 1.1.0", latest="1.0.0"), "1.1.0 latest"),
        ("1.10.0", published("1.9.0 1.10.0", latest="1.9.0"), "1.10.0 latest"),
        ("1.1.0", published("1.0.0 1.1.0", latest="1.0.0", next="1.1.0"), "1.1.0 latest"),
        ("1.1.0", published("1.1.0"), "1.1.0 latest"),
        ("1.1.0", published("1.1.0", latest="9.0.0"), "1.1.0 latest"),
        # A fix for an older line
        ("1.1.1", published("1.1.1 2.0.0", latest="2.0.0"), None),
        ("1.1.1", published("1.1.1 2.0.0", latest="1.1.1"), "2.0.0 latest"),
        ("1.1.1", published("1.1.0 1.1.1 2.0.0", latest="1.1.0"), "2.0.0 latest"),
        ("1.1.1", published("1.1.1 2.0.0!", latest="1.1.1"), None),
        ("1.1.1", published("1.1.1 2.0.0", latest="1.1.1", next="2.0.0"), None),
        # A release that was withdrawn
        ("2.0.0", published("1.9.0 2.0.0!", latest="1.9.0"), None),
        ("2.0.0", published("1.8.0 1.9.0 2.0.0!", latest="1.8.0"), "1.9.0 latest"),
        ("2.0.0", published("1.9.0! 2.0.0!", latest="1.9.0"), "2.0.0 latest"),
        ("2.1.0", published("1.0.0 2.0.0 2.1.0!", "next", latest="1.0.0", next="2.0.0"), None),
        # Prereleases
        ("2.0.0-rc.1", published("1.0.0 2.0.0-rc.1", latest="1.0.0"), None),
        ("2.0.0-rc.1", published("1.0.0 2.0.0-rc.1", latest="2.0.0-rc.1"), "1.0.0 latest"),
        ("1.0.0", published("1.0.0 2.0.0-rc.1", latest="2.0.0-rc.1"), "1.0.0 latest"),
        ("1.0.0-rc.1", published("1.0.0-rc.1", latest="1.0.0-rc.1"), None),
        ("1.0.0-b", published("1.0.0-a 1.0.0-b", latest="1.0.0-a", beta="1.0.0-b"), None),
        ("1.0.0-b", published("1.0.0-a 1.0.0-b", latest="1.0.0-a"), "1.0.0-b latest"),
        # publishConfig.tag
        ("2.0.0", published("1.0.0 2.0.0", "next", latest="1.0.0", next="2.0.0"), None),
        ("2.0.0", published("1.0.0 2.0.0", "next", latest="1.0.0"), "2.0.0 next"),
        ("2.0.0", published("1.0.0 2.0.0 2.1.0", "next", latest="1.0.0", next="2.1.0"), None),
        ("2.0.0-b", published("2.0.0-a 2.0.0-b", "next", next="2.0.0-a"), "2.0.0-b next"),
    ],
)
def test_dist_tags(version, publication, fix):
    complaint = dist_tags.complaint(publication, version)
    assert (complaint and complaint.command) == (fix and f"npm dist-tag add demo@{fix}")


VERSIONS = st.sampled_from(["1.0.0", "1.1.0", "1.10.0", "2.0.0-a", "2.0.0-b", "2.0.0", "3.0.0-a"])


@given(st.lists(VERSIONS, min_size=1, unique=True), st.data())
def test_following_the_advice_mends_latest(listed, data):
    version, latest = (data.draw(st.sampled_from(listed)) for _ in range(2))
    complaint = dist_tags.complaint(published(" ".join(listed), latest=latest), version)
    if complaint:
        advised = complaint.command.split("demo@")[1].split()[0]
        assert dist_tags.complaint(published(" ".join(listed), latest=advised), version) is None


@pytest.mark.parametrize(
    ("body", "is_there"),
    [
        ("", False),
        (with_notes("", "## Start *faster* ([#1](http://x/1))\n\nSince corrected."), True),
        (with_notes("", "## Start faster\n\nCorrected.").replace("\n", "\r\n"), True),
        ("Pasted by hand:\r\n\r\nthe index is\r\nread [late](http://x/x.md).", True),
        (with_notes("", "## Another note"), False),
        (with_notes("", "## Start faster than ever"), False),
        ("### Start faster\n\n* start faster ([#1](http://x/1))\n* Short.", False),
        (with_notes("", "## Another note\n\n…[and 1 more](http://x)"), True),
    ],
)
def test_notes_in_a_body(body, is_there):
    assert notes_in_body.missing([NOTE], body) == ([] if is_there else [NOTE])


def test_more_notes_are_missing_than_were_left_out():
    notes = [NOTE, NOTE._replace(path="pending/b.md")]
    assert len(notes_in_body.missing(notes, with_notes("", "[and 1 more](x)"))) == 2


@pytest.mark.parametrize(
    ("labels", "base", "branch", "severity"),
    [
        ("a b", "main", "main", "error"),
        ("a b c", "1.x", "1.x", "error"),
        ("a b", "1.x", None, "error"),
        ("a b", "main", "topic", "error"),
        ("a b", "1.x", "main", "warning"),
        ("a", "main", "main", None),
        ("", "main", "main", None),
    ],
)
def test_stuck(labels, base, branch, severity):
    pull = MergedPull(7, base, base == "main", frozenset(labels.split()))
    found = rules.judge(RepositoryFacts((), (), (pull,), ("a", "b"), branch)).findings
    assert [(each.rule, each.severity) for each in found] == [("stuck", severity)] * bool(severity)
