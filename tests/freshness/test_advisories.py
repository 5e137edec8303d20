import pytest

from relhyg.freshness.registries import advisories
from relhyg.npm import digest
from tests.support.disk import write
from tests.support.project import lock
from tests.support.registry import Registry, audit_question
from tests.support.server import Reply

GATE = ("--fail-on", "vulnerable")
ALL_CLEAR = "No direct dependency has a known advisory."


@pytest.fixture(autouse=True)
def two(project, registry):
    for version in ("1.0.0", "1.0.1", "1.1.0-rc.1", "1.1.0", "2.0.0"):
        registry.publish_library("a", version)
    registry.publish_library("@s/b", "1.0.0")
    lock(project, {"a": "1.0.0", "@s/b": "1.0.0"})


def questions(registry):
    return [audit_question(each) for each in registry.requests if each.method == "POST"]


def answer_audits_with(registry, reply):
    registry.fault = lambda request: request.method == "POST" and reply


def test_none_found(registry, freshness, relhyg):
    result = freshness(*GATE)
    assert (result.code, result.column("advisories")) == (0, {"a": [], "@s/b": []})
    assert ALL_CLEAR in relhyg("freshness").out
    assert questions(registry) == [{"a": ["1.0.0"], "@s/b": ["1.0.0"]}]


@pytest.mark.parametrize(
    ("ranges", "fixed_in"),
    [
        (["<1.0.1"], "1.0.1"),
        (["<1.0.1", "<=1.0.1"], "1.1.0"),
        (["1.0.0 || >=1.0.1 <2"], "2.0.0"),
        (["*"], None),
    ],
)
def test_the_lowest_release_that_fixes_them_all(registry, freshness, ranges, fixed_in):
    for each in ranges:
        registry.advise("a", each)
    assert freshness().code == 0
    result = freshness(*GATE)
    assert (result.code, result.column("fixed_in")["a"]) == (1, fixed_in)


def test_a_current_package_comes_first_if_it_is_vulnerable(registry, relhyg):
    registry.publish_library("@s/b", "1.0.1", tag="next")
    registry.advise("@s/b", "1.0.0", "low")
    public_id = registry.advise("@s/b", "1.0.0", "critical")
    _, first, note, *rest = relhyg("freshness").out.splitlines()
    assert (first.split()[0], note) == ("@s/b", "  vulnerable (critical); fixed in 1.0.1")
    assert f"      https://example.invalid/advisories/{public_id}" in rest
    assert "1 vulnerable (1 critical)." in rest


def test_each_locked_version_is_judged_by_itself_under_its_real_name(project, registry, freshness):
    lock(project, {"a": "2.0.0", "old": "1.0.0"}, {"old": "npm:a@1"})
    registry.advise("a", "<2")
    assert freshness().column("fixed_in") == {"a": None, "old": "2.0.0"}
    assert freshness().column("advisories")["a"] == []


@pytest.mark.parametrize(
    "affected", [None, "not a range", ">= 1.0, < 2", "0.9.0, 1.0.0", "<=1.0.0, >=2.0.0"]
)
def test_an_odd_advisory_still_counts(registry, freshness, affected):
    answer_audits_with(registry, Reply(200, {"a": [{"vulnerable_versions": affected}]}))
    (advisory,) = freshness().column("advisories")["a"]
    assert advisory["severity"] == "high"


@pytest.mark.parametrize(
    "reply",
    [
        *(Reply(status) for status in (204, 401, 404, 405, 500)),
        *(Reply(200, body) for body in (b"<html>", [], {"error": "no"}, {"a": None})),
        Reply(200, {"errors": [{"status": 403, "message": "no"}]}),
        "hang",
    ],
)
def test_no_answer_is_never_an_all_clear(project, registry, freshness, relhyg, reply):
    if reply == "hang":
        freshness()
        lock(project, {"a": "1.0.1"})
        write(project, {"relhyg.toml": "freshness.deadline = 1"})
        reply = registry.hang(None)
    answer_audits_with(registry, reply)
    result = freshness()
    assert (result.code, result.rules[0]) == (0, "advisories")
    assert (result.column("advisories")["a"], result.column("state")["a"]) == (None, "major")
    assert freshness(*GATE).code == freshness(*GATE, "--offline").code == 1
    page = relhyg("freshness", "--format", "markdown").out
    assert "not checked for advisories" in page
    assert ALL_CLEAR not in page


