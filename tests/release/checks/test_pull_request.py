import json

import pytest

from tests.support.disk import write
from tests.support.repo import CONFIG, MANIFEST, note

CODE = {"src/a.js": "changed"}
AUDITED = """[[check-pr.invariants]]
number = 1
name = "paths"
[[check-pr.invariants]]
number = 3
name = "subprocesses"
paths = ["src/**/*.js"]
"""


@pytest.fixture
def check(repo, relhyg, tmp_path, monkeypatch):
    """Commits files on a branch off main, and checks it as a pull request."""
    repo.adopt().add("released")
    repo.release("1.0.0")
    repo.add("unreleased")
    repo.git("switch", "--quiet", "--create", "topic")

    def run(files, *flags, settings=None, **fields):
        repo.commit("wip", files | ({"relhyg.toml": settings} if settings else {}))
        pull = {"title": "fix: it", "body": None, "base": {"ref": "main"}, "head": {"ref": "topic"}}
        event = write(tmp_path, {"event": {"pull_request": pull | fields}}) / "event"
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
        return relhyg("check-pr", "--format", "json", *flags)

    return run


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        (CODE, ["fragment-required"]),
        ({"src/prompt.md": "x"}, ["fragment-required"]),
        (CODE | {note("new"): "text"}, []),
        (CODE | {note("unreleased"): "more"}, []),
        (CODE | {note("released"): "more"}, ["fragment-required"]),
        (CODE | {note("README"): "x"}, ["fragment-required"]),
        (
            CODE | {note("released"): None, note("copy"): "# released\n\nAbout released.\n"},
            ["fragment-required"],
        ),
        (
            dict.fromkeys(
                ("docs/a.md", "README.md", "src/a.test.ts", "tests/a", ".github/a.yml"), "x"
            ),
            [],
        ),
        ({note("a", "tests/data"): "```", "tests/data/docs/releases/v1.2.3.md": "x"}, []),
        ({note("a", "lib"): "text"}, ["fragment-lint"]),
        ({note("new"): "```"}, ["fragment-lint"]),
        ({"CHANGELOG.md": "x"}, ["release-owned"]),
        ({MANIFEST: {".": "2.0.0"}}, ["release-owned"]),
        ({"docs/releases/v1.1.0.md": "x"}, ["release-owned"]),
        ({"package.json": {"name": "demo", "version": "1.0.1"}, note("n"): "x"}, ["release-owned"]),
        ({"package.json": {"version": "1.0.0", "engines": {"version": "1"}}, note("n"): "x"}, []),
    ],
)
def test_files(check, files, rules):
    result = check(files)
    assert (result.code, result.rules) == (int(bool(rules)), rules)
    assert all(finding["path"] for finding in result.json["findings"])


def test_deleting_an_unreleased_fragment_is_a_warning(check):
    result = check({note("released"): None, note("unreleased"): None})
    assert (result.code, [f["path"] for f in result.json["findings"]]) == (0, [note("unreleased")])


def test_a_base_that_has_moved_on_through_a_release(check, repo):
    repo.git("switch", "--quiet", "main")
    repo.add("theirs")
    repo.release("1.1.0")
    repo.git("switch", "--quiet", "topic")
    assert check({"docs/a.md": "x"}).rules == []
    assert check(CODE | {note("unreleased"): "too late"}).rules == ["fragment-required"]
    repo.git("merge", "--quiet", "--no-edit", "main")
    assert check({}).rules == ["fragment-required"]


def test_the_merge_that_actions_checks_out(check, repo, relhyg, tmp_path, monkeypatch):
    stale = repo.head
    check(CODE, base={"ref": "gone", "sha": stale})
    pull = {"base": {"ref": "gone", "sha": stale}, "head": {"sha": repo.head}, "title": "fix: it"}
    write(tmp_path, {"event": {"pull_request": pull}})
    repo.git("switch", "--quiet", "main")
    repo.release("1.1.0")
    repo.git("merge", "--quiet", "--no-edit", "topic")
    monkeypatch.chdir(repo.clone(tmp_path / "two", "--depth=2"))
    assert relhyg("check-pr", "--format", "json").rules == ["fragment-required"]
    monkeypatch.chdir(repo.clone(tmp_path / "one", "--depth=1"))
    assert "fetch-depth" in relhyg("check-pr").err


