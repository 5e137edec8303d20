"""Each rule of `check-pr`, as a table of facts and the findings that follow from them."""

import json

import pytest

from relhyg import settings
from relhyg.release.checks.pull_request import audit, description, fragments, rules, title
from relhyg.release.checks.pull_request.owned import rule as owned
from relhyg.settings import Invariant
from tests.support.pull_request import facts
from tests.support.repo import CONFIG, MANIFEST, note

ADDED, EDITED, DELETED = (None, "new"), ("old", "new"), ("old", None)
CODE = {"src/a.js": EDITED}
ADOPTION = {CONFIG: (None, "{}"), MANIFEST: (None, "{}")}
RELEASE_BRANCH = "release-please--branches--main"


def assert_says(findings, words):
    """Expects one finding that has the words, or none if there are no words."""
    assert len(findings) == (1 if words else 0)
    if words:
        assert words in findings[0].message


@pytest.mark.parametrize(
    ("files", "details", "words"),
    [
        (CODE, {}, "adds no release note; run"),
        (CODE | {note("a"): ADDED}, {}, None),
        (CODE | {note("a"): EDITED}, {"unreleased": [note("a")]}, None),
        (CODE | {note("a"): EDITED}, {}, "an edit to a released one"),
        (CODE | {note("a"): ("same", "same")}, {"unreleased": [note("a")]}, "no release note; run"),
        (CODE | {note("a"): DELETED, note("b"): (None, "old")}, {}, "no release note"),
        (CODE | {note("a", "tests/data"): ADDED}, {}, "no release note"),
        (CODE | ADOPTION, {}, None),
        (CODE, {"author": "renovate[bot]"}, None),
        (CODE, {"author": "copilot"}, None),
        (CODE, {"title": "revert(cli)!: it"}, None),
        (CODE, {"title": "fix: revert it"}, "no release note"),
        (CODE, {"labels": ("quiet",), "settings": {"skip_label": "quiet"}}, None),
        (CODE, {"settings": {"ignore_paths": ("src",)}}, None),
        ({"tests/a.js": EDITED}, {}, None),
        ({"tests/a.js": EDITED}, {"settings": {"paths": ("tests",)}}, "no release note"),
        ({CONFIG: EDITED}, {"settings": {"paths": ("**",)}}, None),
    ],
)
def test_fragment_required(files, details, words):
    assert_says(fragments.check_required(facts(files, **details)), words)


@pytest.mark.parametrize(
    ("files", "unreleased", "words"),
    [
        ({note("a"): DELETED}, [note("a")], "never released"),
        ({note("a"): DELETED}, [], None),
        ({note("a"): DELETED, note("b"): (None, "old")}, [note("a")], None),
        ({note("a"): DELETED, "docs/a.md": (None, "old")}, [note("a")], "never released"),
    ],
)
def test_deleted_fragments(files, unreleased, words):
    assert_says(fragments.check_lint(facts(files, unreleased=unreleased)), words)


def test_lint_findings_take_the_name_of_the_rule():
    (finding,) = fragments.check_lint(facts({note("a"): (None, "# Title\n```")}))
    assert (finding.rule, finding.path) == ("fragment-lint", note("a"))


@pytest.mark.parametrize(
    ("files", "details", "is_needed"),
    [
        (CODE, {}, False),
        (CODE | {note("a"): EDITED}, {}, True),
        (CODE | {note("a"): EDITED}, {"author": "renovate[bot]"}, False),
        (CODE | {note("a"): EDITED}, {"settings": {"disable": ("fragment-required",)}}, False),
        (CODE | {note("a"): EDITED, note("b"): ADDED}, {}, False),
        ({note("a"): EDITED}, {}, False),
        ({note("a"): DELETED}, {}, True),
        ({note("a"): DELETED}, {"settings": {"disable": ("fragment-lint",)}}, False),
    ],
)
def test_history_is_needed_only_where_it_decides(files, details, is_needed):
    assert fragments.needs_history(facts(files, **details)) is is_needed


