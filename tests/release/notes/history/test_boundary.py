import json

import pytest

from tests.support.github import release_pr_body
from tests.support.page import texts
from tests.support.repo import CONFIG, note


def configure(repo, **options):
    config = json.loads((repo.path / CONFIG).read_text())
    repo.commit("ci: configure", {CONFIG: config | options})


def release_each(repo, *versions, tag=True):
    for version in versions:
        repo.add(f"in-{version}")
        repo.release(version, tag=tag)


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("tag", [True, False])
def test_a_stable_release_holds_its_prereleases(repo, preview, relhyg, has_manifest, tag):
    if has_manifest:
        repo.adopt()
    release_each(repo, "1.0.0", "2.0.0-beta.1", "2.0.0-rc.1", tag=tag)
    relhyg("notes", "archive")
    repo.release("2.0.0", tag=tag)
    release_each(repo, "2.0.1", tag=tag)
    assert preview("--to", "v2.0.0-rc.1").titles == ["in-2.0.0-rc.1"]
    assert preview("--to", "v2.0.0").titles == ["in-2.0.0-beta.1", "in-2.0.0-rc.1"]
    assert preview("--to", "v2.0.0").json["from"] == "v1.0.0"
    assert preview("--to", "v2.0.1").titles == ["in-2.0.1"]


def test_a_first_stable_release_holds_the_shared_notes_of_its_prereleases(repo, preview, relhyg):
    repo.adopt({"a": {}}).add("shared")
    repo.release("1.0.0-rc.1", "a")
    relhyg("notes", "archive")
    repo.release("1.0.0", "a")
    assert preview("--to", "a-v1.0.0").titles == ["shared"]


@pytest.mark.parametrize(("version", "count"), [("2.0.0", 2), ("2.0.0-beta.2", 1)])
@pytest.mark.parametrize("stated_in", ["body", "title"])
def test_the_release_pr_says_whether_it_is_stable(repo, github, relhyg, version, count, stated_in):
    release_each(repo.adopt(), "1.0.0", "2.0.0-beta.1")
    repo.add("new")
    pull = github.open_pr(release_pr_body(version) if stated_in == "body" else "See the file.")
    if stated_in == "title":
        pull["title"] = f"chore(main): release {version}"
    assert f"({count} fragment" in relhyg("notes", "update-pr").out


@pytest.mark.parametrize("key", ["last-release-sha", "bootstrap-sha"])
def test_a_configured_commit_is_a_boundary(repo, preview, key):
    repo.adopt().add("shipped-by-hand")
    configure(repo, **{key: repo.head})
    repo.add("new")
    assert preview().titles == ["new"]
    repo.release("1.0.0")
    repo.add("newer")
    assert (preview("--to", "v1.0.0").titles, preview().titles) == (["new"], ["newer"])


@pytest.mark.parametrize("form", ["{sha}", "{sha:.8}", "f" * 40, "--all"])
def test_a_commit_that_release_please_never_meets_is_none(repo, preview, form):
    repo.adopt().add("first")
    sha = repo.head
    release_each(repo, "1.0.0")
    repo.add("new")
    configure(repo, **{"last-release-sha": form.format(sha=sha), "bootstrap-sha": repo.head})
    assert preview().titles == ["new"]
    assert preview("--to", "v1.0.0").titles == ["first", "in-1.0.0"]


def test_by_release(repo, preview, relhyg):
    release_each(repo.adopt(), "1.0.0", "1.1.0")
    relhyg("notes", "archive")
    repo.release("1.1.1")
    release_each(repo, "2.0.0-rc.1", "2.0.0")
    repo.merge({note("next"): "---\ntype: fix\n---\n# next"})
    page = preview("--by-release", "--from", "v1.0.0").json["markdown"]
    assert texts(page, "h2") == ["Unreleased", "v2.0.0", "v2.0.0-rc.1", "v1.1.1", "v1.1.0"]
    below = [text.split()[0] for text in texts(page, "h3", "h4")]
    assert below == ["Fixes", "next", "in-2.0.0", "in-2.0.0-rc.1", "in-1.1.0"]
    rows = preview("--by-release", "--to", "v1.1.0").json["fragments"]
    assert [(row["release"], row["title"]) for row in rows] == [
        *(("v1.1.0", "in-1.1.0"), ("v1.0.0", "in-1.0.0"))
    ]


def test_by_release_in_a_monorepo(repo, preview):
    repo.adopt({"a": {}, "b": {}})
    for name, version in (("a", "1.0.0"), ("b", "1.0.0"), ("a", "1.1.0")):
        repo.add(f"{name}-{version}", package=name)
        repo.release(version, name)
    assert preview("--by-release").json["releases"] == ["a-v1.1.0", "b-v1.0.0", "a-v1.0.0"]
    assert preview("--by-release", "--from", "a-v1.0.0").titles == ["a-1.1.0"]
