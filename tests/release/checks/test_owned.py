"""The files that release-please writes, and the repairs that may edit them, on real history."""

import pytest

from relhyg.release.checks.pull_request.owned import selectors
from tests.support.repo import CONFIG, MANIFEST


@pytest.fixture
def check(repo, relhyg):
    """Commits files on a branch, and returns the paths that `check-pr` has findings for."""

    def run(files, *flags):
        if repo.git("branch", "--show-current") == "main":
            repo.git("switch", "--quiet", "--create", "topic")
        repo.commit("wip", files)
        result = relhyg("check-pr", "--title", "chore: it", "--format", "json", *flags)
        return [finding["path"] for finding in result.json["findings"]]

    return run


def extra(*entries):
    return {"extra-files": list(entries)}


BLOCK = "OTHER\nx-release-please-start-version\nuse OWN\nx-release-please-end\nOTHER"
PYTHON = {"release-type": "python"}


@pytest.mark.parametrize(
    ("options", "path", "text"),
    [
        (extra("a.json"), "a.json", '{"version": "OWN", "b": "OTHER"}'),
        (extra("a.yml"), "a.yml", "version: OWN\nb: OTHER"),
        (extra("a.toml"), "a.toml", 'version = "OWN"\nb = "OTHER"'),
        (extra("a.xml"), "a.xml", "<a><version>OWN</version><b>OTHER</b></a>"),
        (extra("a.yaml"), "a.yaml", "{{ if }}: [\na: OWN # x-release-please-version\nb: OTHER"),
        (extra("README.md"), "README.md", BLOCK),
        (extra({"type": "generic", "path": "**/*.ts", "glob": True}), "a/b/c.ts", BLOCK),
        (
            extra({"type": "json", "path": "a.json", "jsonpath": "$[?(@.id=='a')].v"}),
            "a.json",
            '[{"id": "a", "v": "OWN"}, {"id": "b", "v": "OTHER"}]',
        ),
        (
            {},
            "package-lock.json",
            '{"packages": {"": {"version": "OWN"}, "a": {"version": "OTHER"}}}',
        ),
        (PYTHON, "src/my_kit/__init__.py", '__version__ = "OWN"\nA = "OTHER"'),
        (PYTHON, "a/b/version.py", '__version__ = "OWN"\nA = "OTHER"'),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_written_places_are_guarded(repo, check, options, path, text, line_end):
    def at(own, other):
        filled = text.replace("OWN", own).replace("OTHER", other)
        return {path: filled.replace("\n", line_end)}

    named = {"pyproject.toml": '[project]\nname = "my-kit"\nversion = "1.0.0"'}
    repo.adopt({".": options}).commit("start", at("1.0.0", "1.0.0") | named)
    assert check(at("1.0.0", "2.0.0"), "--label", "no-release-note") == []
    assert check(at("2.0.0", "1.0.0")) == [path]


def test_a_selector_that_cannot_be_read_is_a_notice(repo, check, relhyg):
    entry = {"type": "json", "path": "a.json", "jsonpath": "$[?(@.id.match(/a/))].v"}
    repo.adopt({".": extra(entry)}).commit("start", {"a.json": [{"id": "a", "v": "1.0.0"}]})
    check({"a.json": [{"id": "a", "v": "2.0.0"}]})
    result = relhyg("check-pr", "--label", "no-release-note")
    assert result.code == 0
    assert "not guarded" in result.out + result.err


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("a[0].b", [1]),
        ("$.a[0,1].b", [1, 2]),
        ("$.a[-1:].b", [2]),
        ('$["a"].*.b', [1, 2]),
        ("$.a[?(@.b != 1)].b", [2]),
        ("$.a[?(@.c == true && @.b == 1)].b", [1]),
        ("$.missing.b", []),
    ],
)
def test_json_paths(path, values):
    assert selectors.json_path({"a": [{"b": 1, "c": True}, {"b": 2}]}, path) == values


@pytest.fixture
def released(repo):
    repo.adopt().release("1.0.0")
    repo.release("1.1.0")
    return repo


def versions(version):
    return {MANIFEST: {".": version}, "package.json": {"name": "demo", "version": version}}


@pytest.mark.parametrize("stray", ["1.0.0", "1.5.0"])
def test_a_manifest_may_be_brought_in_line_with_the_tags(released, check, stray):
    released.commit("chore: a bad merge", versions(stray))
    assert check(versions("1.1.0")) == []
    assert check(versions("1.2.0")) == [MANIFEST, "package.json"]


def test_going_back_to_an_older_tag_is_no_repair(released, check):
    assert check(versions("1.0.0")) == [MANIFEST, "package.json"]


def test_a_version_file_may_catch_up_with_the_manifest(released, check):
    released.commit("chore: stale", {"package-lock.json": {"version": "0.9.0"}})
    assert check({"package-lock.json": {"version": "1.1.0"}}) == []
    assert check({"package-lock.json": {"version": "1.0.0"}}) == ["package-lock.json"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_release_branch_may_be_merged_back(released, check, how):
    released.git("switch", "--quiet", "--create", "stable")
    released.release("1.1.1")
    released.git("switch", "--quiet", "--create", "topic", "main")
    released.git("merge", "--quiet", "--no-edit", how, "stable")
    assert check({}) == []
    assert check({"CHANGELOG.md": "## 1.1.1\n\nAnd more.\n"}) == ["CHANGELOG.md"]
    released.git("tag", "--delete", "v1.1.1")
    assert check({}) == [MANIFEST, "CHANGELOG.md", "package.json"]


def test_the_changelog_of_an_older_line_may_be_merged_back(released, check):
    released.git("switch", "--quiet", "--create", "old", "v1.0.0")
    released.release("1.0.1")
    released.git("switch", "--quiet", "main")
    assert check({"CHANGELOG.md": "## 1.1.0\n## 1.0.1\n"}) == []
    assert check({"CHANGELOG.md": "## 1.0.1\n"}) == ["CHANGELOG.md"]
    assert check({"CHANGELOG.md": None}) == ["CHANGELOG.md"]


def test_a_changelog_may_move_unchanged(released, check):
    config = {"packages": {".": {"changelog-path": "NEWS", "include-component-in-tag": False}}}
    assert check({CONFIG: config, "CHANGELOG.md": None, "NEWS": "## 1.1.0\n"}) == []


def test_without_a_manifest_the_tags_say_what_was_released(repo, check):
    repo.commit("start", {"package.json": {"version": "1.0.0"}})
    repo.git("tag", "v1.1.0")
    assert check({"package.json": {"version": "1.1.0"}}) == []
    assert check({"package.json": {"version": "1.2.0"}}) == ["package.json"]


@pytest.mark.parametrize(
    ("new", "paths"),
    [
        ('[project]\nname = "a"\nversion = "1.0.0"', []),
        ('[project]\nname = "a"\nversion = "1.0.0"\n[tool.poetry]\nversion = "0.0.0"', []),
        ('[project]\nname = "a"\nversion = "1.0.1"', ["pyproject.toml"]),
        # release-please stops at a `[project]` without a version.
        ('[project]\nname = "a"\n[tool.poetry]\nversion = "1.0.0"', ["pyproject.toml"]),
    ],
)
def test_a_version_may_move_out_of_poetrys_table(repo, check, new, paths):
    old = '[tool.poetry]\nname = "a"\nversion = "1.0.0"'
    repo.adopt({".": PYTHON}).commit("start", {"pyproject.toml": old})
    assert check({"pyproject.toml": new}) == paths
