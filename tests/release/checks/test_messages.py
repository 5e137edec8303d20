"""The titles, descriptions and commit messages that release-please would misread."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.release.checks.pull_request import bump, message, rules, title
from tests.support.pull_request import facts
from tests.support.repo import note

CODE = {"a/x.js": ("old", "new")}
GROUPED = {"a": {}, "b": {}}
SEPARATE = {name: {"separate-pull-requests": True} for name in "ab"}
LINKED = {"plugins": [{"type": "linked-versions", "components": ["a", "b"]}]}
BREAKING = "---\ntype: breaking\n---\n# Gone"
OVERRIDE = "BEGIN_COMMIT_OVERRIDE\n{}\nEND_COMMIT_OVERRIDE"


def severities(findings):
    return " ".join(finding.severity for finding in findings)


@pytest.mark.parametrize(
    ("text", "packages", "expected"),
    [
        ("fix: escape `<script>`", GROUPED, "error"),
        ("fix: return `Promise<T>`", GROUPED, "error"),
        ("feat!: drop <script>", GROUPED, "error"),
        ("fix: keep `<br>`", GROUPED, "warning"),
        ("fix: escape <script>", GROUPED, "error"),
        ("fix: fold <details>", {".": {}}, ""),
        ("fix: compare `a < b`", GROUPED, ""),
        ("chore: escape `<script>`", GROUPED, ""),
        ("docs: `<script>`", {"a": {"release-type": "python"}, "b": {}}, "error"),
        ("fix: `<script>`", {"a": {"changelog-sections": [{"type": "feat"}]}, "b": {}}, ""),
        ("fix: escape `<script>`", SEPARATE, ""),
        ("fix: escape `<script>`", {name: SEPARATE[name] | LINKED for name in "ab"}, "error"),
        ("fix: escape `<script>`", {".": {}}, ""),
        ("fix: fold `<details>`", {".": {}}, "error"),
    ],
)
def test_html_in_a_title(text, packages, expected):
    assert severities(title.check(facts(CODE, title=text, packages=packages))) == expected


@pytest.mark.parametrize(
    ("pull", "expected"),
    [
        ({"body": "Text.\n\n`f(g(x))` is fixed"}, "warning"),
        ({"body": "call(\n  a)"}, "warning"),
        ({"body": "f(g(x))", "title": None}, "warning"),
        ({"body": "f(g(x))", "keeps_body": False}, ""),
        ({"body": "f(g(x))", "title": "ci: it"}, ""),
        ({"body": " f(g(x))\n- f(g(x))\nNow f(g(x)) works (at last (really))."}, ""),
        ({"body": "BREAKING CHANGE: <script> is gone"}, "warning"),
        ({"body": "Use BEGIN_COMMIT_OVERRIDE to reword it.", "keeps_body": False}, "warning"),
        ({"body": "f(g(x))\n" + OVERRIDE.format("fix: it")}, ""),
        ({"body": OVERRIDE.format("fix: `<pre>`")}, "error"),
    ],
)
def test_descriptions(pull, expected):
    known = facts(CODE, packages=GROUPED, **{"title": "fix: it"} | pull)
    assert severities(message.check(known)) == expected


@pytest.mark.parametrize(
    ("texts", "pull", "expected"),
    [
        ((None, BREAKING), {"title": "fix: it"}, "error"),
        ((None, BREAKING), {"title": "feat: it"}, "error"),
        ((None, BREAKING), {"title": "chore: it"}, "error"),
        ((None, '---\n"a": major\n---\n# Gone'), {"title": "fix: it"}, "error"),
        ((None, "# Gone\n## Breaking changes\n`x` is gone."), {"title": "fix: it"}, "error"),
        ((None, "# Fine\n## Breaking changes\nNone."), {"title": "fix: it"}, ""),
        ((None, BREAKING), {"title": "fix(a)!: it"}, ""),
        ((None, BREAKING), {}, ""),
        ((None, BREAKING), {"title": "fix: it", "body": "BREAKING CHANGE: x"}, ""),
        ((None, BREAKING), {"title": "fix: it", "body": "Text.\n\nRelease-As: 2.0.0"}, ""),
        (
            (None, BREAKING),
            {"title": "fix: it", "body": "BREAKING CHANGE: x", "keeps_body": False},
            "error",
        ),
        ((None, BREAKING), {"title": "fix!: it", "body": OVERRIDE.format("fix: it")}, "error"),
        ((BREAKING, BREAKING + " now"), {"title": "fix: it"}, ""),
        (("# Gone", BREAKING), {"title": "fix: it"}, "warning"),
    ],
)
def test_a_breaking_note_needs_a_breaking_title(texts, pull, expected):
    known = facts(CODE | {note("n", "a"): texts}, packages=GROUPED, **pull)
    assert severities(bump.check(known)) == expected


def test_a_late_breaking_note_is_a_warning():
    assert (
        severities(bump.check(facts({note("n"): (None, BREAKING)}, title="docs: it"))) == "warning"
    )


PIECES = ["fix", "(", ")", "!", ": ", " #", "\n", "\r", " ", "<a", ">", "`", "BREAKING CHANGE"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_only_a_parenthesis_or_a_tag_draws_a_finding_from_a_description(body):
    known = facts(CODE, packages=GROUPED, title="fix: it", body=body, labels=("no-release-note",))
    assert not rules.decide(known) or "(" in body or "<" in body