def test_a_registry_cannot_vouch_for_a_package_that_it_lacks(project, freshness):
    lock(project, {"a": "2.0.0", "@s/elsewhere": "1.0.0"})
    result = freshness(*GATE)
    assert (result.code, result.column("advisories")) == (1, {"a": [], "@s/elsewhere": None})
    assert freshness(*GATE, "--offline").code == 1


def test_each_registry_hears_only_of_its_own_packages(home, project, registry, freshness):
    with Registry() as private:
        private.publish_library("@s/b", "1.0.0")
        private.authorization = "Bearer secret"
        settings = f"@s:registry={private.url}\n{private.url[5:]}:_authToken=secret"
        write(home.path, {".npmrc": settings})
        assert freshness(*GATE).code == 0
        assert questions(registry) == [{"a": ["1.0.0"]}]
        assert questions(private) == [{"@s/b": ["1.0.0"]}]

        answer_audits_with(private, Reply(404))
        assert freshness(*GATE, "--refresh").code == 1
        assert freshness(*GATE).code == 1
        assert len(questions(private)) == 2
        write(project, {"relhyg.toml": 'freshness.ignore."@s/*" = "our own"'})
        assert freshness(*GATE).code == 0


def test_an_answer_is_remembered_only_for_its_version(project, registry, freshness):
    registry.advise("a", "1.0.1")
    assert freshness(*GATE).code == freshness(*GATE, "--offline", "--only", "a").code == 0
    lock(project, {"a": "1.0.1"})
    offline = freshness(*GATE, "--offline")
    assert (offline.code, offline.column("advisories")) == (1, {"a": None})
    assert "vulnerable" in freshness().rules


def test_latest_agrees_with_a_fix_that_came_out_since_the_last_run(project, registry, freshness):
    freshness()
    registry.publish_library("@s/b", "1.0.1")
    registry.advise("@s/b", "<1.0.1")
    lock(project, {"a": "1.0.1", "@s/b": "1.0.0"})
    result = freshness()
    assert result.column("latest")["@s/b"] == result.column("fixed_in")["@s/b"] == "1.0.1"


def test_a_remembered_answer_expires(registry, freshness, monkeypatch):
    assert freshness(*GATE).code == 0
    monkeypatch.setattr(advisories, "TRUSTED_SECONDS", 0)
    assert freshness(*GATE, "--offline").code == 1
    monkeypatch.setattr(digest, "FRESH_SECONDS", 0)
    registry.advise("a", "1.0.0")
    assert "vulnerable" in freshness().rules
    answer_audits_with(registry, Reply(500))
    assert freshness().rules[:2] == ["advisories", "vulnerable"]


def test_a_damaged_memory_is_no_all_clear(home, registry, freshness):
    registry.advise("a", "<1.0.1")
    freshness()
    (stored,) = home.path.glob("**/advisories-1/*")
    stored.write_bytes(stored.read_bytes().replace(b"<1.0.1", b"<1.0.0"))
    assert freshness(*GATE, "--offline").code == freshness(*GATE).code == 1


def test_what_is_not_locked_cannot_pass(project, freshness):
    lock(project, {}, {"a": "*"}, "peerDependencies")
    assert freshness(*GATE).code == 0
    lock(project, {}, {"a": "*"})
    assert freshness(*GATE).code == 1
    (project / "package-lock.json").unlink()
    assert freshness(*GATE).code == 1


def test_only_its_own_id_silences_an_advisory(project, registry, freshness):
    public_id = registry.advise("a", "1.0.0")
    write(project, {"relhyg.toml": 'freshness.ignore.a = "later"'})
    assert freshness(*GATE).code == 1
    write(project, {"relhyg.toml": f'freshness.ignore.{public_id} = "not reachable"'})
    assert freshness(*GATE).code == 0
    registry.advise("a", "1.0.0", "low")
    assert freshness(*GATE, "--refresh").code == 1


def test_an_invalid_name_in_the_lockfile_costs_only_its_own_check(project, freshness):
    packages = {
        "node_modules/a": {"version": "1.0.0", "name": "a\ud83d"},
        "node_modules/@s/b": {"version": "1.0.0"},
    }
    write(project, {"package-lock.json": {"lockfileVersion": 3, "packages": packages}})
    result = freshness(*GATE)
    assert (result.code, result.column("advisories")) == (1, {"a": None, "@s/b": []})
