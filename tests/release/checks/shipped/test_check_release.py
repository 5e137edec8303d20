"""The whole command, on a real repository with GitHub and a registry on loopback."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relhyg.release.checks import shipped
from relhyg.release.checks.shipped import hosted
from tests.support.disk import write
from tests.support.registry import Registry
from tests.support.repo import CONFIG, MANIFEST, note
from tests.support.server import Reply

ALL_OK = "ok ok ok ok ok"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(shipped, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr("relhyg.system.http.client.FIRST_PAUSE", 0)


@pytest.fixture
def check(relhyg, github, registry):
    def run(*arguments):
        writes = len(github.writes)
        result = relhyg("check-release", "--format", "json", *arguments)
        assert len(github.writes) == writes
        return result

    return run


@pytest.fixture
def ship(repo, github, registry, relhyg):
    """Releases a version with one fragment, and leaves out the steps that `without` names."""

    def run(version, package=".", without="", **published):
        short = package.split("/")[-1]
        tag = f"v{version}" if package == "." else f"{short}-v{version}"
        repo.add(f"news-{version.replace('.', '-')}", package=package)
        commit = repo.release(version, package, tag="tag" not in without)
        if "release" not in without:
            github.add_release(tag, commit, draft="public" in without)
            if "notes" not in without:
                assert relhyg("notes", "update-release", "--tag", tag).code == 0
        if "npm" not in without:
            name = "demo" if package == "." else f"@team/{short}"
            registry.publish_library(name, version, **published)

    return run


def states(result):
    return {
        each["package"]: " ".join(link["state"] for link in each["links"].values())
        for each in result.json["releases"]
    }


def describe(repo, package=".", **fields):
    path = f"{package}/package.json"
    repo.commit("chore: describe", {path: json.loads((repo.path / path).read_text()) | fields})


@pytest.mark.parametrize(
    ("without", "code", "rules"),
    [
        ("", 0, []),
        ("tag release npm", 1, ["tag"]),
        ("release npm", 1, ["release"]),
        ("notes", 1, ["notes"]),
        ("npm", 1, ["published"]),
        ("tag", 0, []),  # The clone is older than the tag.
        ("tag public", 0, ["release"]),
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("has_manifest", [True, False])
def test_each_link(repo, ship, check, without, code, rules, is_first, has_manifest):
    if has_manifest:
        repo.adopt()
    else:
        repo.commit("start", {"package.json": {"name": "demo"}})
    if not is_first:
        ship("1.0.0")
    ship("1.1.0", without=without)
    result = check()
    assert (result.code, result.rules, result.err) == (code, rules, "")


def test_a_corrected_note_is_not_missing(repo, ship, check, relhyg, github):
    repo.adopt()
    ship("1.0.0")
    repo.commit("docs: reword", {note("news-1-0-0"): "# Better\n\nQuite other words.\n"})
    assert check().rules == []
    assert relhyg("notes", "update-release", "--tag", "v1.0.0", "--corrected").code == 0
    assert check().rules == []
    github.stores["releases"][0]["body"] = "## Changelog"
    (finding,) = check().json["findings"]
    assert finding["message"].count("news-1-0-0") == 1


def test_a_tag_that_only_github_has(repo, ship, check, github):
    repo.adopt()
    ship("1.0.0", without="tag release")
    github.tags.add("v1.0.0")
    assert check().rules == ["release"]


@pytest.mark.parametrize("manifest", [{}, {".": "0.0.0"}])
def test_before_the_first_release(repo, check, manifest):
    repo.adopt().commit("chore: start", {MANIFEST: manifest})
    result = check()
    assert (result.code, result.json["findings"][0]["severity"]) == (0, "notice")


def test_a_manifest_behind_the_newest_tag_of_its_own_branch(repo, ship, check):
    repo.adopt().git("tag", "v9.0.0")  # from an earlier scheme
    ship("1.0.0")
    repo.git("tag", "v1.1.0-nightly.1")
    repo.git("switch", "--quiet", "--create", "2.x")
    repo.commit("feat: by hand")
    repo.git("tag", "v2.0.0")
    (finding,) = check().json["findings"]
    assert (finding["rule"], finding["path"]) == ("tag", MANIFEST)
    assert "v2.0.0" in finding["message"]
    assert check("--tag", "v1.0.0").code == 0
    repo.git("switch", "--quiet", "main")
    assert check().code == 0


def test_a_monorepo(repo, ship, check, registry):
    options = {"tool": {"release-type": "go", "component": "tool"}}
    options |= {"quiet": {"skip-github-release": True}}
    names = ("good", "late", "inner", "tool", "quiet", "new")
    repo.adopt({f"packages/{name}": options.get(name, {}) for name in names})
    describe(repo, "packages/inner", private=True)
    ship("1.0.0", "packages/good")
    ship("2.0.0", "packages/late", without="npm")
    ship("3.0.0", "packages/inner", without="npm")
    ship("4.0.0", "packages/tool", without="npm")
    ship("5.0.0", "packages/quiet", without="tag release")
    describe(repo, "packages/tool", version="0.0.1")
    result = check()
    assert states(result) == {
        "good": ALL_OK,
        "late": "ok ok ok broken skipped",
        "inner": "ok ok ok skipped skipped",
        "tool": "ok ok ok skipped skipped",
        "quiet": "skipped skipped skipped ok ok",
    }
    assert (result.code, result.rules) == (1, ["published", "tag"])
    assert not any("inner" in each.path or "tool" in each.path for each in registry.requests)
    assert states(check("--tag", "good-v1.0.0", "--tag", "good-v1.0.0")) == {"good": ALL_OK}
    assert check("--tag", "good-v7.0.0").rules == ["tag"]
    assert check("--tag", "other-v1.0.0").code == 2


def test_an_old_release_is_checked_as_it_was(repo, ship, check, monkeypatch):
    monkeypatch.setattr(hosted, "NEWEST_RELEASES", 1)
    repo.adopt()
    ship("1.0.0")
    ship("1.1.0")
    describe(repo, name="renamed")
    assert states(check("--tag", "v1.0.0")) == {"renamed": ALL_OK}
    assert check().rules == ["published"]


def test_a_release_too_large_for_its_body(repo, ship, check, github, monkeypatch):
    monkeypatch.setattr("relhyg.repo.github.RELEASE_LIMIT", 1000)
    repo.adopt().add(*(f"topic-{number}" for number in range(20)))
    ship("1.0.0")
    assert " more](" in github.stores["releases"][0]["body"]
    assert check().code == 0


def test_a_draft_does_not_hide_the_release_of_its_tag(repo, ship, check, github):
    repo.adopt()
    ship("1.0.0")
    github.add_release("v1.0.0", "main", draft=True)
    assert check().rules == []


def test_stuck_goes_by_the_configured_label(repo, ship, check, github):
    repo.adopt(label="shipping")
    ship("1.0.0")
    github.page_size = 1
    stuck = github.merge_pr(github.open_pr(), "shipping")
    github.merge_pr(github.open_pr(), "autorelease: pending")
    github.open_pr(label="shipping")
    github.open_pr(label="shipping")["state"] = "closed"
    result = check()
    assert (result.code, result.rules) == (1, ["stuck"])
    assert f"#{stuck['number']} " in result.out


@pytest.mark.parametrize("status", [401, 403, 404, 500, 200])
@pytest.mark.parametrize("route", ["/releases", "/pulls"])
def test_what_github_withholds_is_no_pass(repo, ship, check, github, route, status):
    repo.adopt()
    ship("1.0.0")
    github.fault = lambda request: route in request.path and Reply(status, b"<html>")
    result = check()
    assert (result.code, result.rules, route[1:] in result.json["error"]) == (3, [], True)


@pytest.mark.parametrize("status", [401, 500, 200])
def test_what_the_registry_withholds_is_no_pass(repo, ship, check, registry, status):
    repo.adopt()
    ship("1.0.0")
    registry.fault = lambda _: Reply(status, b"<html>")
    result = check()
    assert (result.code, states(result)) == (3, {"demo": "ok ok ok unknown unknown"})


def test_a_shallow_clone_checks_all_but_the_notes(repo, ship, check, tmp_path, monkeypatch):
    repo.adopt()
    ship("1.0.0")
    ship("1.1.0")
    monkeypatch.chdir(repo.clone(tmp_path / "clone", "--depth=1", "--no-tags"))
    result = check()
    assert (result.code, states(result)) == (3, {"demo": "ok ok unknown ok ok"})
    assert "fetch-depth: 0" in result.err


def test_publish_config_and_the_flag_choose_the_registry(repo, ship, check, registry):
    repo.adopt({"a": {}})
    ship("1.0.0", "a")
    with Registry() as other:
        describe(repo, "a", publishConfig={"registry": other.url, "tag": "next"})
        assert check().rules == ["published"]
        other.publish_library("@team/a", "1.0.0", tag="next")
        assert check().code == 0
        write(repo.path, {".npmrc": f"@team:registry={registry.url}"})  # As in npm, it wins.
        assert check().rules == ["dist-tag"]
        assert check("--registry", other.url).code == 0
        write(repo.path, {"yarn.lock": ""})
        assert check().code == 0


@pytest.mark.parametrize("refusal", [401, 404])
def test_a_secret_goes_only_to_a_trusted_host(repo, ship, check, monkeypatch, refusal):
    monkeypatch.setenv("NPM_TOKEN", "s3cret")
    monkeypatch.setattr("relhyg.npm.default_registry.ask_npm", lambda _: None)
    repo.adopt()
    ship("1.0.0")
    with Registry() as private:
        host = f"127.0.0.1:{private.port}"
        private.publish_library("demo", "1.0.0")
        private.fault = lambda request: not request.headers["Authorization"] and Reply(refusal)
        describe(repo, publishConfig={"registry": private.url})
        write(repo.path, {".npmrc": f"//{host}/:_authToken=${{NPM_TOKEN}}"})
        result = check()
        assert (result.code, f"--allow-host {host}" in result.err) == (3, True)
        assert not any(request.headers["Authorization"] for request in private.requests)
        assert check("--allow-host", host).code == 0
        assert private.requests[-1].headers["Authorization"] == "Bearer s3cret"


def test_a_stale_cache_in_front_of_the_registry_is_passed(repo, ship, check, registry):
    repo.adopt()
    ship("1.0.0")
    stale = json.dumps(registry.packuments["demo"]).encode()
    ship("1.1.0")
    registry.fault = lambda request: "write=true" not in request.path and Reply(200, stale)
    assert check().code == 0


def test_waiting_outlasts_a_late_publish(repo, ship, check, registry, github):
    repo.adopt()
    ship("1.0.0", without="npm")

    def publish_late(_):
        if len(registry.requests) == 7:
            registry.publish_library("demo", "1.0.0")

    registry.fault = publish_late
    github.requests.clear()
    result = check("--wait", "600")
    assert (result.code, result.err.count("Waiting"), len(github.requests)) == (0, 1, 2)


def test_waiting_ends(repo, ship, check):
    repo.adopt()
    ship("1.0.0", without="npm")
    assert check("--wait", "1").rules == ["published"]
    ship("1.1.0", without="release npm")  # No publish would mend this.
    assert check("--wait", "600").rules == ["release"]


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        ({MANIFEST: {".": "soon"}}, 2, "invalid version soon"),
        ({MANIFEST: "{"}, 2, MANIFEST),
        ({CONFIG: "["}, 2, CONFIG),
        ({"package.json": {"name": "../-/user"}}, 3, "invalid name"),
        (
            {"package.json": {"name": "demo", "publishConfig": {"registry": "x"}}},
            2,
            "publishConfig",
        ),
    ],
)
def test_bad_input(repo, ship, check, files, code, words):
    repo.adopt()
    ship("1.0.0")
    write(repo.path, files)
    result = check()
    assert (result.code, words in result.json["error"]) == (code, True)


def test_every_format_shows_the_break_and_what_was_not_read(
    repo, ship, relhyg, github, tmp_path, monkeypatch
):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    repo.adopt()
    ship("1.0.0", without="notes")
    github.fault = lambda request: "/pulls" in request.path and Reply(403)
    text, page, annotated = (
        relhyg("check-release", "--format", name) for name in ("text", "markdown", "github")
    )
    assert "demo 1.0.0 ok ok broken skipped skipped" in " ".join(text.out.split())
    assert note("news-1-0-0") in text.out
    assert "pull-requests: read" in text.err
    assert "pull-requests: read" in page.out.replace("\\", "")
    assert (tmp_path / "summary").read_text() == page.out + "\n"
    assert "Run `relhyg notes update-release --tag v1.0.0`." in page.out
    assert annotated.out.count("::error ") == 2


SCALARS = st.sampled_from([None, True, 0, 1.5, "", "1.0.0", "v1.0.0", "\ud83d", "http://[", "${X}"])
KEYS = st.sampled_from(["name", "ref", "repo", "registry", "tag", "latest", "1.0.0"])
ODD_JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


def test_fields_of_any_type_cause_no_crash(repo, ship, check, github, registry):
    repo.adopt()
    ship("1.0.0")
    described = {"name": "demo"}
    pull = github.merge_pr(github.open_pr(), "autorelease: pending")
    fields = [
        *((pull, key) for key in ("number", "labels", "base", "merged_at")),
        *((github.stores["releases"][0], key) for key in ("body", "tag_name", "target_commitish")),
        *((registry.packuments["demo"], key) for key in ("dist-tags", "versions")),
        *((described, key) for key in ("name", "private", "publishConfig")),
    ]

    @settings(max_examples=40)
    @given(st.sampled_from(fields), ODD_JSON)
    def run(field, value):
        owner, key = field
        usual, owner[key] = owner.get(key), value
        write(repo.path, {"package.json": described})
        result = check()
        owner[key] = usual
        assert (result.code in (2, 3)) == ("error" in result.json)

    run()


GONE = {"time": "2026-01-02T00:00:00.000Z", "versions": ["1.0.0"]}


@pytest.mark.parametrize(
    "remains",
    [
        {"time": {"created": "2026-01-01T00:00:00.000Z", "unpublished": GONE}},
        {"modified": "2026-01-02T00:00:00.000Z"},
        {"dist-tags": {}, "versions": {}},
    ],
)
def test_a_wholly_unpublished_package_is_not_published(repo, ship, check, registry, remains):
    repo.adopt()
    ship("1.0.0")
    registry.fault = lambda _: Reply(200, json.dumps({"name": "demo"} | remains).encode())
    result = check()
    assert (result.code, result.rules) == (1, ["published"])


def test_other_json_does_not_pass_for_an_unpublished_package(repo, ship, check, registry):
    repo.adopt()
    ship("1.0.0")
    registry.fault = lambda _: Reply(200, b'{"message": "please sign in"}')
    result = check()
    assert (result.code, result.rules) == (3, [])
