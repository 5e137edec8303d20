"""A purge with no trial, checked against what the real hosts then install."""

import shutil
import subprocess

import pytest

from tests.real import install
from tests.real.opencode import OpenCode
from tests.support.disk import write
from tests.support.registry import plugin_files

SPECS = {
    "bare": "bare",
    "@s/scoped": "@s/scoped",
    "tagged": "tagged@next",
    "ranged": "ranged@^1.0.0",
}


@pytest.fixture(params=install.HOSTS)
def host(request, home, registry):
    return OpenCode(request.param, home, registry)


@pytest.fixture
def clean(clean):
    """These tests check what relhyg predicts, so nothing is installed for it."""
    return lambda *arguments: clean("--no-reinstall", *arguments)


def purged(result):
    assert result.code == 0
    return {entry["name"] for entry in result.json["entries"] if entry["action"] == "purged"}


@pytest.mark.parametrize("max_age", [None, 300])
def test_the_update_loads_and_restore_undoes_it(host, home, registry, clean, restore, max_age):
    def publish(version):
        for name in (*SPECS, "pinned"):
            registry.publish(name, version, tag="next" if name == "tagged" else "latest")

    registry.max_age = max_age
    home.configure(*SPECS.values(), "pinned@1.0.0")
    publish("1.0.0")
    old = dict.fromkeys((*SPECS, "pinned"), "1.0.0")
    assert host.start() == old
    publish("1.1.0")
    assert purged(clean()) == set(SPECS)
    assert host.start() == old | dict.fromkeys(SPECS, "1.1.0")
    assert clean().by_name("state") == dict.fromkeys(SPECS, "current") | {"pinned": "pinned"}
    assert restore().code == 0
    refreshes_itself = ("bare", "@s/scoped") if host.version == "1.2.27" else ()
    assert host.start() == old | dict.fromkeys(refreshes_itself, "1.1.0")


def test_a_broken_plugin_loads_again(host, home, registry, clean):
    registry.publish_library("dep", "1.0.0")
    for name in ("emptied", "no-entry", "no-dep"):
        files = plugin_files(name, "1.0.0", dependencies={"dep": "1"} if name == "no-dep" else {})
        files["index.js"] += 'import "dep"' if name == "no-dep" else ""
        registry.publish(name, "1.0.0", files=files)
    home.configure("emptied@^1", "no-entry@^1", "no-dep@^1")
    healthy = host.start()
    assert len(healthy) == 3
    for pattern in ("emptied/*", "no-entry/index.js", "dep/*"):
        for path in list(home.cache.glob(f"**/node_modules/{pattern}")):
            path.unlink()
    assert host.start() == {}
    assert purged(clean()) == set(healthy)
    assert host.start() == healthy
    assert purged(clean()) == set()


def test_held_plugins_still_load(host, home, registry, clean):
    registry.publish("young", "1.0.0")
    home.configure("young@^1")
    assert host.start() == {"young": "1.0.0"}
    registry.publish("young", "1.1.0", days_old=1)
    write(home.path, {".npmrc": "min-release-age=7"})
    assert clean().outcome == (0, "held", "kept")
    assert host.start() == {"young": "1.0.0"}


def test_our_target_is_what_the_host_installs(host, home, registry, clean):
    """Deprecation and engines sway each host differently, depending on how the spec is written."""
    quirks = {
        "deprecated": {"deprecated": "no"},
        "node-99": {"engines": {"node": ">=99"}},
        "node-26": {"engines": {"node": ">=26"}},
        "host-99": {"engines": {"opencode": ">=99"}},
    }
    forms = {"bare": "", "latest": "@latest", "range": "@^1"}
    plugins = {f"{q}-{f}": (quirks[q], forms[f]) for q in quirks for f in forms}
    home.configure(*(name + form for name, (_, form) in plugins.items()))
    for name in plugins:
        registry.publish(name, "1.0.0")
    host.start()
    for name, (quirk, _) in plugins.items():
        registry.publish(name, "1.0.1")
        registry.publish(name, "1.1.0", **quirk)
    entries = clean().json["entries"]
    expected = {e["name"]: e["target" if e["action"] == "purged" else "version"] for e in entries}
    assert host.start() == expected
    assert purged(clean()) == set()


@pytest.mark.parametrize("spec", install.PLUGINS)
def test_a_real_plugin_is_recognised_and_not_broken(home, registry, clean, spec):
    name, _, version = spec.rpartition("@")
    registry.publish(name, version)
    shutil.copytree(install.folder_of(spec), home.cache / "packages" / spec, symlinks=True)
    assert clean().outcome == (0, "unused", "kept")


@pytest.mark.parametrize("inside_trash", [False, True])
def test_deletion_stops_at_a_bind_mount(home, outdated, clean, tmp_path, inside_trash):
    entry = outdated("packages")
    source = write(tmp_path / "src", {"work.txt": "precious"})
    mount = (home.trash / "0123456789ab" if inside_trash else entry) / "my data"
    mount.mkdir(parents=True)
    subprocess.run(["mount", "--bind", source, mount], check=True)
    try:
        result = clean("--no-undo")
    finally:
        subprocess.run(["umount", mount], check=True)
    assert "mount point" in result.err + result.entry["reason"]
    assert (source / "work.txt").exists()