def manifest(old, new):
    return {MANIFEST: (json.dumps(old), json.dumps(new))}


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        (manifest({".": "1.0.0"}, {".": "2.0.0"}), [MANIFEST]),
        (manifest({".": "1.0.0"}, {".": "2.0.0"}) | {CONFIG: EDITED}, [MANIFEST]),
        (manifest({".": "1.0.0"}, {}) | {CONFIG: EDITED}, [MANIFEST]),
        (manifest({}, {"a": "0.0.0"}), [MANIFEST]),
        (manifest({"a/": "1.0.0"}, {"a/": "2.0.0"}), [MANIFEST]),
        (manifest({".": "1.0.0", "gone": "1.0.0"}, {".": "1.0.0"}), []),
        (manifest({}, {"a": "0.0.0"}) | {CONFIG: EDITED, "a/CHANGELOG.md": ADDED}, []),
        (manifest({}, {"a": "0.0.0"}) | {CONFIG: EDITED, "CHANGELOG.md": EDITED}, ["CHANGELOG.md"]),
        (ADOPTION | {"CHANGELOG.md": ADDED}, []),
        ({"b/CHANGELOG.md": EDITED, "b/NEWS.md": EDITED}, ["b/NEWS.md"]),
        ({"c/CHANGELOG.md": EDITED}, []),
        ({"a/docs/releases/1.2.0.md": ADDED}, ["a/docs/releases/1.2.0.md"]),
        ({"a/docs/releases/1.2.0.md": EDITED}, []),
        ({"package.json": (None, '{"version": "1.0.0"}')}, []),
        ({"package.json": ('{"version": "1.0.0"}', "{")}, []),
    ],
)
def test_release_owned(files, paths):
    packages = {".": {}, "a": {}, "b": {"changelog-path": "NEWS.md"}, "c": {"skip-changelog": True}}
    assert [finding.path for finding in owned.check(facts(files, packages=packages))] == paths


@pytest.mark.parametrize(
    ("options", "path", "text", "line"),
    [
        ({}, "package.json", '{"a": "OTHER",\n"version": "OWN"}', 2),
        (
            {"release-type": "expo"},
            "app.json",
            '{"version": "OTHER", "expo": {"version": "OWN"}}',
            1,
        ),
        ({"release-type": "python"}, "setup.cfg", "a = OTHER\nversion = OWN", 2),
        ({"release-type": "python"}, "src/a_b/__init__.py", '# OTHER\n__version__ = "OWN"', 2),
        ({"release-type": "simple"}, "version.txt", "OWN\n", 1),
        ({"release-type": "helm"}, "Chart.yaml", "appVersion: OTHER\nversion: OWN", 2),
        ({"release-type": "elixir"}, "mix.exs", '@version "OWN"\nversion: "OTHER"', 1),
        (
            {"release-type": "maven"},
            "pom.xml",
            "<project><parent><version>OTHER</version></parent>\n<version>OWN</version></project>",
            2,
        ),
        (
            {"release-type": "ruby", "version-file": "lib/v.rb"},
            "lib/v.rb",
            "V = 'OWN'\nRAILS = 'OTHER'",
            1,
        ),
        (
            {"extra-files": [{"type": "json", "path": "x.json", "jsonpath": "$.a.b"}]},
            "x.json",
            '{"b": "OTHER", "a": {"b": "OWN"}}',
            1,
        ),
    ],
)
def test_version_files(options, path, text, line):
    def lines_flagged(own, other):
        old = text.replace("OWN", "1.0.0").replace("OTHER", "1.0.0")
        new = text.replace("OWN", own).replace("OTHER", other)
        changed = facts({path: (old, new)}, packages={".": options})
        assert owned.paths_to_read(changed) == {path}
        return [finding.line for finding in owned.check(changed)]

    assert lines_flagged(own="1.0.0", other="2.0.0") == []
    assert lines_flagged(own="2.0.0", other="1.0.0") == [line]