@pytest.mark.parametrize(
    "fields",
    [
        {"user": {"login": "dependabot[bot]"}},
        {"user": {"login": "Trusted"}},
        {"labels": [{"name": "no-release-note"}]},
        {"title": "revert: fix: it"},
        {"title": 'Revert "fix: it"'},
    ],
)
def test_who_needs_no_fragment(check, fields):
    assert check(CODE, settings='check-pr.exempt-authors = ["trusted"]', **fields).code == 0


def test_paths_and_rules_are_configurable(check):
    assert check(CODE, settings='check-pr.paths = ["lib"]').code == 0
    assert check({"tests/a": "x"}, settings='check-pr.paths = ["tests"]').code == 1
    assert check({}, settings='check-pr.ignore-paths = ["src/*.js"]').code == 0
    assert (
        check({}, title="x", settings='check-pr.disable = ["title", "fragment-required"]').code == 0
    )


def test_release_pleases_own_pr_passes_unless_it_is_a_forks(check, repo):
    base = {"ref": "main", "repo": {"full_name": "team/demo"}}
    head = base | {"ref": "release-please--branches--main"}
    assert check(repo.bump("1.1.0"), base=base, head=head).code == 0
    assert check({}, base=base, head=head | {"repo": {"full_name": "else/demo"}}).code == 1


def test_an_archive_and_a_new_package_pass(check, relhyg):
    relhyg("notes", "archive")
    assert check({}).rules == []
    added = {CONFIG: {"packages": {".": {}, "a": {}}}, MANIFEST: {".": "1.0.0", "a": "0.0.0"}}
    assert check(added | {"a/CHANGELOG.md": ""}).rules == []


def test_moving_release_pleases_files_is_no_adoption(check, repo):
    moved = {f".github/{CONFIG}": {"packages": {".": {}}}, f".github/{MANIFEST}": {".": "2.0.0"}}
    assert check({CONFIG: None, MANIFEST: None, **moved}).rules == ["release-owned"]


def test_a_merge_queue_passes(check, relhyg, tmp_path):
    check(CODE)
    write(tmp_path, {"event": {"merge_group": {}}})
    assert relhyg("check-pr").code == 0


def test_adoption_passes_and_without_an_event_the_title_is_skipped(repo, relhyg):
    repo.commit("start", {"package.json": {"version": "3.0.0"}})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.adopt().commit("ci: changelog", {"CHANGELOG.md": ""})
    result = relhyg("check-pr", "--format", "json")
    assert (result.code, result.rules) == (0, ["title"])


@pytest.mark.parametrize(
    ("options", "file", "text"),
    [
        (
            {"release-type": "python"},
            "pyproject.toml",
            '[tool.x]\nversion = "N"\n[project]\nversion = "V"',
        ),
        (
            {"release-type": "python", "package-name": "a-b"},
            "a_b/__init__.py",
            '# N\n__version__ = "V"',
        ),
        (
            {"release-type": "rust"},
            "Cargo.toml",
            '[dependencies.x]\nversion = "N"\n[package]\nversion = "V"',
        ),
        ({"extra-files": ["a.ts"]}, "a.ts", '"N"\n"V" // x-release-please-version'),
    ],
)
def test_only_the_version_field_is_owned(repo, relhyg, options, file, text):
    repo.adopt({".": options}).commit("start", {file: text.replace("V", "1.0.0")})
    repo.git("switch", "--quiet", "--create", "topic")
    for version, code in (("1.0.0", 0), ("1.0.1", 1)):
        repo.commit("wip", {file: text.replace("V", version).replace("N", "2.0.0")})
        assert relhyg("check-pr", "--label", "no-release-note").code == code


