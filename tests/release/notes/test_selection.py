import os

import pytest

from tests.support.disk import write
from tests.support.marks import posix
from tests.support.repo import CONFIG, MANIFEST, PENDING, note


@pytest.fixture(params=["manifest", "tags"])
def released(request, repo):
    if request.param == "manifest":
        repo.adopt()
    repo.add("old")
    repo.release("1.0.0")
    return repo


@pytest.mark.parametrize("style", ["squash", "merge", "rebase"])
def test_fragments_come_in_merge_order_with_their_origin(released, preview, style):
    first = released.add("zebra", style=style)
    commit = released.head
    released.add("apple", style=style)
    result = preview()
    assert (result.code, result.json["from"], result.titles) == (0, "v1.0.0", ["zebra", "apple"])
    zebra = result.json["fragments"][0]
    assert (zebra["pr"], zebra["commit"]) == (None if style == "rebase" else first, commit)
    assert (commit[:7] if style == "rebase" else f"#{first}") in result.json["markdown"]


def test_the_trailing_number_is_the_pull_request(released, preview):
    released.commit("fix: follow up on #5 (#6) (#77)", {note("new"): "text"})
    assert preview().json["fragments"][0]["pr"] == 77


def test_edits_show_within_a_release_and_never_after_it(released, preview):
    released.add("new")
    released.commit("docs: edit", {note("old"): "# old\n\nedited", note("new"): "# new\n\nbetter"})
    released.release("1.1.0")
    released.commit("docs: edit", {note("new"): "# new\n\ntoo late"})
    assert preview().titles == []
    past = preview("--to", "v1.1.0")
    assert past.titles == ["new"]
    assert "better" in past.json["markdown"]


def test_reverts(released, preview):
    released.add("undone")
    released.commit("revert", {note("undone"): None, note("old"): None})
    released.add("old")
    assert preview().titles == []
    released.commit("revert", {note("old"): None})
    released.release("1.1.0")
    released.add("old")
    assert preview().titles == ["old"]


def test_only_identical_content_is_a_rename(released, preview):
    text = (released.path / note("old")).read_text()
    number = released.add("new")
    for old, new in (("old", "renamed"), ("new", "newer")):
        released.git("mv", note(old), note(new))
    released.commit("docs: rename")
    released.commit("docs: edit", {note("renamed"): text + "more\n"})
    assert [(f["path"], f["pr"]) for f in preview().json["fragments"]] == [(note("newer"), number)]
    released.commit("feat: like it", {note("renamed"): None, note("similar"): text + "more!\n"})
    assert len(preview().titles) == 2


def test_a_slug_and_its_text_can_be_used_again_after_archiving(released, preview, relhyg):
    relhyg("notes", "archive")
    released.commit("chore: archive")
    assert preview().titles == []
    released.add("old")
    assert preview().titles == ["old"]


def test_a_range_of_releases_includes_what_was_archived_since(released, preview, relhyg):
    released.add("middle")
    released.release("1.1.0")
    relhyg("notes", "archive")
    released.add("new")
    assert preview("--from", "v1.0.0").titles == ["middle", "new"]


def test_a_tag_off_the_first_parent_line(released, preview):
    released.git("switch", "--quiet", "--create", "side")
    released.add("aside")
    released.release("1.1.0")
    released.git("switch", "--quiet", "main")
    released.add("meanwhile")
    released.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    assert preview().titles == ["meanwhile"]


def test_a_plain_merge_does_not_hide_the_pull_request(released, preview):
    released.git("switch", "--quiet", "--create", "upstream")
    number = released.add("theirs")
    released.git("switch", "--quiet", "main")
    released.commit("chore: local")
    released.git("merge", "--quiet", "--no-ff", "--no-edit", "upstream")
    assert preview().json["fragments"][0]["pr"] == number


@pytest.mark.parametrize("style", ["squash", "merge", "rebase"])
def test_releases_whose_tags_are_missing(released, preview, style):
    for version in ("1.1.0", "1.2.0"):
        released.add(f"in-{version}")
        released.release(version, tag=False, style=style)
    released.add("next")
    assert (preview().json["from"], preview().titles) == ("v1.2.0", ["next"])
    assert preview("--to", "v1.2.0").titles == ["in-1.2.0"]


def test_the_working_tree_counts(released, preview):
    released.add("committed", "deleted")
    os.remove(released.path / note("deleted"))
    os.rename(released.path / note("old"), released.path / note("moved"))
    others = {f"{PENDING}/{name}": "x" for name in (".gitkeep", "README.md", "a.md~", "shot.png")}
    write(released.path, {note("committed"): "# edited", note("über neu"): "text", **others})
    assert preview().titles == ["edited", "über neu"]
    assert preview("--to", "HEAD").titles == ["committed", "deleted"]
    released.commit("feat: more")
    assert preview("--to", "HEAD").titles == ["edited", "über neu"]


