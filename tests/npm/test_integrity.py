import os
import shutil

import pytest

from tests.support.disk import write
from tests.support.home import LAYOUTS
from tests.support.registry import library_files, plugin_files


@pytest.fixture
def with_dependencies(home, registry):
    def make(layout):
        registry.publish("demo", "1.0.0")
        home.configure("demo")
        entry = home.install(layout, "demo", dependencies={"one": "1"})
        modules = home.modules(layout, entry)
        write(modules / "one", library_files("one", "1.0.0", dependencies={"@s/two": "1"}))
        nested = library_files("@s/two", "1.0.0", dependencies={"three": "1", "one": "1"})
        write(modules / "one/node_modules/@s/two", nested)
        write(modules / "three", library_files("three", "1.0.0"))
        return modules

    return make


def empty(path):
    shutil.rmtree(path)
    path.mkdir()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("damage", "victim", "words"),
    [
        (empty, "demo", "empty"),
        (os.unlink, "demo/package.json", "package.json"),
        (lambda path: path.write_text('{"name'), "demo/package.json", "package.json"),
        (os.unlink, "demo/index.js", "index.js"),
        (lambda path: path.write_text(""), "demo/index.js", "index.js is empty"),
        (shutil.rmtree, "one", "dependency one"),
        (shutil.rmtree, "three", "three, which @s/two needs"),
        (empty, "one/node_modules/@s/two", "@s/two"),
    ],
)
def test_damage_is_found(with_dependencies, clean, layout, damage, victim, words):
    modules = with_dependencies(layout)
    assert clean().entry["state"] == "current"
    damage(modules / victim)
    result = clean()
    assert result.outcome == (0, "broken", "purged")
    assert words in result.entry["reason"]


def test_the_server_entry_matters_only_to_hosts_that_load_it(with_dependencies, clean):
    for layout in LAYOUTS:
        (with_dependencies(layout) / "demo/server.js").unlink()
    states = {entry["layout"]: entry["state"] for entry in clean().json["entries"]}
    assert states == {"flat": "current", "packages": "broken", "npm": "broken"}


@pytest.mark.parametrize(
    ("manifest", "files"),
    [
        ({}, ["index.ts"]),
        ({"main": "dist/plugin"}, ["dist/plugin.js"]),
        ({"main": "./dist/"}, ["dist/index.mjs"]),
        ({"main": "src/a.js"}, ["src/a.ts"]),
        ({"main": "gone.js", "module": "here.js"}, ["here.js"]),
        ({"main": "gone.js", "exports": {"./tui": "./tui.tsx"}}, ["tui.tsx"]),
        ({"exports": {"types": "./gone.d.ts", "import": {"default": "./a.js"}}}, ["a.js"]),
        ({"exports": {".": "./a.js", "./extra": "./gone.js", "./*": "./x/*"}}, ["a.js"]),
        ({"oc-themes": ["dark.json"]}, ["dark.json"]),
        ({"main": "", "exports": None, "dependencies": [], "engines": ["node"]}, ["index.js"]),
        ({"optionalDependencies": {"x": "1"}, "dependencies": {"x": "1"}}, ["index.js"]),
        ({"peerDependencies": {"x": "1"}, "devDependencies": {"y": "1"}}, ["index.js"]),
        ({"dependencies": {"x": "1"}, "bundleDependencies": ["x"]}, ["index.js"]),
        ({"dependencies": {"x": "file:../x", "../../y": "1"}}, ["index.js"]),
    ],
)
def test_an_unusual_plugin_is_not_broken(home, registry, clean, manifest, files):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    package = {"package.json": {"name": "demo", "version": "1.0.0", **manifest}}
    home.install("packages", "demo", files=package | dict.fromkeys(files, "//"))
    assert clean().entry["state"] == "current"


def test_a_peer_counts_once_npm_has_unpacked_it(home, registry, clean):
    registry.publish("demo", "1.0.0")
    entry = home.install("packages", "demo", peerDependencies={"peer": "1"})
    write(entry, {"node_modules/.package-lock.json": {"packages": {"node_modules/peer": {}}}})
    assert clean().entry["state"] == "broken"


