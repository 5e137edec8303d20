import hashlib
import json
import os
import stat
from datetime import UTC, datetime, timedelta

import pytest

from relhyg.cache import plan, purge
from relhyg.cache.options import CleanOptions
from relhyg.cache.safety import moves
from relhyg.formats import jsonc
from relhyg.hosts import lock as host_locks
from tests.support.disk import snapshot, write
from tests.support.home import LAYOUTS
from tests.support.registry import plugin_files


def records(home):
    return sorted(home.trash.glob("*/record.json"))


def host_lock(home, entry):
    digest = hashlib.sha1(f"npm-install:{entry}".encode()).hexdigest()
    return write(home.locks / f"{digest}.lock", {"heartbeat": "", "meta.json": {"token": "host"}})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_restore_brings_back_every_byte(outdated, clean, restore, layout):
    entry = outdated(layout, "@s/demo")
    before = snapshot(entry)
    assert (clean().entry["action"], entry.exists()) == ("purged", False)
    assert clean().outcome == (0, "missing", "kept")
    assert (restore("-n").entry["action"], entry.exists()) == ("planned", False)
    assert (restore().entry["action"], snapshot(entry)) == ("restored", before)
    assert restore().json["entries"] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_restore_after_the_host_has_reinstalled(home, outdated, clean, restore, layout):
    before = snapshot(entry := outdated(layout))
    clean()
    home.install(layout, "demo", "1.1.0")
    assert clean().entry["state"] == "current"
    assert (restore().code, snapshot(entry)) == (0, before)
    if layout == "flat":
        assert jsonc.read(home.cache / "package.json") == {"dependencies": {"demo": "1.0.0"}}
        assert jsonc.read(home.cache / "bun.lock")["packages"]["demo"][0] == "demo@1.0.0"


def test_restore_takes_the_last_purge_or_the_names(outdated, clean, restore):
    outdated("packages", "one", "two", "three")
    clean("one")
    clean()
    assert restore("-n").by_name("action").keys() == {"two", "three"}
    assert restore("one").entry["name"] == "one"
    mistyped = restore("tree")
    assert (mistyped.code, "three" in mistyped.err) == (2, True)


def test_restore_does_not_displace_a_checkout(home, outdated, clean, restore):
    outdated("packages")
    clean()
    write(home.install("packages", "demo", "1.1.0"), {".git/HEAD": ""})
    assert restore().outcome == (3, "stale", "refused")


@pytest.mark.parametrize("key", ["../../../../victim", "demo@x/../../../victim", "/victim"])
def test_a_tampered_journal_leads_nowhere(home, outdated, clean, restore, tmp_path, key):
    outdated("packages")
    clean()
    (record,) = records(home)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"key": key}))
    before = snapshot(tmp_path)
    assert (restore().entry["action"], snapshot(tmp_path)) == ("refused", before)


def test_format_1_of_the_journal_opens(home, restore):
    """This literal is what users have on disk: never change it."""
    record = """{"format": 1, "purged_at": "2027-01-02T10:00:00Z", "layout": "flat", "key": "demo",
      "name": "demo", "spec": "demo@^1", "version": "1.0.0", "state": "stale", "defect": null,
      "lines": [{"file": "package.json", "parents": ["dependencies"], "key": "demo",
                 "value": "\\"^1\\""}]}"""
    write(home.trash / "0123456789ab", {"record.json": record, "entry/index.js": "old"})
    write(home.cache, {"package.json": {"private": True}})
    assert restore().entry["action"] == "restored"
    assert (home.cache / "node_modules/demo/index.js").read_text() == "old"
    assert jsonc.read(home.cache / "package.json")["dependencies"] == {"demo": "^1"}


@pytest.mark.parametrize("record", ['{"format": 3}', '{"format": 1, "key"'])
def test_a_record_that_cannot_be_read_is_reported_and_kept(home, clean, restore, record):
    slot = write(home.trash / "0123456789ab", {"record.json": record, "entry/index.js": ""})
    clean()
    result = restore()
    assert (result.code, "record.json" in result.err) == (3, True)
    assert (slot / "entry/index.js").exists()


def test_a_later_purge_leaves_the_earlier_copy_in_the_trash(home, outdated, clean, restore):
    working = snapshot(entry := outdated("packages"))
    clean()
    home.install("packages", "demo", "1.1.0")
    (entry / "node_modules/demo/server.js").unlink()
    assert clean().outcome == (0, "broken", "purged")
    assert restore("demo").entry["version"] == "1.0.0"
    assert snapshot(entry) == working


def test_the_trash_keeps_a_copy_for_14_days(home, outdated, clean):
    outdated("packages")
    clean()
    (record,) = records(home)
    content = json.loads(record.read_text())
    for days, flags, left in ((13, (), 1), (15, ("-n",), 1), (15, (), 0)):
        then = datetime.now(UTC) - timedelta(days=days)
        record.write_text(json.dumps(content | {"purged_at": then.isoformat()}))
        clean(*flags)
        assert len(list(home.trash.glob("*/entry"))) == left


