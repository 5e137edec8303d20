"""With no host program and no npm, only the registry's metadata can protect a plugin."""

import hashlib
import sys

import pytest

from tests.support.disk import write
from tests.support.faulty_plugins import INSTALL_FAULTS
from tests.support.home import LAYOUTS
from tests.support.server import Reply


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("depth", [0, 2])
def test_what_the_metadata_shows_holds_an_update(home, registry, outdated, clean, layout, depth):
    registry.publish_library("peer", "1.0.0")
    outdated(layout, "good", *INSTALL_FAULTS)
    for name, fault in INSTALL_FAULTS.items():
        manifest = fault.manifest
        for level in range(depth):
            registry.publish_library(f"{name}-{level}", "1.0.0", **manifest)
            manifest = {"dependencies": {f"{name}-{level}": "^1"}}
        registry.publish(name, "1.1.0", **manifest)
    result = clean()
    expected = dict.fromkeys(INSTALL_FAULTS, "held") | {"good": "stale"}
    assert (result.code, result.by_name("state")) == (0, expected)
    reasons = result.by_name("reason")
    at_fault = "unpublished-dep-0" if depth else "unpublished-dep"
    assert f"{at_fault} needs never-published@1" in reasons["unpublished-dep"]
    assert "not tried" in reasons["good"]


@pytest.mark.parametrize(
    ("manifest", "setting", "state"),
    [
        ({"optionalDependencies": {"gone": "1"}, "dependencies": {"gone": "1"}}, "", "stale"),
        ({"dependencies": {"gone": "1"}, "bundleDependencies": ["gone"]}, "", "stale"),
        ({"dependencies": {"x": "github:team/x", "y": "npm:dep@1"}}, "", "stale"),
        ({"os": ["!aix"], "cpu": ["any"]}, "", "stale"),
        ({"cpu": "s390"}, "", "held"),
        ({"libc": ["uclibc"]}, "", "held" if sys.platform == "linux" else "stale"),
        ({"peerDependencies": {"gone": "1"}}, "", "held"),
        ({"peerDependencies": {"gone": "1"}}, "legacy-peer-deps=true", "stale"),
        ({"dependencies": {"dep": "^1.1"}}, "min-release-age=7", "held"),
        ({"engines": {"node": ">=99"}}, "", "stale"),
        ({"engines": {"node": ">=99"}}, "engine-strict=true", "held"),
    ],
)
def test_only_what_would_fail_holds_it(home, registry, outdated, clean, manifest, setting, state):
    registry.publish_library("dep", "1.0.0", dependencies={"demo": "*"})
    registry.publish_library("dep", "1.1.0", days_old=1)
    outdated("packages")
    registry.publish("demo", "1.1.0", **manifest)
    write(home.path, {".npmrc": setting})
    assert clean().entry["state"] == state


def test_a_dependency_that_gets_no_answer_keeps_the_plugin(registry, outdated, clean):
    outdated("packages")
    registry.publish("demo", "1.1.0", dependencies={"private": "1"})
    registry.fault = lambda request: "private" in request.path and Reply(403)
    assert clean().outcome == (3, "unknown", "kept")


def test_the_dependencies_metadata_leaves_npms_cache_too(home, registry, outdated, clean):
    def remember(name):
        key = f"make-fetch-happen:request-cache:{registry.url}{name}"
        digest = hashlib.sha256(key.encode()).hexdigest()
        folder = home.path / "npm-cache/_cacache/index-v5" / digest[:2] / digest[2:4]
        return write(folder, {digest[4:]: "x"}) / digest[4:]

    outdated("npm")
    write(home.path, {".npmrc": "cache=~/npm-cache"})
    registry.publish("demo", "1.1.0", dependencies={"one": "1"})
    registry.publish_library("one", "1.0.0", dependencies={"two": "1"})
    registry.publish_library("two", "1.0.0")
    files = [remember(name) for name in ("one", "two", "other")]
    clean()
    assert [file.exists() for file in files] == [False, False, True]


def test_any_lockfile_of_the_hosts_gives_the_registry(registry, outdated, clean, monkeypatch):
    _, other = outdated("packages", "demo", "other")
    monkeypatch.delenv("NPM_CONFIG_REGISTRY")
    packages = {
        "node_modules/@corp/x": {"resolved": "http://127.0.0.1:2/@corp/x/-/x-1.0.0.tgz"},
        "node_modules/@corp/y": {"resolved": "http://127.0.0.1:2/@corp/y/-/y-1.0.0.tgz"},
        "node_modules/dep": {"resolved": f"{registry.url}dep/-/dep-1.0.0.tgz"},
    }
    write(other, {"package-lock.json": {"packages": packages}})
    assert clean("demo").outcome == (0, "stale", "purged")
