import pytest

from relhyg.freshness.assess import AssessedDependency, Staleness, Standing
from relhyg.freshness.judge import FreshnessPolicy, judge
from relhyg.freshness.project.declared import ENGINE, Dependency
from relhyg.freshness.project.workspaces import PEER
from relhyg.freshness.survey import Survey
from relhyg.npm import spec


def assessed(state, name="a", kind="dependencies", selector="^1", **standing):
    wanted = spec.resolve(name, selector)
    dependency = Dependency(name, ".", kind, selector, wanted, "1.0.0", "package.json", 1)
    return AssessedDependency(dependency, Standing(Staleness(state), **standing))


def judged(*dependencies, fail_on=(), ignore=None):
    return judge(Survey(dependencies, [], None, []), FreshnessPolicy(5, fail_on, ignore or {}))


@pytest.mark.parametrize(
    ("dependency", "rules"),
    [
        (assessed("current", latest="1.0.0"), []),
        (assessed("local"), []),
        (assessed("minor", latest="1.5.0", minors_behind=5), []),
        (assessed("minor", latest="1.6.0", minors_behind=6), ["behind"]),
        (assessed("major", latest="2.0.0", deprecated="gone"), ["behind", "deprecated"]),
        (assessed("unknown", latest="1.0.0"), ["unknown"]),
        (assessed("unknown", kind=PEER), ["unknown"]),
        (assessed("unknown", kind=PEER, latest="1.0.0"), []),
        (assessed("unknown", kind=PEER, latest="2.0.0"), ["support"]),
        (assessed("unknown", kind=PEER, selector="next", latest="2.0.0"), []),
        (assessed("unknown", kind=PEER, selector="*", latest="2.0.0-rc.1"), []),
        (assessed("unknown", kind=ENGINE, latest="2.0.0"), ["support"]),
    ],
)
def test_the_rules(dependency, rules):
    assert [finding.rule for finding in judged(dependency).findings] == rules


def test_only_the_chosen_rules_fail():
    report = judged(assessed("major", latest="2.0.0", deprecated="gone"), fail_on=["deprecated"])
    assert [(finding.severity, finding.message) for finding in report.findings] == [
        ("notice", "a 1.0.0 is 1 major version behind 2.0.0"),
        ("error", "a 1.0.0 is deprecated: gone"),
    ]


def test_a_peer_that_is_also_installed_is_behind_once():
    report = judged(assessed("major", latest="2.0.0"), assessed("major", kind=PEER, latest="2.0.0"))
    assert [finding.rule for finding in report.findings] == ["behind", "support"]


def test_an_alias_is_ignored_by_its_target():
    report = judged(assessed("major", selector="npm:b@^1"), ignore={"*": "all", "b": "later"})
    assert (report.ignored, report.findings) == ({"a": "later"}, [])


def test_the_worst_come_first():
    expected = [
        assessed("current", "deprecated", deprecated="gone"),
        assessed("major", "older", days_behind=9),
        assessed("major", "newer", days_behind=1),
        assessed("patch", "patch"),
        assessed("unknown", "unknown"),
        assessed("major", "ignored"),
    ]
    assert judged(*reversed(expected), ignore={"ignored": "later"}).worst_first == expected
