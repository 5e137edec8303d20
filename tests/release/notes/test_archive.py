from tests.support.disk import snapshot, write
from tests.support.repo import note


def files(repo, package="."):
    found = snapshot(repo.path / package / "docs" / "releases")
    return sorted(
        path.removesuffix(".md") for path, content in found.items() if content is not None
    )


def test_each_goes_under_the_release_that_first_held_it(repo, relhyg):
    repo.adopt().add("first", "changed", "taken")
    repo.release("1.0.0")
    repo.add("second")
    repo.git("mv", note("first"), note("renamed"))
    repo.release("1.1.0", tag=False)
    repo.commit("docs: edit", {note("renamed"): "edited"})
    repo.add("unreleased")
    write(
        repo.path,
        {note("changed"): "mine", note("draft"): "x", "docs/releases/v1.0.0/taken.md": "y"},
    )
    before = files(repo)
    assert "Would move 2 fragments" in relhyg("notes", "archive", "-n").out
    assert files(repo) == before
    assert relhyg("notes", "archive").code == 0
    assert files(repo) == [
        *("pending/changed", "pending/draft", "pending/taken", "pending/unreleased"),
        *("v1.0.0/renamed", "v1.0.0/taken", "v1.1.0/second"),
    ]


def test_a_slug_that_is_used_again(repo, relhyg):
    for version in ("1.0.0", "1.1.0"):
        repo.add("deps")
        repo.release(version)
        relhyg("notes", "archive")
        repo.commit("chore: archive")
    assert files(repo) == ["pending/.gitkeep", "v1.0.0/deps", "v1.1.0/deps"]


def test_a_shared_fragment_waits_for_every_component(repo, relhyg):
    repo.adopt({"a": {}, "b": {}}).add("shared")
    repo.add("own", package="a")
    repo.release("1.0.0", "a")
    relhyg("notes", "archive")
    assert (files(repo), files(repo, "a")) == (
        ["pending/shared"],
        ["a-v1.0.0/own", "pending/.gitkeep"],
    )
    repo.release("1.0.0", "b")
    relhyg("notes", "archive")
    assert files(repo) == ["a-v1.0.0/shared", "pending/.gitkeep"]


def test_a_shallow_clone_is_refused(repo, relhyg, tmp_path, monkeypatch):
    repo.add("one")
    repo.release("1.0.0")
    monkeypatch.chdir(repo.clone(tmp_path / "shallow", "--depth=1"))
    assert relhyg("notes", "archive").code == 3


def test_an_open_branch_merges_cleanly_after_the_folder_is_emptied(repo, relhyg, preview):
    repo.adopt().add("old")
    repo.release("1.0.0")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.add("new")
    repo.git("switch", "--quiet", "main")
    assert "would create" in relhyg("notes", "archive", "--dry-run").out
    assert files(repo) == ["pending/old"]
    relhyg("notes", "archive")
    repo.commit("chore: archive")
    repo.git("merge", "--quiet", "--no-edit", "topic")
    assert files(repo) == ["pending/.gitkeep", "pending/new", "v1.0.0/old"]
    assert preview().titles == ["new"]
