"""The ways in which cleaners go wrong, on real folders."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.cache.safety import guard, moves
from relhyg.hosts import layouts
from relhyg.hosts.host import OPENCODE
from relhyg.system.root import Root
from tests.support.disk import snapshot, write
from tests.support.home import LAYOUTS
from tests.support.marks import posix
from tests.support.registry import library_files, plugin_files


def zone(machine, layout="packages"):
    return next(
        guard.entries_of(site) for site in layouts.sites(OPENCODE, machine) if site.layout == layout
    )


def refusing_layer(zone, key):
    with pytest.raises(guard.Refusal) as refusal:
        guard.approve(zone, key)
    assert f"layer {refusal.value.layer.value}" in str(refusal.value)
    return refusal.value.layer


def test_layer_one_depth(machine):
    for given_root in (Path(machine.home.anchor, "opencode"), Path("x/opencode"), machine.home):
        shallow = zone(machine)._replace(root=Root.at(given_root, machine.home))
        assert refusing_layer(shallow, "demo@latest") == guard.GuardLayer.DEPTH


@pytest.mark.parametrize("key", ["", "..", "demo@x/../../bin", "node_modules", ".git", "/etc"])
def test_layer_two_name(machine, key):
    assert refusing_layer(zone(machine), key) == guard.GuardLayer.NAME


def test_layer_three_parent(machine):
    elsewhere = zone(machine)._replace(root=Root.at(machine.home / "src", machine.home))
    assert refusing_layer(elsewhere, "demo@latest") == guard.GuardLayer.PARENT


def test_layer_four_structure(home, machine):
    write(home.cache / "packages/notes", {"thesis.txt": ""})
    write(home.install("packages", "demo"), {"package.json": {"scripts": {}}})
    for key in ("notes", "demo@latest"):
        assert refusing_layer(zone(machine), key) == guard.GuardLayer.STRUCTURE


@posix
def test_the_guard_looks_again_before_the_move(home, machine, tmp_path):
    home.install("packages", "demo")
    approved = guard.approve(zone(machine), "demo@latest")
    (home.cache / "packages").rename(tmp_path / "src")
    (home.cache / "packages").symlink_to(tmp_path / "src")
    with pytest.raises(guard.Refusal, match="layer 3"):
        moves.move_out(approved, tmp_path / "out")


@posix
@pytest.mark.parametrize("flags", [(), ("demo", "--force", "--no-undo")])
@pytest.mark.parametrize(
    ("layout", "linked"),
    [
        ("flat", "node_modules"),
        ("flat", "node_modules/demo"),
        ("packages", "packages"),
        ("packages", "packages/demo@latest"),
        ("packages", "packages/demo@latest/node_modules"),
        ("packages", "packages/demo@latest/node_modules/demo"),
        ("npm", "npm/demo@latest/1790000000000"),
    ],
)
def test_no_link_below_the_root_is_followed(home, outdated, clean, tmp_path, layout, linked, flags):
    outdated(layout)
    source = tmp_path / "src" / "opencode" / linked
    source.parent.mkdir(parents=True)
    (home.cache / linked).rename(source)
    (home.cache / linked).symlink_to(source)
    before = snapshot(tmp_path)
    assert clean(*flags).outcome == ((3, "linked", "refused") if flags else (0, "linked", "kept"))
    assert snapshot(tmp_path) == before


@posix
@pytest.mark.parametrize("moved", [".cache", ".cache/opencode"])
def test_a_cache_moved_to_another_disk_is_cleaned(home, outdated, clean, restore, tmp_path, moved):
    entry = outdated("packages")
    (home.path / moved).rename(tmp_path / "disk")
    (home.path / moved).symlink_to(tmp_path / "disk")
    assert (clean().entry["action"], entry.exists()) == ("purged", False)
    assert (restore().entry["action"], entry.exists()) == ("restored", True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("marker", [".git/HEAD", ".git", "deep/er/.git/HEAD", "../../.git/HEAD"])
def test_a_checkout_is_never_removed(outdated, clean, tmp_path, layout, marker):
    write(outdated(layout), {marker: ""})
    before = snapshot(tmp_path)
    assert clean().entry["action"] in ("kept", "refused")
    assert clean("demo", "--force").entry["action"] == "refused"
    assert snapshot(tmp_path) == before


def test_the_users_own_files_in_the_config_folder_stay(home, registry, clean):
    home.configure("stray", "needed", "indirect")
    own = {"package.json": {"dependencies": {"needed": "1"}}, "package-lock.json": "{}"}
    write(home.config, own | {"bun.lock": '{"packages": {"stray": []}}', ".git/HEAD": ""})
    for name, needs in (("stray", {}), ("needed", {"indirect": "1"}), ("indirect", {})):
        registry.publish(name, "1.1.0")
        write(home.config / "node_modules" / name, plugin_files(name, "1.0.0", dependencies=needs))
    before = {k: v for k, v in snapshot(home.config).items() if "stray" not in k}
    assert clean().by_name("state") == {"stray": "stale", "needed": "held", "indirect": "held"}
    assert set(clean("needed", "indirect", "--force").by_name("action").values()) == {"refused"}
    assert {k: v for k, v in snapshot(home.config).items() if ".relhyg" not in k} == before


@pytest.mark.parametrize("variable", ["XDG_CACHE_HOME", "XDG_CONFIG_HOME"])
def test_a_relative_xdg_path_is_refused(registry, project, clean, monkeypatch, variable):
    registry.publish("demo", "1.1.0")
    write(project / "opencode/node_modules/demo", plugin_files("demo", "1.0.0"))
    monkeypatch.setenv(variable, ".")
    before = snapshot(project)
    result = clean("demo")
    assert result.outcome == (3, "stale", "refused")
    assert "layer 1" in result.entry["reason"]
    assert variable in result.err
    assert snapshot(project) == before


def test_nothing_goes_offline_in_a_dry_run_or_under_an_unknown_flag(
    outdated, registry, relhyg, clean, tmp_path
):
    outdated("packages")
    before = snapshot(tmp_path)
    assert clean("--dry-run").outcome == (0, "stale", "planned")
    assert clean("--check").outcome == (1, "stale", "planned")
    assert relhyg("clean-cache", "--yes", "--dryrun").code == 2
    registry.stop()
    assert clean("--check").outcome == clean().outcome == (3, "unknown", "kept")
    assert snapshot(tmp_path) == before


def test_a_long_home_with_a_short_cache(home, outdated, clean, tmp_path, monkeypatch):
    outdated("packages")
    home.cache.parent.rename(tmp_path / "c")
    monkeypatch.setenv("HOME", str(write(tmp_path / ("long" * 20), {"x": ""})))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "c"))
    assert clean().entry["action"] == "purged"


@posix
def test_a_very_deep_tree_is_deleted(home, outdated, clean):
    folder = str(outdated("packages"))
    # Deeper than Python can recurse, where paths may be that long. macOS allows 1,024 bytes.
    room = os.pathconf(folder, "PC_PATH_MAX") - len(folder) - 200
    for _ in range(min(1100, room // len("/d"))):
        os.mkdir(folder := f"{folder}/d")
    assert clean("--no-undo").entry["action"] == "purged"
    assert sorted(os.listdir(home.trash)) == [".gitignore", "last-purge", "lock"]


@posix
def test_a_trash_that_is_a_link_is_refused(home, outdated, clean, tmp_path):
    outdated("packages")
    home.trash.symlink_to(write(tmp_path / "src", {"0123456789ab/work": ""}))
    before = snapshot(tmp_path)
    assert clean().outcome == (3, "stale", "refused")
    assert snapshot(tmp_path) == before


PLUGINS = st.dictionaries(
    st.tuples(st.sampled_from(LAYOUTS), st.sampled_from(["a", "b", "@s/c", "fresh"])),
    st.lists(st.tuples(st.integers(0, 99), st.sampled_from(["link", "move", "git"])), max_size=2),
    min_size=1,
    max_size=5,
)


@posix
@given(plugins=PLUGINS, undo=st.booleans())
def test_nothing_outside_the_plan_changes(home, registry, clean, tmp_path, plugins, undo):
    for folder in (home.path, tmp_path / "src"):
        shutil.rmtree(folder, ignore_errors=True)
    source = write(tmp_path / "src", {"work/file.txt": "precious"})
    home.configure("a", "b", "@s/c", "fresh")
    entries = []
    for layout, name in plugins:
        registry.publish(name, "1.0.0" if name == "fresh" else "1.1.0")
        entries.append(home.install(layout, name))
        write(home.modules(layout, entries[-1]) / "dep", library_files("dep", "1.0.0"))
    for number, (entry, changes) in enumerate(zip(entries, plugins.values(), strict=True)):
        for step, (pick, change) in enumerate(changes):
            folders = [entry.parent, entry, *sorted(p for p in entry.rglob("*") if p.is_dir())]
            folder = folders[pick % len(folders)]
            if change == "link":
                (folder / f"out-{number}-{step}").symlink_to(source / "work")
            elif change == "git":
                (folder / ".git").touch()
            elif folder.resolve().is_relative_to(home.cache):
                folder.symlink_to(folder.rename(source / f"{number}-{step}"))
    before = snapshot(tmp_path)
    planned = {e["path"] for e in clean("-n").json["entries"] if e["action"] == "planned"}
    done = clean() if undo else clean("--no-undo")
    assert {e["path"] for e in done.json["entries"] if e["action"] == "purged"} == planned
    after = snapshot(tmp_path)
    bookkeeping = [home.trash, home.path / ".local", home.cache / "package.json"]
    for name in before.keys() | after.keys():
        if before.get(name, 0) != after.get(name, 0):
            allowed = (*planned, *bookkeeping, home.cache / "bun.lock")
            assert any((tmp_path / name).is_relative_to(path) for path in allowed)
            assert Path(name).name != ".git"