@pytest.mark.parametrize(
    ("title", "code"),
    [
        ("feat(a/b)!: x", 0),
        ("Fix: x", 1),
        ("feature: x", 1),
        ("fix:x", 1),
        ("fix(): x", 1),
        ("", 1),
    ],
)
def test_titles(check, title, code):
    assert check({}, "--title", title).code == code


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("## Summary\r\ntext\r\n### test PLAN:\r\n#### Unit\r\n```\r\nran\r\n```", 0),
        ("## Summary\ntext\n## Test plan\n<!-- say how -->\n- [ ]\n## Other\ntext", 1),
        ("## Summary\n```\n## Test plan\nx\n```", 1),
        ("## Summary\ntext\n<!--\n## Test plan\nx\n-->", 1),
        (None, 1),
    ],
)
def test_body_sections(check, body, code):
    assert (
        check({}, settings='check-pr.body-sections = ["Summary", "Test plan"]', body=body).code
        == code
    )


@pytest.mark.parametrize(
    ("third", "words"),
    [
        ("- 3 (subprocesses): touched — test_kill passes", None),
        ("* **3** (subprocesses): **Touched**\n  - 12 tests pass", None),
        ("| 3 | touched | test_kill |", None),
        ("- 13 (other): touched — x", "does not mark"),
        ("```\n- 3 (subprocesses): touched — x\n```", "does not mark"),
        ("- 3 (subprocesses): touched / not touched — <evidence>", "does not mark"),
        ("- 3 (subprocesses): touched — looks fine.", "no evidence"),
        ("- 3 (subprocesses): touched\n\nCloses #12", "no evidence"),
        ("- 3 (subprocesses): touched\n\n  test_kill passes", None),
        ("- 3 (subprocesses)\n  - [ ] touched\n  - [ ] not touched", "does not mark"),
        ("- 3 (subprocesses): touched | not touched", "does not mark"),
        ("- 3 (subprocesses): **not** touched — comments", "covers this file"),
        ("- 3 (subprocesses): not touched — no spawn", "covers this file"),
    ],
)
def test_invariant_audit(check, tmp_path, third, words):
    body = f"## Invariant audit\n- 1 (paths): not touched\n{third}\n## Test plan\nran it"
    file = write(tmp_path, {"body": body.encode("utf-16")}) / "body"
    result = check(CODE | {note("n"): "x"}, "--body-file", file, settings=AUDITED)
    assert result.rules == ["invariant-audit"] * bool(words)
    assert (words or "") in json.dumps(result.json)


@pytest.mark.parametrize(
    ("items", "code"),
    [
        ("- 1-12: not touched", 0),
        ("- 1\u201312 (all): not touched", 0),
        ("- Invariants #1 to #3: untouched", 0),
        ("- 1 (paths), 3 (subprocesses): not touched", 0),
        ("| 1, 2-999999999 | not touched |", 0),
        ("- 1-2: not touched", 1),
        ("- 1, 4-12: not touched", 1),
        ("- 1-12: not touched\n- 3: touched", 1),
        ("- 1-12: touched\n- 1: not touched\n- 3: touched, test_a passes", 0),
    ],
)
def test_the_audit_takes_ranges(check, items, code):
    assert check({}, settings=AUDITED, body=f"## Invariant audit\n{items}").code == code


def test_a_range_cannot_hide_a_touched_invariant(check):
    body = "## Invariant audit\n- 1-12: not touched"
    assert "covers this file" in check(CODE, settings=AUDITED, body=body).out


def test_all_commits_are_checked_if_the_events_head_is_not_in_the_clone(check):
    check(CODE)
    assert check({"docs/a.md": "x"}, head={"sha": "1" * 40}).rules == ["fragment-required"]


