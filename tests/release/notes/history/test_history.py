import json

import pytest

from tests.support.repo import CONFIG, MANIFEST


def test_a_reverted_release_keeps_no_fragments(repo, preview):
    repo.adopt().release("1.0.0")
    repo.add("a")
    repo.release("1.1.0", tag=False)
    repo.git("revert", "--no-edit", "HEAD")
    repo.add("b")
    repo.release("1.2.0")
    assert preview("--to", "v1.2.0").titles == ["a", "b"]


def test_a_tag_that_the_manifest_never_stated_is_no_release(repo, preview):
    repo.add("before")
    repo.git("tag", "v0.9.0")
    repo.adopt().add("a")
    repo.git("tag", "v1.0.0-nightly.1")
    repo.add("b")
    repo.release("1.0.0")
    assert preview("--to", "v1.0.0").titles == ["a", "b"]


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("tag", [True, False])
def test_history_orders_releases_where_versions_do_not(repo, preview, has_manifest, tag):
    if has_manifest:
        repo.adopt()
    versions = ("2.0.0-beta8", "2.0.0-beta9", "2.0.0-beta10", "1.1.0", "1.2.0")
    for version in versions:
        repo.add(f"in-{version}")
        repo.release(version, tag=tag)
    assert [preview("--to", f"v{v}").titles for v in versions] == [[f"in-{v}"] for v in versions]
    assert preview().titles == []


def test_a_merged_backport_is_not_the_last_release(repo, preview):
    repo.release("1.0.0")
    repo.git("branch", "1.0.x")
    repo.add("minor")
    repo.git("tag", "v1.1.0")
    repo.git("switch", "--quiet", "1.0.x")
    repo.add("backport")
    repo.git("tag", "v1.0.1")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-edit", "1.0.x")
    assert preview().titles == ["backport"]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_pull_merge_is_not_the_release(repo, preview, has_manifest):
    (repo.adopt() if has_manifest else repo).release("1.0.0")
    repo.git("branch", "local")
    repo.add("a")
    repo.release("1.1.0", tag=False)
    repo.git("switch", "--quiet", "local")
    repo.add("late")
    repo.git("merge", "--quiet", "--no-edit", "main")
    assert (preview().titles, preview("--to", "v1.1.0").titles) == (["late"], ["a"])


def test_packages_that_share_a_tag_form(repo, preview):
    repo.adopt({"a": {}, "b": {}}, **{"include-component-in-tag": False})
    repo.add("in-a", package="a")
    repo.add("in-b", package="b")
    repo.release("2.0.0", "b", tag="v2.0.0")
    assert (preview("--to", "v2.0.0").titles, preview().titles) == (["in-b"], ["in-a"])


def test_a_moved_package(repo, preview):
    repo.adopt({"old/a": {}, "b": {}}).add("released", package="old/a")
    repo.release("1.0.0", "old/a")
    repo.add("pending", package="old/a")
    repo.git("mv", "old", "new")
    moved = {
        name: (repo.path / name).read_text().replace("old/", "new/") for name in (CONFIG, MANIFEST)
    }
    repo.commit("chore: move", moved)
    assert preview().titles == ["pending"]


def test_a_new_component_gets_no_archived_fragments(repo, preview, relhyg):
    repo.adopt({"a": {}}).add("shared")
    repo.release("1.0.0", "a")
    relhyg("notes", "archive")
    repo.commit("feat: c", {CONFIG: json.dumps({"packages": {"a": {}, "c": {"component": "c"}}})})
    assert preview().titles == []


def test_a_sparse_checkout(repo, preview):
    repo.add("a")
    repo.git("sparse-checkout", "set", "src")
    assert preview().titles == ["a"]
