"""What the host will load after a change, and plugins of which it has no copy."""

import shutil

import pytest

from relhyg.formats import jsonc
from tests.support.disk import write
from tests.support.registry import library_files, plugin_files

SECOND_LINE = ("--host-version", "2.2.5")


@pytest.mark.parametrize("flags", [(), SECOND_LINE, ("demo@latest", "--force")])
def test_a_purge_takes_the_older_copy_that_it_would_uncover(home, outdated, clean, restore, flags):
    entry = outdated("npm")
    older = home.install("flat", "demo@0.9.0", "0.9.0")
    assert (clean(*flags).code, entry.exists(), older.exists()) == (0, False, False)
    assert (restore().code, entry.exists(), older.exists()) == (0, True, True)


@pytest.mark.parametrize("where", ["needed", "above"])
def test_an_older_copy_that_cannot_go_holds_the_entry(home, outdated, clean, where):
    entry = outdated("npm")
    if where == "needed":
        home.install("flat", "demo", "0.9.0")
        home.install("flat", "provider", dependencies={"demo": "*"})
    else:
        write(home.path / "node_modules/demo", plugin_files("demo", "0.9.0"))
    row = clean().json["entries"][0]
    assert (row["state"], "would load 0.9.0" in row["reason"]) == ("held", True)
    assert clean("demo", "--force").json["entries"][0]["action"] == "refused"
    assert entry.exists()


def test_a_flat_copy_of_the_very_update_may_be_uncovered(home, outdated, clean):
    entry = outdated("npm")
    same = home.install("flat", "demo", "1.1.0")
    assert (clean().code, entry.exists(), same.exists()) == (0, False, True)


def test_a_plugin_with_no_copy_is_missing_with_the_likely_cause(home, registry, outdated, clean):
    outdated("packages", "purged", "present")
    clean("purged")
    for name in ("new", "failed", "ranged"):
        registry.publish(name, "1.0.0")
    (home.cache / "packages/failed@latest").mkdir()
    home.configure("purged", "new", "failed", "ranged@^9", "mistyped", "./local.ts")
    result = clean("--check", "purged", "new", "failed", "ranged", "mistyped")
    assert (result.code, set(result.by_name("state").values())) == (0, {"missing"})
    for name, words in {
        "purged": "relhyg restore purged@1.0.0",
        "new": "not installed yet",
        "failed": "install failed",
        "ranged": "no published version matches ^9",
        "mistyped": "the registry has no package mistyped",
    }.items():
        assert words in result.by_name("reason")[name]


@pytest.mark.parametrize(("layout", "is_missing"), [("packages", True), ("flat", False)])
def test_a_copy_counts_only_where_the_host_looks(outdated, clean, layout, is_missing):
    outdated(layout)
    states = [row["state"] for row in clean("-n", *SECOND_LINE).json["entries"]]
    assert ("missing" in states) == is_missing


def test_a_line_whose_folder_is_gone_is_mended_without_the_registry(home, registry, clean):
    home.configure("pinned@1.0.0")
    home.install("flat", "other")
    shutil.rmtree(home.install("flat", "pinned@1.0.0"))
    registry.stop()
    assert clean().by_name("action") == {"other": "kept", "pinned": "purged"}
    assert list(jsonc.read(home.cache / "package.json")["dependencies"]) == ["other"]
    assert list(jsonc.read(home.cache / "bun.lock")["packages"]) == ["other"]


def flat_tree(home, registry):
    """Two plugins and a provider, with dependencies that they share in part."""
    needs = {
        "used": {"shared": "1"},
        "unused": {"shared": "1", "own": "1", "also-providers": "1"},
    }
    for name, dependencies in needs.items():
        registry.publish(name, "1.0.0")
        home.install("flat", name, dependencies=dependencies, keywords=["opencode-plugin"])
    provider = library_files("provider", "1.0.0", dependencies={"also-providers": "1"})
    home.install("flat", "provider", files=provider)
    modules = home.cache / "node_modules"
    for name in ("shared", "@s/deeper", "also-providers", "orphan"):
        write(modules / name, library_files(name, "1.0.0"))
    write(modules / "own", library_files("own", "1.0.0", dependencies={"@s/deeper": "1"}))
    home.configure("used")


def purged(result):
    return {
        (row["layout"], row["name"]) for row in result.json["entries"] if row["action"] == "purged"
    }


def test_an_unused_flat_plugin_goes_with_what_only_it_needs(home, registry, clean, restore):
    flat_tree(home, registry)
    result = clean("--prune", "--host-version", "1.2.27")
    assert purged(result) == {("flat", name) for name in ("unused", "own", "@s/deeper")}
    assert clean("--prune").by_name("state") == {"provider": "other", "used": "current"}
    assert restore("unused").by_name("action").keys() == {"unused", "own", "@s/deeper"}
    assert clean("unused").entry["state"] == "unused"


@pytest.mark.parametrize("has_own_copy", [True, False])
def test_pruning_takes_what_the_host_no_longer_loads(home, registry, clean, has_own_copy):
    flat_tree(home, registry)
    home.install("packages", "used")
    if has_own_copy:
        home.install("npm", "used")
    assert ("packages", "used") not in purged(clean("--prune", "-n"))
    gone = ["unused", "own", "@s/deeper", "orphan", *(["used", "shared"] if has_own_copy else [])]
    expected = {("packages", "used"), *(("flat", name) for name in gone)}
    assert purged(clean("--prune", *SECOND_LINE)) == expected