@pytest.mark.parametrize("setting", [None, "diff.ignoreSubmodules", "submodule.lib.ignore"])
def test_no_setting_hides_a_submodules_bump(repo, relhyg, setting):
    def point_at(commit):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
        repo.git("commit", "--quiet", "--message", "bump")

    ignored = "" if setting else "ignore = all"
    repo.adopt().commit("start", {".gitmodules": f'[submodule "lib"]\npath = lib\n{ignored}\n'})
    point_at("1" * 40)
    repo.git("switch", "--quiet", "--create", "topic")
    point_at("2" * 40)
    if setting:
        repo.git("config", setting, "all")
    assert relhyg("check-pr", "--format", "json").json["findings"][0]["path"] == "lib"


def test_no_other_git_setting_changes_the_result(check, repo, relhyg, monkeypatch):
    files = {
        "src/caf\u00e9.js": "x",
        "CHANGELOG.md": "x",
        ".gitattributes": "* -diff export-ignore",
    }
    repo.commit("fix: it\n\nf(g(x))")
    expected = check(files).json
    assert len(expected["findings"]) == 3
    settings = {
        "color.ui": "always",
        "core.quotePath": "true",
        "diff.orderFile": "missing",
        "diff.relative": "true",
        "diff.renames": "copies",
        "grep.patternType": "fixed",
        "i18n.logOutputEncoding": "UTF-16",
        "log.showSignature": "true",
    }
    repo.git("replace", "HEAD", "main")
    for name, value in settings.items():
        repo.git("config", name, value)
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    monkeypatch.chdir(repo.path / "src")
    assert relhyg("check-pr", "--format", "json").json == expected


@pytest.mark.parametrize(
    ("merging", "sources"),
    [
        ({}, ["the description", "commit "]),
        ({"squash_merge_commit_message": "PR_BODY"}, ["the description"]),
        ({"squash_merge_commit_message": "COMMIT_MESSAGES"}, ["commit "]),
        ({"squash_merge_commit_message": "BLANK"}, []),
        ({"squash_merge_commit_message": "BLANK", "allow_rebase_merge": True}, ["commit "]),
    ],
)
def test_only_text_that_a_merge_keeps_is_parsed(check, repo, merging, sources):
    repo.commit("wip\n\nf(g(x))")
    result = check({}, body="f(g(x))", base={"ref": "main", "repo": merging})
    assert (result.code, result.rules) == (0, ["commit-message"] * len(sources))
    for source, finding in zip(sources, result.json["findings"], strict=True):
        assert f" in {source}" in finding["message"]


def test_a_breaking_footer_in_a_commit_makes_the_wrong_bump_a_warning(check, repo):
    files = CODE | {note("gone"): "---\ntype: breaking\n---\n# Gone"}
    assert check(files).code == 1
    repo.commit("fix: it\n\nBREAKING CHANGE: gone")
    result = check({})
    assert (result.code, result.rules) == (0, ["version-bump"])


def test_one_of_several_labels_does_not_make_a_release_pull_request(check):
    files = CODE | {CONFIG: {"label": "release,bot", "packages": {".": {}}}}
    assert check(files, labels=[{"name": "bot"}]).code == 1
    assert check({}, labels=[{"name": "bot"}, {"name": "release"}]).code == 0


@pytest.mark.parametrize(
    ("committed", "uncommitted", "in_actions", "rules"),
    [
        (CODE, note("new"), "", ["fragment-required", "check-pr"]),
        ({note("new"): "```"}, note("new"), "", ["fragment-lint", "check-pr"]),
        (CODE, note("new"), "true", ["fragment-required"]),
        (CODE, note("README"), "", ["fragment-required"]),
        (CODE, "src/b.js", "", ["fragment-required"]),
        (CODE | {note("new"): "text"}, note("new"), "", []),
    ],
)
def test_a_notice_tells_of_uncommitted_notes(
    check, repo, relhyg, monkeypatch, committed, uncommitted, in_actions, rules
):
    check(committed)
    write(repo.path, {uncommitted: "# Mended\n\nIt works.\n"})
    monkeypatch.setenv("GITHUB_ACTIONS", in_actions)
    assert relhyg("check-pr", "--format", "json").rules == rules