def test_with_no_release_or_no_git_every_fragment_counts(project, preview, request):
    write(project, {note("a"): "one", note("b"): "two"})
    assert preview().titles == ["a", "b"]
    repo = request.getfixturevalue("repo")
    assert preview().titles == ["a", "b"]
    repo.commit("ci: adopt", {CONFIG: {"packages": {".": {}}}, MANIFEST: {".": "0.1.0"}})
    assert (preview().json["from"], preview().titles) == (None, ["a", "b"])


@pytest.mark.parametrize(
    ("options", "tag"),
    [
        ({}, "demo-v1.0.0"),
        ({"tag-separator": "@", "include-v-in-tag": False}, "demo@1.0.0"),
        ({"component": "cli", "tag-separator": "/", "unheard-of": 1}, "cli/v1.0.0"),
    ],
)
def test_tag_options(repo, preview, options, tag):
    repo.adopt({".": options}).add("old")
    repo.release("1.0.0", tag=False)
    repo.add("new")
    repo.git("tag", "v9.0.0")
    assert (preview().json["from"], preview().titles) == (tag, ["new"])


def test_tags_of_another_branch_and_other_tags_are_no_boundary(released, preview):
    released.add("new")
    released.git("tag", "v1")
    released.git("tag", "nightly-2026.01.31")
    released.git("switch", "--quiet", "--create", "next")
    released.release("2.0.0")
    released.git("switch", "--quiet", "main")
    assert preview().titles == ["new"]


def test_a_shallow_clone_never_guesses(released, preview, tmp_path, monkeypatch):
    released.add("one")
    released.add("two")
    monkeypatch.chdir(released.clone(tmp_path / "shallow", "--depth=1"))
    hidden = preview()
    assert hidden.code == 3
    assert "fetch-depth: 0" in hidden.json["error"]
    released.git("-C", tmp_path / "shallow", "fetch", "--depth=1", "origin", "tag", "v1.0.0")
    assert preview().code == 3
    monkeypatch.chdir(released.clone(tmp_path / "deep-enough", "--depth=3"))
    assert preview().titles == ["one", "two"]


@posix
@pytest.mark.parametrize("arguments", [(), ("--to", "HEAD")])
def test_unusable_files_are_linked_and_named(released, preview, tmp_path, arguments):
    write(tmp_path, {"secret": "classified"})
    (released.path / note("link")).symlink_to(tmp_path / "secret")
    files = {
        note("huge"): "classified" * 30_000,
        note("latin"): b"classified caf\xe9",
        note("matter"): "---\ntitle: a: b\n---\nclassified",
        note("blank"): "\n",
        f"{PENDING}/plain.txt": "classified",
    }
    released.merge({**files, note("good"): "fine"})
    result = preview(*arguments)
    assert (result.code, len(result.titles)) == (1, 7)
    assert "classified" not in result.out
    for path in (*files, note("link")):
        assert f"({path})" in result.json["markdown"]
        assert f"error: {path}: " in result.err


def test_monorepo(repo, preview):
    repo.adopt({"packages/a": {}, "packages/b": {}})
    repo.add("a-old", package="packages/a")
    repo.add("b-new", package="packages/b")
    repo.add("shared")
    repo.release("1.0.0", "packages/a")
    repo.add("a-new", package="packages/a")
    repo.merge({note("for-a"): "---\npackage: ['@team/a']\n---\ntext", note("for-all"): "text"})
    assert preview("--package", "a").titles == ["a-new", "for-a", "for-all"]
    assert preview("--package", "b").titles == ["b-new", "shared", "for-all"]
    assert preview("--to", "a-v1.0.0").titles == ["a-old", "shared"]
    headings = [line for line in preview().json["markdown"].split("\n") if line.startswith("## ")]
    assert headings == ["## a", "## a, b", "## b"]
    repo.merge({note("typo"): "---\npackage: c\n---\ntext"})
    lost = preview("--package", "b")
    assert (lost.code, lost.titles[-1]) == (1, "typo")


def test_many_fragments_keep_their_order_and_origin(released, preview):
    merged = released.add(*(f"z{n}" for n in range(300)), style="merge")
    released.commit("chore: nothing")
    squashed = released.add("a")
    assert [each["pr"] for each in preview().json["fragments"]] == [merged] * 300 + [squashed]


def test_a_root_package_keeps_its_folder(repo, preview):
    repo.adopt({".": {}, "a": {}}).add("root")
    assert preview("--package", "a").titles == []
    assert preview("--package", "demo").titles == ["root"]


def test_a_ref_is_never_an_option(released, preview):
    assert preview("--from=--output=x").code == 2
    assert not (released.path / "x").exists()


@posix
def test_git_runs_as_often_for_many_fragments_as_for_one(released, preview, tmp_path, monkeypatch):
    def processes():
        trace = tmp_path / "trace"
        trace.write_text("")
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace))
            assert preview().code == preview("--to", "HEAD").code == 0
        return trace.read_text().count("built-in: git")

    released.add("first")
    few = processes()
    for number in range(10):
        released.add(f"a{number}", f"b{number}")
    assert processes() == few > 0