def test_no_undo_deletes_at_once_even_what_is_read_only(home, outdated, clean, restore):
    entry = outdated("packages")
    for path in (*entry.rglob("*"), entry):
        path.chmod(stat.S_IRUSR | stat.S_IXUSR)
    assert clean("--no-undo").entry["action"] == "purged"
    assert sorted(os.listdir(home.trash)) == [".gitignore", "last-purge", "lock"]
    assert restore().json["entries"] == []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_plugins_own_lines_leave_the_flat_files(home, outdated, clean, ending):
    outdated("flat", "demo-two", "demo", "other")
    lock = home.cache / "bun.lock"
    text = lock.read_text().replace(
        '    "other": [', '    "demo/dep": ["dep@1"],\n\n    "other": ['
    )
    lock.write_bytes(text.replace("\n", ending).encode())
    clean("demo")
    kept = [line for line in text.splitlines() if '"demo"' not in line and "demo/" not in line]
    assert list(filter(None, lock.read_bytes().decode().split(ending))) == list(filter(None, kept))
    manifest = json.loads((home.cache / "package.json").read_text())
    assert list(manifest["dependencies"]) == ["demo-two", "other"]
    assert (home.cache / "version").read_text() == "21"


def test_a_failed_move_puts_the_lines_back_and_stops_no_other(home, outdated, clean, monkeypatch):
    outdated("flat", "stuck", "free")
    rename = os.rename

    def in_use(source, target):
        if os.path.basename(source) == "stuck":
            raise PermissionError(13, "in use")
        rename(source, target)

    monkeypatch.setattr(moves.os, "rename", in_use)
    result = clean()
    assert (result.code, result.by_name("action")) == (3, {"free": "purged", "stuck": "failed"})
    assert jsonc.read(home.cache / "package.json") == {"dependencies": {"stuck": "1.0.0"}}
    assert list(jsonc.read(home.cache / "bun.lock")["packages"]) == ["stuck"]


def test_only_that_packages_metadata_leaves_npms_cache(home, outdated, registry, clean):
    def index_file(name):
        key = f"make-fetch-happen:request-cache:{registry.url}{name}"
        digest = hashlib.sha256(key.encode()).hexdigest()
        folder = home.path / "npm-cache/_cacache/index-v5" / digest[:2] / digest[2:4]
        return write(folder, {digest[4:]: "x"}) / digest[4:]

    outdated("packages", "@s/demo")
    write(home.path, {".npmrc": "cache=~/npm-cache"})
    ours, other = index_file("@s%2fdemo"), index_file("other")
    clean()
    assert (ours.exists(), other.exists()) == (False, True)


def test_a_busy_entry_is_reported_and_the_rest_go_on(home, outdated, clean, monkeypatch):
    monkeypatch.setattr(host_locks, "PATIENCE_SECONDS", 0.1)
    busy, _ = outdated("npm", "busy", "free")
    lock = host_lock(home, busy)
    result = clean()
    assert (result.code, result.by_name("action")) == (3, {"busy": "failed", "free": "purged"})
    assert list(home.locks.iterdir()) == [lock]
    os.utime(lock / "heartbeat", (1, 1))
    assert clean().by_name("action")["busy"] == "purged"
    assert list(home.locks.iterdir()) == []


def test_an_install_that_finishes_after_the_scan_is_kept(home, registry, machine):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    package = home.cache / "packages/demo@latest/node_modules/demo"
    package.mkdir(parents=True)
    machine = machine._replace(env=dict(os.environ))
    made = plan.make(machine, CleanOptions())
    assert made.items[0].is_planned
    write(package, plugin_files("demo", "1.0.0"))
    (outcome,) = purge.Purge(made, machine).apply(None).values()
    assert (outcome.action, package.exists()) == ("kept", True)


def test_restore_never_reaches_past_the_last_purge(outdated, clean, restore):
    earlier, _ = outdated("packages", "a", "b")
    clean("a")
    clean("b")
    assert restore().by_name("action") == {"b": "restored"}
    assert restore().json["entries"] == []
    clean("b", "--no-undo")
    assert (restore().json["entries"], earlier.exists()) == ([], False)


def test_a_flat_restore_that_would_not_load_is_not_made(home, outdated, clean, restore):
    outdated("flat")
    home.install("flat", "demo", dependencies={"dep": "^1"})
    write(home.cache, {"node_modules/dep/package.json": {"version": "1.0.0"}})
    clean()
    entry = home.install("flat", "demo", "1.1.0", dependencies={"dep": "^2"})
    write(home.cache, {"node_modules/dep/package.json": {"version": "2.0.0"}})
    before, result = snapshot(entry), restore()
    assert (result.code, snapshot(entry)) == (3, before)
    assert "pin demo@1.0.0" in result.entry["reason"]
