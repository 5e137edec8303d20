import hashlib
import sqlite3

import pytest

from relhyg.hosts import host, lock
from tests.support.disk import snapshot, write
from tests.support.registry import plugin_files

FORK = host.Host(
    name="forkcode",
    title="ForkCode",
    prefix="FORKCODE",
    layouts=("packages",),
    eras=(("packages", (1, 0, 0)),),
    config_files=("fork.json",),
    global_config_files=("fork.json",),
    dot_folders=(".fork",),
)


@pytest.fixture
def entry(home, registry):
    """A stale plugin in the cache of a made-up fork, which is one row in the table of hosts."""
    registry.publish("demo", "1.0.0")
    registry.publish("demo", "1.1.0")
    path = home.path / ".cache/forkcode/packages/demo@latest"
    write(path / "node_modules/demo", plugin_files("demo", "1.0.0"))
    write(home.path, {".config/forkcode/fork.json": {"plugin": ["demo"]}})
    host.HOSTS.append(FORK)
    yield path
    host.HOSTS.remove(FORK)


def test_a_fork_is_purged_and_restored(entry, relhyg, restore):
    before = snapshot(entry)
    out = relhyg("clean-cache", "--yes").out
    assert (entry.exists(), "Restart ForkCode" in out, "OpenCode" in out) == (False, True, False)
    result = restore()
    assert (result.outcome, result.entry["host"]) == ((0, "stale", "restored"), "forkcode")
    assert snapshot(entry) == before


def test_a_fork_has_its_own_lock(home, entry, clean, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.1)
    digest = hashlib.sha1(f"npm-install:{entry}".encode()).hexdigest()
    write(home.path / ".local/state/forkcode/locks", {f"{digest}.lock/heartbeat": ""})
    assert "ForkCode is installing it" in clean().entry["reason"]


def test_a_fork_has_its_own_configs_variables_and_database(
    home, entry, clean, tmp_path, monkeypatch
):
    write(entry / "node_modules/demo", plugin_files("demo", "1.1.0"))
    write(home.path, {".config/forkcode/fork.json": {}, ".local/share/forkcode/keep": ""})
    assert clean("--prune", "-n").entry["state"] == "unused"
    with monkeypatch.context() as patch:
        patch.setenv("FORKCODE_CONFIG_CONTENT", '{"plugin": ["demo"]}')
        assert clean("--prune", "-n").entry["state"] == "current"
    elsewhere = write(tmp_path / "elsewhere", {".fork/fork.json": {"plugin": ["demo"]}})
    database = sqlite3.connect(home.path / ".local/share/forkcode/forkcode.db")
    database.execute("create table project as select ? as worktree", [str(elsewhere)])
    database.close()
    assert clean("--prune", "-n").entry["state"] == "current"
