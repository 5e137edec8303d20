import shutil
import time

import pytest

from relhyg.cache import lookup, remote
from relhyg.hosts import layouts
from relhyg.npm import spec
from tests.support.disk import write
from tests.support.home import GENERATION
from tests.support.registry import plugin_files
from tests.support.repo import Repo
from tests.support.server import Reply, Server

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def source(tmp_path):
    repo = Repo(tmp_path / "source")
    repo.commit("first", plugin_files("demo", "1.0.0"))
    repo.git("tag", "--annotate", "--message", "one", "v1.0.0")
    repo.git("branch", "still")
    return repo


@pytest.fixture
def cache(home, machine):
    def install(layout, address, commit, configured=True):
        raw = f"demo@{address}"
        (kind,) = [row.kind for row in layouts.LAYOUTS if row.name == layout]
        (key,) = kind.keys_for(spec.parse(raw), machine)
        root = home.cache / layout / key / (GENERATION if layout == "npm" else "")
        write(root / "node_modules/demo", plugin_files("demo", "1.0.0"))
        lock = {"packages": {"node_modules/demo": {"resolved": f"git+x#{commit}"}}}
        write(
            root, {"package.json": {"dependencies": {"demo": address}}, "package-lock.json": lock}
        )
        home.configure(*[raw] * configured)

    return install


@pytest.mark.parametrize("layout", ["packages", "npm"])
@pytest.mark.parametrize(
    ("ref", "state"),
    [
        *(("", "stale"), ("#main", "stale"), ("#semver:^1", "stale"), ("#semver:~1.0", "current")),
        *(
            ("#still", "current"),
            ("#v1.0.0", "pinned"),
            ("#COMMIT", "pinned"),
            ("#gone", "unknown"),
        ),
    ],
)
def test_states(source, cache, clean, layout, ref, state):
    cache(
        layout, f"git+{source.path.as_uri()}{ref.replace('COMMIT', source.head[:9])}", source.head
    )
    assert clean().entry["state"] == ("unknown" if ref == "#gone" else "current")
    source.commit("second")
    source.git("tag", "v1.1.0")
    assert clean().outcome == (0, state, "purged" if state == "stale" else "kept")


@pytest.mark.parametrize("layout", ["packages", "npm"])
def test_one_that_no_config_names(source, cache, clean, layout):
    cache(layout, f"git+{source.path.as_uri()}", source.head, configured=False)
    assert clean("--prune").outcome == (0, "unused", "purged")


@pytest.mark.parametrize(
    "manifest", [{"scripts": {"build": "x"}}, {"engines": {"opencode": ">=99"}}]
)
def test_an_update_that_the_host_would_not_take_is_held(source, cache, clean, manifest):
    cache("packages", f"git+{source.path.as_uri()}", source.head)
    source.commit("second", plugin_files("demo", "1.1.0", **manifest))
    assert clean().outcome == (0, "held", "kept")


def test_a_range_follows_npm(source, cache, clean):
    cache("npm", f"git+{source.path.as_uri()}#semver:^1", source.head)
    source.git("switch", "--quiet", "still")
    newer = source.commit("elsewhere")
    source.git("tag", "demo-v1.1.0")
    source.git("switch", "--quiet", "main")
    assert clean().entry["state"] == "current"
    source.commit("untagged")
    assert clean().entry["target"] == newer[:7]


def test_a_deleted_branch_that_looks_like_a_commit(source, cache, clean):
    cache("npm", f"git+{source.path.as_uri()}#20250101", source.head)
    assert clean().outcome == (0, "unknown", "kept")


@pytest.mark.parametrize("hangs", [False, True])
def test_no_answer_no_purge(cache, clean, monkeypatch, hangs):
    monkeypatch.setattr(lookup, "DEADLINE_SECONDS", 1)
    with Server() as server:
        server.fault = (
            server.hang if hangs else lambda _: Reply(401, b"", {"WWW-Authenticate": "Basic"})
        )
        cache("npm", f"git+{server.url}r.git".replace("//", "//me:s3cret@"), "a" * 40)
        started, result = time.monotonic(), clean()
    assert time.monotonic() - started < 10
    assert result.outcome == (3, "unknown", "kept")
    assert "s3cret" not in result.out + result.err


@pytest.mark.parametrize("address", ["git+ext::sh -c touch% owned", "git+ssh://-oProxyCommand=x:y"])
def test_an_address_runs_nothing(cache, clean, address):
    cache("npm", address, "a" * 40)
    reason = clean().entry["reason"]
    assert "not allowed" in reason or "blocked" in reason


@pytest.mark.parametrize(
    ("selector", "url", "ref"),
    [
        ("team/r#a%2Fb", "https://github.com/team/r", "a/b"),
        ("gitlab:team/r#path:x::main", "https://gitlab.com/team/r", "main"),
        ("git+ssh://git@h.invalid:team/r.git", "git@h.invalid:team/r.git", ""),
        ("git+ssh://git@h.invalid:22/r.git", "ssh://git@h.invalid:22/r.git", ""),
    ],
)
def test_addresses(selector, url, ref):
    found = remote.of(selector)
    assert (found.urls[0], found.ref) == (url, ref)
