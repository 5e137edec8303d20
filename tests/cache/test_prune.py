import os
import sqlite3
import time

import pytest

from tests.support.disk import snapshot, write
from tests.support.home import GENERATION
from tests.support.registry import plugin_files


@pytest.fixture
def known(home, tmp_path):
    """A project that only OpenCode's database knows of, in a write-ahead log that is still open."""
    data = write(home.path / ".local/share/opencode", {"keep": ""})
    database = sqlite3.connect(data / "opencode.db")
    database.executescript("pragma journal_mode=wal; create table project (worktree, sandboxes)")
    database.executemany(
        "insert into project values (?, '[]')", [(str(tmp_path / "other é#"),), ("/",)]
    )
    database.commit()
    yield tmp_path / "other é#"
    database.close()


@pytest.fixture
def cached(home, registry):
    def install(layout, *names):
        for name in names:
            registry.publish(name, "1.0.0")
            home.install(layout, name, keywords=["opencode-plugin"])

    return install


def purged(result):
    return {entry["spec"] for entry in result.json["entries"] if entry["action"] == "purged"}


@pytest.mark.parametrize("layout", ["packages", "npm"])
def test_only_what_no_known_project_uses_is_pruned(home, known, cached, clean, layout):
    cached(layout, "global", "theirs", "nested", "nobodys", "tuned")
    home.configure("global")
    write(
        known,
        {
            "opencode.json": {"plugin": ["theirs"]},
            "a/.b/.opencode/tui.json": {"plugin": ["nested"]},
        },
    )
    write(home.cache / layout, {"tuned@latest/.npmrc": ""})
    home.install(layout, "prettier")
    assert purged(clean()) == set()
    assert purged(clean("--prune")) == {"nobodys@latest"}


@pytest.mark.parametrize("damaged", ["config", "database"])
def test_a_doubt_prunes_nothing(home, known, cached, clean, damaged):
    cached("packages", "nobodys")
    write(home.cache, {"packages/bun.lock": ""})
    broken = (
        known / "opencode.json"
        if damaged == "config"
        else home.path / ".local/share/opencode/opencode-beta.db"
    )
    write(broken.parent, {broken.name: "{ not what it should be" * 20})
    result = clean("--prune")
    assert (result.code, purged(result)) == (3, set())
    assert broken.name in result.json["error"]


def test_a_spec_with_an_unset_variable_prunes_nothing(known, cached, clean):
    cached("packages", "demo")
    write(known, {"opencode.json": {"plugin": ["demo@{env:TAG}"]}})
    result = clean("--prune")
    assert (result.code, result.json["entries"][0]["state"], purged(result)) == (3, "unused", set())


def test_restoring_by_name_undoes_only_that_entrys_last_purge(home, outdated, clean, restore):
    entry = outdated("npm")
    clean()
    home.install("npm", "demo", "1.1.0")
    write(entry / "9/node_modules/demo", plugin_files("demo", "1.0.5"))
    clean("--prune")
    assert restore("demo").entry["version"] == "1.0.5"


def test_a_closed_database_is_left_exactly_as_it_is(home, clean):
    data = write(home.path / ".local/share/opencode", {"keep": ""})
    database = sqlite3.connect(data / "opencode.db")
    database.executescript("pragma journal_mode=wal; create table project (worktree)")
    database.close()
    before = snapshot(data)
    assert (clean("--prune").code, snapshot(data)) == (0, before)


def test_leftovers_go_and_come_back(home, cached, clean, restore):
    cached("npm", "demo")
    home.configure("demo")
    old, fresh = ".staging-1000-a", f".staging-{int(time.time() * 1000)}-b"
    write(home.cache / "npm/demo@latest/9/node_modules/demo", plugin_files("demo", "0.9.0"))
    strays = ("packages/bun.lock", "packages/node_modules/x/a", "packages/notes.txt")
    staged = (f"npm/demo@latest/{old}/a", f"npm/demo@latest/{fresh}/a", f"npm/@s/never@1/{old}/a")
    write(home.cache, dict.fromkeys((*strays, *staged), "x"))
    before = [snapshot(home.cache / name) for name in ("npm", "packages")]
    expected = {
        "demo@latest/9",
        f"demo@latest/{old}",
        f"@s/never@1/{old}",
        "bun.lock",
        "node_modules",
    }
    assert purged(clean("--prune")) == expected
    assert set(os.listdir(home.cache / "npm/demo@latest")) == {GENERATION, fresh}
    assert purged(clean("--prune")) == set()
    assert restore().code == 0
    assert [snapshot(home.cache / name) for name in ("npm", "packages")] == before


def test_a_stray_that_a_plugin_needs_stays(home, registry, clean):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("packages", "demo", dependencies={"dep": "1"})
    write(home.cache, {"packages/node_modules/dep/package.json": {"version": "1.0.0"}})
    assert purged(clean("--prune")) == set()


def test_sizes_say_what_is_freed_and_what_waits(home, clean, relhyg):
    write(home.cache, {"packages/node_modules/a": "x" * 2048})
    assert "Would purge 1 entry (2 KiB)" in relhyg("clean-cache", "--prune", "-n").out
    assert "Freed now: 0 B. 2 KiB waits in the trash" in relhyg("clean-cache", "--prune", "-y").out
    write(home.cache, {"packages/bun.lock": "x" * 100})
    result = clean("--prune", "--no-undo")
    assert (result.entry["size"], result.json["bytes_freed"], result.json["bytes_in_trash"]) == (
        100,
        100,
        2048,
    )