@pytest.mark.parametrize(
    ("text", "severities"),
    [
        ("fix: it", []),
        (" feat(a/b)!: it ", []),
        ("security: it", []),
        ("feature: it", ["error"]),
        ("fix: ", ["error"]),
        ('Revert "fix: it"', ["warning"]),
        (None, ["notice"]),
    ],
)
def test_title(text, severities):
    packages = {".": {"changelog-sections": [{"type": "security"}]}}
    findings = title.check(facts(title=text, packages=packages))
    assert [finding.severity for finding in findings] == severities


@pytest.mark.parametrize(
    ("pull", "words"),
    [
        ({"body": "# **Summary**\ntext"}, None),
        ({"body": "## Summary\n### Detail\ntext"}, None),
        ({"body": "### Summary\n## Other\ntext"}, "says nothing under `## Summary`"),
        ({"body": "## Summary\n<!-- text -->"}, "says nothing under"),
        ({"body": "Summary: text"}, "has no section `## Summary`"),
        ({"body": None}, "pass --body-file"),
        ({"body": "", "author": "renovate[bot]"}, None),
    ],
)
def test_body_sections(pull, words):
    described = facts(settings={"body_sections": ("## Summary",)}, **pull)
    assert_says(description.check(described), words)


@pytest.mark.parametrize(
    ("files", "body", "words"),
    [
        ({}, "## Invariant audit\n- 2: untouched", None),
        (CODE, "## Invariant audit\n- 2: untouched", "covers this file"),
        (CODE, "## Invariant audit\n1. 2: touched, test_a passes", None),
        (CODE, "## Invariant audit\n- [x] #2 touched\n\n```\nok 1\n```", None),
        (CODE, "## Invariant audit\n- 2: touched, N/A", "no evidence"),
        (CODE, "## Invariant audit\n- 1: touched\n  - 2 touched files", "does not mark"),
        (CODE, "- 2: touched, test_a passes", "has no section"),
        (CODE, None, "pass --body-file"),
    ],
)
def test_invariant_audit(files, body, words):
    invariants = (Invariant(2, "paths", ("src",)),)
    assert_says(audit.check(facts(files, settings={"invariants": invariants}, body=body)), words)


@pytest.mark.parametrize(
    ("pull", "is_skipped"),
    [
        ({"branch": "topic"}, False),
        ({"is_queued": True}, True),
        ({"branch": RELEASE_BRANCH}, True),
        ({"branch": RELEASE_BRANCH, "is_fork": True}, False),
        ({"labels": ("autorelease: pending",), "is_fork": True}, True),
    ],
)
def test_which_pull_requests_are_skipped(pull, is_skipped):
    known = facts(**pull)
    assert (rules.skip_notice(known.pull, known.config) is not None) is is_skipped


def test_a_release_branch_that_is_checked_out_by_hand_passes():
    failing = facts(CODE, title="x")
    assert [finding.rule for finding in rules.decide(failing)] == ["fragment-required", "title"]
    assert_says(rules.decide(failing._replace(local_branch=RELEASE_BRANCH)), "own pull request")


@pytest.mark.parametrize("rule", rules.RULES)
def test_each_rule_can_be_disabled_in_the_settings(rule, tmp_path):
    (tmp_path / settings.FILE).write_text(f'check-pr.disable = ["{rule}"]')
    chosen = {
        "disable": settings.load(tmp_path).check_pr.disable,
        "body_sections": ("Summary",),
        "invariants": (Invariant(1, "paths"),),
    }
    breaking = {note("b"): ("# B", "---\ntype: breaking\n---\n# B")}
    files = CODE | breaking | {"CHANGELOG.md": EDITED, note("a"): DELETED}
    pull = {"title": "fix: drop `<details>`", "body": "f(g(x))"}
    breaks_all = facts(files, settings=chosen, unreleased=[note("a")], **pull)
    reported = [finding.rule for finding in rules.decide(breaks_all)]
    assert reported == [other for other in rules.RULES if other != rule]
