import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from relhyg.formats import jsonc
from tests.support.clock import set_clock
from tests.support.disk import snapshot, write
from tests.support.home import LAYOUTS


def test_a_cache_that_format_1_purged_comes_back_whole(home, restore, relhyg):
    """The sample is what the first release left on disk, and what it found: never change it."""
    sample = json.loads(Path(__file__).with_name("format-1.json").read_text())
    write(home.cache, sample["after"])
    assert len(relhyg("trash", "--format", "json").json["entries"]) == 5
    result = restore()
    assert (result.code, set(result.by_name("action").values())) == (0, {"restored"})
    for name, text in sample["before"].items():
        if name in ("package.json", "bun.lock"):
            assert jsonc.read(home.cache / name) == jsonc.parse(text, name)
        else:
            assert (home.cache / name).read_text() == text


@pytest.fixture
def three_copies(home, registry, clean):
    """The trash gets 1.0.0, 1.1.0 and a broken 1.2.0, and the cache has 1.3.0."""

    def make(layout):
        home.configure("demo@^1")
        registry.publish("demo", "1.3.0")
        for version in ("1.0.0", "1.1.0", "1.2.0"):
            entry = home.install(layout, "demo@^1", version)
            if version == "1.2.0":
                (home.modules(layout, entry) / "demo/index.js").unlink()
            assert clean().entry["action"] == "purged"
        return home.install(layout, "demo@^1", "1.3.0")

    return make


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_name_gives_the_latest_sound_copy_and_a_version_that_one(three_copies, restore, layout):
    three_copies(layout)
    wanted = ["demo", "demo", "demo@1.2.0", "demo@1.3.0"]
    assert [restore(each).entry["version"] for each in wanted] == [
        "1.1.0",
        "1.0.0",
        "1.2.0",
        "1.3.0",
    ]
    absent = restore("demo@9.0.0")
    assert (absent.code, "demo@1.1.0" in absent.err) == (2, True)


def test_a_name_never_brings_a_broken_copy_back(outdated, clean, restore):
    (outdated("packages") / "node_modules/demo/server.js").unlink()
    clean()
    result = restore("demo")
    assert (result.code, "relhyg restore demo@1.0.0" in result.err) == (2, True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_what_a_restore_replaces_goes_to_the_trash(three_copies, restore, layout):
    entry = write(three_copies(layout), {"my-notes.txt": "precious"})
    before = snapshot(entry)
    assert "1.3.0 goes to the trash" in restore("demo").entry["reason"]
    assert (restore("demo@1.3.0").code, snapshot(entry)) == (0, before)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("has_reinstalled", [True, False])
def test_a_rollback_stays(home, registry, outdated, clean, restore, layout, has_reinstalled):
    outdated(layout)
    clean()
    if has_reinstalled:
        home.install(layout, "demo", "1.1.0")
    restore()
    result = clean("--check")
    assert (result.outcome, "rolled it back" in result.entry["reason"]) == (
        (0, "held", "kept"),
        True,
    )
    assert clean("demo", "-n").entry["action"] == "planned"
    registry.publish("demo", "1.2.0")
    assert clean().outcome == (0, "stale", "purged")


def test_a_damaged_list_of_holds_stops_the_run(home, outdated, clean):
    entry = outdated("packages")
    write(home.trash, {"holds.json": '{"format": 1, "holds": 7}'})
    result = clean()
    assert (result.code, entry.exists(), "holds.json" in result.err) == (3, True, True)


def test_order_does_not_depend_on_the_clock(home, registry, outdated, clean, restore, monkeypatch):
    outdated("packages", "demo", "other")
    clean()
    set_clock(monkeypatch, datetime.now(UTC) - timedelta(hours=2))
    home.install("packages", "demo", "1.0.5")
    clean()
    assert restore("-n").by_name("version") == {"demo": "1.0.5"}
    assert [restore("demo").entry["version"] for _ in range(2)] == ["1.0.5", "1.0.0"]


@pytest.mark.parametrize(
    "date", ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "1970-01-01T00:00:00"]
)
def test_an_absurd_date_is_reported_and_its_copy_kept(home, outdated, clean, restore, relhyg, date):
    entry = outdated("packages")
    clean()
    (record,) = home.trash.glob("*/record.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"purged_at": date}))
    for result in (clean(), relhyg("trash"), relhyg("trash", "--format", "json"), restore("demo")):
        assert "cannot be its date" in result.err
    assert entry.exists()


@pytest.mark.parametrize("flags", [(), ("--host-version", "2.2.5")])
def test_a_restored_flat_copy_displaces_the_entry_that_took_its_place(
    home, outdated, clean, restore, flags
):
    old = outdated("flat")
    clean(*flags)
    new = home.install("npm", "demo", "1.1.0")
    assert (restore(*flags).outcome, old.exists(), new.exists()) == (
        (0, "stale", "restored"),
        True,
        False,
    )
    assert clean(*flags).entry["state"] == "held"
    assert (restore("demo@1.1.0").code, new.exists()) == (0, True)


def test_a_restore_that_the_host_will_not_load_says_so(home, outdated, clean, restore):
    outdated("flat")
    home.install("packages", "demo")
    current = home.install("npm", "demo", "1.1.0")
    clean()
    flat, packages = restore("--host-version", "2.2.5").json["entries"]
    assert f"will load {current}" in flat["reason"]
    assert "2.2.5 does not load the packages layout" in packages["reason"]
    shutil.rmtree(current)
    clean("demo")
    assert "pin demo@1.0.0" in restore("--host-version", "1.2.27").json["entries"][0]["reason"]


def test_undoing_a_run_does_not_break_what_it_repaired(home, outdated, clean, restore):
    _, broken = outdated("packages", "stale", "broken")
    (broken / "node_modules/broken/server.js").unlink()
    clean()
    home.install("packages", "broken", "1.1.0")
    assert restore().by_name("action") == {"stale": "restored", "broken": "kept"}


def test_a_restore_says_if_the_config_or_the_engines_keep_it_from_loading(
    home, outdated, clean, restore
):
    outdated("packages")
    home.install("packages", "demo", engines={"opencode": "<1.19"})
    clean()
    assert "1.19.5 will skip it" in restore("-n", "--host-version", "1.19.5").entry["reason"]
    home.configure("demo@1.1.0")
    assert "now asks for demo@1.1.0" in restore("-n").entry["reason"]
