import os

import pytest

from relhyg.repo.git import Git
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
    write(released.path, {note("committed"): "# edited", note("über neu"): "# über neu", **others})
    assert preview().titles == ["edited", "über neu"]
    assert preview("--to", "HEAD").titles == ["committed", "deleted"]
    released.commit("feat: more")
    assert preview("--to", "HEAD").titles == ["edited", "über neu"]


def test_with_no_release_or_no_git_every_fragment_counts(project, preview, request):
    write(project, {note("a"): "# a", note("b"): "# b"})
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
    repo.merge(
        {note("for-a"): "---\npackage: ['@team/a']\n---\n# for-a", note("for-all"): "# for-all"}
    )
    assert preview("--package", "a").titles == ["a-new", "for-a", "for-all"]
    assert preview("--package", "b").titles == ["b-new", "shared", "for-all"]
    assert preview("--to", "a-v1.0.0").titles == ["a-old", "shared"]
    headings = [line for line in preview().json["markdown"].split("\n") if line.startswith("## ")]
    assert headings == ["## a", "## a, b", "## b"]
    repo.merge({note("typo"): "---\npackage: c\n---\ntext"})
    lost = preview("--package", "b")
    assert (lost.code, lost.json["fragments"][-1]["path"]) == (1, note("typo"))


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


@pytest.mark.parametrize("style", ["squash", "merge", "rebase"])
def test_an_untitled_note_gets_its_commits_subject(released, preview, style):
    released.merge({note("12-toctou"): "## Why\nso"}, style, "fix(io): close the race")
    released.merge({note("a"): "text", note("b"): "text"}, style, "feat: two things")
    assert preview().titles == ["close the race", "two things (a)", "two things (b)"]


def test_a_merge_without_a_description_takes_the_subject_from_its_branch(released, preview):
    released.git("switch", "--quiet", "--create", "topic")
    released.commit("fix: close the race", {note("a"): "text"})
    released.git("switch", "--quiet", "main")
    released.git("merge", "--quiet", "--no-ff", "-m", "Merge pull request #5 from a/b", "topic")
    assert preview().titles == ["close the race"]


def test_changesets_front_matter(repo, preview):
    repo.adopt({"a": {}, "b": {}, "types": {}, "d": {}})
    matter = '"@team/a": major\nb: patch\n"types": minor\nseverity: major'
    repo.merge({note("topic"): f"---\n{matter}\n---\n# Topic"})
    for name, kinds in {"a": ["breaking"], "b": ["fix"], "types": ["feature"], "d": []}.items():
        result = preview("--package", name)
        assert (result.code, [row["type"] for row in result.json["fragments"]]) == (0, kinds)


def test_the_root_releases_the_notes_of_a_package_without_releases(repo, preview, relhyg):
    repo.adopt({".": {"package-name": ""}, "a": {"skip-github-release": True}, "b": {}})
    repo.add("in-a", package="a")
    repo.add("in-b", package="b")
    assert preview().titles == ["in-a", "in-b"]
    repo.release("1.0.0")
    page = preview("--to", "v1.0.0")
    assert (page.titles, page.json["markdown"][:5]) == (["in-a"], "## a\n")
    relhyg("notes", "archive")
    assert (repo.path / "a/docs/releases/v1.0.0/in-a.md").exists()


@posix
def test_the_locale_changes_nothing(released, spawn):
    released.add("café")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    usual = spawn("notes", "preview", "--format", "json").communicate()
    assert spawn("notes", "preview", "--format", "json", env=env).communicate() == usual
    assert usual[0].count('"path"') == 1


def test_gits_settings_change_nothing(released, preview, monkeypatch):
    released.merge({note("café"): "text"}, "merge")
    released.add("b", "a")
    usual = preview()
    settings = {
        *("diff.orderFile=missing", "diff.renames=copies", "diff.relative=true", "color.ui=always"),
        *("log.showRoot=false", "log.diffMerges=off", "log.follow=true", "log.decorate=full"),
        *("i18n.logOutputEncoding=UTF-16", "grep.patternType=fixed", "format.pretty=oneline"),
    }
    for setting in settings:
        released.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_ICASE_PATHSPECS", "1")
    assert preview() == usual


def test_a_submodules_bump_is_seen_though_git_is_told_to_ignore_it(repo):
    modules = '[submodule "lib"]\npath = lib\nurl = ./lib\nignore = all\n'
    commits = [repo.commit("chore: start", {".gitmodules": modules})]
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "--quiet", "--allow-empty", "--message", "fix: bump")
    [changes] = Git(repo.path, os.environ).steps([*commits, repo.head])
    assert [change.path for change in changes] == ["lib"]


def test_a_fragment_of_countless_pieces_is_linked(project, preview, relhyg):
    write(project, {note("many"): "- a\n" * 60_000, note("good"): "fine"})
    result = preview()
    assert (result.code, result.titles) == (1, ["good", "many"])
    assert "limit of 100,000 pieces" in result.err
    assert relhyg("notes", "lint", "--format", "json", note("many")).rules == ["unreadable"]