def test_a_release_that_was_published_broken_is_purged_only_once(home, registry, clean):
    files = plugin_files("demo", "1.0.0")
    del files["server.js"]
    registry.publish("demo", "1.0.0", files=files)
    for action in ("purged", "kept"):
        home.install("packages", "demo", files=files)
        assert clean().outcome == (0, "broken", action)
    registry.publish("demo", "1.0.1")
    assert clean().outcome == (0, "broken", "purged")


def test_the_same_damage_twice_is_purged_twice(home, registry, clean):
    registry.publish("demo", "1.0.0")
    for _ in range(2):
        entry = home.install("packages", "demo")
        os.utime(entry / "package.json", (1, 1))
        (entry / "node_modules/demo/server.js").unlink()
        assert clean().outcome == (0, "broken", "purged")


def test_only_the_newest_generation_counts_and_all_go_together(outdated, clean):
    entry = outdated("npm")
    write(entry / "999/node_modules/demo", plugin_files("demo", "1.1.0"))
    assert (clean().entry["version"], entry.exists()) == ("1.0.0", False)


def test_an_entry_that_the_host_will_fill_is_ignored(home, clean):
    home.configure("demo")
    (home.cache / "packages/demo@latest").mkdir(parents=True)
    (home.cache / "npm/demo@latest/.staging-1-x/node_modules/demo").mkdir(parents=True)
    result = clean()
    assert (result.outcome, "install failed" in result.entry["reason"]) == (
        (0, "missing", "kept"),
        True,
    )


def test_what_the_host_finds_elsewhere_is_not_missing(home, registry, clean):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("npm", "demo", exports=None, main="dist/gone.js")
    home.install("packages", "demo", dependencies={"dep": "1"})
    write(home.cache, {"packages/node_modules/dep/package.json": {"version": "1.0.0"}})
    assert [entry["state"] for entry in clean().json["entries"]] == ["current", "current"]


@pytest.mark.parametrize(
    ("manifest", "empty"),
    [
        ({"exports": {".": "./index.js", "./server": "./s.js", "./tui": "./t.js"}}, "t.js"),
        ({"exports": {".": "./index.js", "./server": "./s.js"}}, "index.js"),
        ({"exports": {".": "./index.js", "./tui": "./t.js"}}, "index.js"),
        ({"oc-themes": ["dark.json"]}, "index.js"),
    ],
)
def test_an_empty_placeholder_is_no_damage(home, registry, clean, manifest, empty):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    files = dict.fromkeys(("index.js", "s.js", "t.js"), "//") | {empty: ""}
    home.install(
        "packages", "demo", files=files | {"package.json": {"version": "1.0.0", **manifest}}
    )
    assert clean().entry["state"] == "current"


def test_a_flat_peer_counts_once_bun_has_installed_it(home, registry, clean):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("flat", "demo", peerDependencies={"peer": "1"})
    assert clean().entry["state"] == "current"
    lock = home.cache / "bun.lock"
    lock.write_text(lock.read_text().replace('"packages": {', '"packages": { "peer": ["peer@1"],'))
    assert "dependency peer" in clean().entry["reason"]


def test_fewer_files_than_were_published_are_damage_if_the_tarball_agrees(home, registry, clean):
    files = plugin_files("demo", "1.0.0") | {"lib/inner.js": "//", ".gitignore": "x"}
    registry.publish("demo", "1.0.0", files=files)
    # A registry's count includes what installers skip, such as the tarball's folders.
    registry.packuments["demo"]["versions"]["1.0.0"]["dist"]["fileCount"] = len(files) + 2
    home.configure("demo")
    package = home.install("packages", "demo", files=files) / "node_modules/demo"
    (package / ".gitignore").unlink()
    assert clean().entry["state"] == "current"
    (package / "lib/inner.js").unlink()
    result = clean()
    assert (result.outcome, "lib/inner.js" in result.entry["reason"]) == (
        (0, "broken", "purged"),
        True,
    )


def test_flat_damage_is_not_blamed_on_the_release(home, outdated, registry, clean):
    outdated("flat", "other")
    registry.publish("demo", "1.0.0")
    home.configure("demo", "other")
    for names in (["demo"], ["other", "demo"]):
        (home.install("flat", "demo") / "index.js").unlink()
        assert [clean(name).entry["action"] for name in names] == ["purged"] * len(names)
