import pytest

from relhyg.release.notes.body import END, START
from relhyg.release.notes.pull_finder import MAX_REQUESTS
from tests.support.github import TOKEN, GitHub, release_pr_body
from tests.support.repo import CONFIG, note
from tests.support.server import Reply, Server


@pytest.fixture(autouse=True)
def history(repo, request):
    if "monorepo" not in request.node.name and "no_manifest" not in request.node.name:
        repo.adopt().add("old")
        repo.release("1.0.0")
        repo.add("one")
        repo.add("two")


def slugs(item):
    return [line[6:-1] for line in item["body"].split("\n") if line.startswith("About ")]


def test_the_block_goes_before_release_pleases_text_once(github, relhyg):
    pull = github.open_pr()
    assert relhyg("notes", "update-pr").code == 0
    assert slugs(pull) == ["one", "two"]
    assert pull["body"].startswith(START)
    assert pull["body"].endswith(f"{END}\n\n{release_pr_body()}")
    assert "(https://github.com/team/demo/pull/103)" in pull["body"]
    pull["body"] = pull["body"].replace("\n", "\r\n")
    assert "already up to date" in relhyg("notes", "update-pr").out
    assert len(github.writes) == 1


@pytest.mark.parametrize(
    "template", ["{block}\n\n{theirs}", "{theirs}{block}", "{block}\n\n{theirs}{block}"]
)
def test_an_outdated_block_is_replaced_then_removed(github, relhyg, repo, template):
    theirs = f"{release_pr_body()}\n"
    pull = github.open_pr(template.format(block=f"{START}\na\n\n---\n\nb\n{END}", theirs=theirs))
    relhyg("notes", "update-pr")
    assert pull["body"].partition(f"{END}\n\n")[2] == theirs
    repo.commit("revert", {note("one"): None, note("two"): None})
    relhyg("notes", "update-pr")
    assert pull["body"] == theirs


def test_a_lone_marker_costs_no_text(github, relhyg):
    theirs = f"{START}\n{release_pr_body()}"
    pull = github.open_pr(theirs)
    assert relhyg("notes", "update-pr").code == relhyg("notes", "update-pr").code == 0
    assert pull["body"].endswith(theirs)


def test_a_dry_run_shows_the_body(github, relhyg):
    pull = github.open_pr()
    shown = relhyg("notes", "update-pr", "--dry-run").out
    assert not github.writes
    relhyg("notes", "update-pr")
    assert shown == pull["body"] + "\n"


def test_a_logged_body_gives_the_runner_no_commands(github, relhyg, repo, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    repo.merge({note("three"): "::error::forged"})
    first, *_, last = relhyg("notes", "preview").out.splitlines()
    assert first == f"::stop-commands::{last.strip(':')}"


def test_only_this_branchs_release_prs_are_touched(github, relhyg, repo):
    repo.git("branch", "1.x", "HEAD~")
    github.page_size = 2
    unlabelled, other = github.open_pr(label=None), github.open_pr(base="1.x")
    fork = github.open_pr(label=None, repo={"full_name": "else/demo"})
    feature = github.open_pr(label="bug", ref="topic")
    assert "--base 1.x" in relhyg("notes", "update-pr").err
    assert [slugs(p) for p in (unlabelled, other, fork, feature)] == [["one", "two"], [], [], []]
    relhyg("notes", "update-pr", "--base", "1.x")
    assert slugs(other) == ["one"]


def test_a_detached_head(github, relhyg, repo):
    pull = github.open_pr()
    repo.git("switch", "--quiet", "--detach", "HEAD~")
    assert relhyg("notes", "update-pr").code == 2
    repo.git("switch", "--quiet", "--detach", "main")
    assert (relhyg("notes", "update-pr").code, slugs(pull)) == (0, ["one", "two"])


def test_no_release_pr_is_fine(github, relhyg):
    assert relhyg("notes", "update-pr") == (0, "No release PR is open for this branch.\n", "")


@pytest.mark.parametrize(("erasures", "code"), [(1, 0), (9, 3)])
def test_an_erased_block_is_written_again(github, relhyg, erasures, code):
    pull = github.open_pr()
    github.after_write = lambda p: len(github.writes) <= erasures and p.update(body="bot\n---\n")
    assert relhyg("notes", "update-pr").code == code
    assert pull["body"].endswith("bot\n---\n")
    assert bool(slugs(pull)) == (code == 0)


@pytest.mark.parametrize("draft", [False, True])
@pytest.mark.parametrize("text", [None, "## Changelog"])
def test_one_run_releases_and_opens_the_next_pr(github, relhyg, repo, monkeypatch, draft, text):
    repo.merge({note("thanks"): "Thanks, @you. Fixes #3"})
    release = github.add_release("v1.1.0", repo.release("1.1.0", tag=False), text, draft)
    repo.merge({note("three"): "About three.\n\nThanks, @you. Fixes #3"})
    pull = github.open_pr()
    monkeypatch.setenv("TAG_NAME", "v1.1.0")
    assert relhyg("notes", "update-release").code == relhyg("notes", "update-pr").code == 0
    assert (slugs(release), slugs(pull), release["tag_name"]) == (
        ["one", "two"],
        ["three"],
        "v1.1.0",
    )
    assert release["body"].endswith(text or END)
    assert "@you. Fixes #3" in release["body"]
    assert "@you" not in pull["body"]


def test_with_no_manifest_github_gives_the_boundary(github, relhyg, repo):
    repo.add("old")
    repo.git("tag", "v1.0.0")
    repo.add("one")
    release = github.add_release("v1.1.0", repo.commit("Ship it"))
    repo.add("two")
    pull = github.open_pr()
    relhyg("notes", "update-release", "--tag", "v1.1.0")
    relhyg("notes", "update-pr")
    assert (slugs(release), slugs(pull)) == (["one"], ["two"])


def test_a_release_that_cannot_be_placed_is_not_written(github, relhyg):
    github.add_release("v1.1.0", "f" * 40)
    assert "git fetch" in relhyg("notes", "update-release", "--tag", "v1.1.0").err
    assert relhyg("notes", "update-release", "--tag", "v7.0.0").code == 3
    assert relhyg("notes", "update-release").code == 2
    assert not github.writes


def test_monorepo_prs(github, relhyg, repo):
    repo.adopt({name: {} for name in "abc"})
    for name in "abc":
        repo.add(f"in-{name}", package=name)
    repo.merge({note("shared"): "About shared.\n\n<details><summary>c 2.0.0</summary></details>"})
    grouped, own = github.open_pr(release_pr_body(components="ab")), github.open_pr(component="c")
    assert relhyg("notes", "update-pr").code == relhyg("notes", "update-pr").code == 0
    assert (slugs(grouped), slugs(own)) == (["in-a", "shared", "in-b"], ["in-c", "shared"])


def test_limits_are_met_in_utf_16_with_a_fixed_number_of_requests(github, relhyg, repo):
    repo.merge({note(f"n{n}"): f"# n{n}\n" + "\U0001f600" * 1000 for n in range(100)})
    pull, release = github.open_pr(), github.add_release("v1.1.0", repo.head)
    assert "shortened" in relhyg("notes", "update-pr").out
    assert len(github.requests) == 4
    assert relhyg("notes", "update-release", "--tag", "v1.1.0").code == 0
    assert pull["body"].endswith(release_pr_body())
    assert pull["body"].count("\n## n") == release["body"].count("\n## n") == 100
    assert 60_000 < len(pull["body"].encode("utf-16-le")) / 2 < len(release["body"]) * 2


def test_a_full_body_is_not_cut(github, relhyg):
    github.open_pr(release_pr_body().ljust(65_500, "x"))
    result = relhyg("notes", "update-pr")
    assert (result.code, github.writes) == (1, [])
    assert "no notes fit" in result.err


def test_enterprise(relhyg, monkeypatch):
    with GitHub("/api/v3") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        pull = server.open_pr()
        assert relhyg("notes", "update-pr").code == 0
        assert f"({server.url}team/demo/pull/103)" in pull["body"]


def test_a_missing_permission_is_named(github, relhyg):
    github.open_pr()
    github.can_write = False
    result = relhyg("notes", "update-pr", "--format", "json")
    assert result.code == 3
    assert "pull-requests: write" in result.json["error"]


@pytest.mark.parametrize(
    "reply",
    [Reply(401, {"message": f"bad {TOKEN}"}), Reply(404), Reply(200, b"<html>"), Reply(200, {})],
)
def test_a_failed_read_writes_nothing(github, relhyg, reply):
    github.page_size = 1
    github.open_pr(), github.open_pr()
    github.fault = lambda request: "page=2" in request.path and reply
    result = relhyg("notes", "update-pr")
    assert (result.code, github.writes) == (3, [])
    assert TOKEN not in result.out + result.err


def test_the_token_does_not_follow_a_page_link(github, relhyg):
    with Server() as other:
        github.fault = lambda _: Reply(200, [], {"Link": f'<{other.url}>; rel="next"'})
        assert (relhyg("notes", "update-pr").code, other.requests) == (3, [])


def test_a_release_pr_has_all_the_labels(github, relhyg, repo):
    repo.commit("ci: labels", {CONFIG: {"packages": {".": {}}, "label": "release,bot"}})
    ordinary = github.open_pr(label="bot", ref="topic")
    release = github.open_pr(label="bot", ref="other")
    release["labels"].append({"name": "release"})
    relhyg("notes", "update-pr")
    assert (slugs(ordinary), slugs(release)) == ([], ["one", "two"])


def lookups(github):
    return [request for request in github.requests if "/commits/" in request.path]


def test_the_pr_of_a_rebase_merged_note_is_looked_up(github, relhyg, repo):
    repo.add("three", "four", style="rebase")
    pulls = [
        {"number": 9, "merged_at": None},
        {"number": 8, "merged_at": "2026-02-01T00:00:00Z"},
        {"number": 7, "merged_at": "2026-01-01T00:00:00Z"},
    ]
    github.fault = lambda request: f"/{repo.head}/pulls" in request.path and Reply(200, pulls)
    pull = github.open_pr()
    assert relhyg("notes", "update-pr").code == 0
    assert (pull["body"].count("/pull/7)"), len(lookups(github))) == (2, 1)


@pytest.mark.parametrize(
    ("reply", "count"), [(Reply(200, []), MAX_REQUESTS), (Reply(403), 1), (Reply(200, b"<"), 1)]
)
def test_looking_up_is_bounded_and_costs_at_most_the_link(github, relhyg, repo, reply, count):
    for number in range(MAX_REQUESTS + 1):
        repo.add(f"n{number}", style="rebase")
    github.fault = lambda request: "/commits/" in request.path and reply
    release = github.add_release("v1.1.0", repo.release("1.1.0"))
    assert relhyg("notes", "update-release", "--tag", "v1.1.0").code == 0
    assert (release["body"].count("/commit/"), len(lookups(github))) == (MAX_REQUESTS + 1, count)


@pytest.mark.parametrize("place", ["pending", "renamed", "archived", "archived and committed"])
def test_a_typo_can_be_corrected(github, relhyg, repo, place):
    release = github.add_release("v1.1.0", repo.release("1.1.0"))
    path = note("one")
    if place == "renamed":
        path = note("uno")
        repo.git("mv", note("one"), path)
        repo.commit("docs: rename")
    if "archived" in place:
        relhyg("notes", "archive")
        path = "docs/releases/v1.1.0/one.md"
        (repo.path / note("one")).write_text("About another change.")
    (repo.path / path).write_text("About the fix.")
    if place != "archived":
        repo.add("later")
    relhyg("notes", "update-release", "--tag", "v1.1.0")
    assert slugs(release) == ["one", "two"]
    assert relhyg("notes", "update-release", "--tag", "v1.1.0", "--corrected").code == 0
    assert slugs(release) == ["the fix", "two"]


def test_a_deleted_note_keeps_its_released_text(github, relhyg, repo):
    release = github.add_release("v1.1.0", repo.release("1.1.0"))
    repo.commit("chore: tidy", {note("one"): None})
    repo.merge({note("one"): "About another change."})
    relhyg("notes", "update-release", "--tag", "v1.1.0", "--corrected")
    assert slugs(release) == ["one", "two"]
    repo.git("switch", "--quiet", "--detach", "v1.0.0")
    assert relhyg("notes", "update-release", "--tag", "v1.1.0", "--corrected").code == 2


def test_the_list_of_titles_is_defused_too(github, relhyg, repo):
    repo.merge({note(f"n{n}"): "# Thanks, @you (closes #3)" for n in range(6)})
    pull = github.open_pr()
    relhyg("notes", "update-pr")
    assert pull["body"].count("Thanks") == 12
    assert "@you" not in pull["body"] and "closes #3" not in pull["body"]
