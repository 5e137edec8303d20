import os
import threading

import pytest

from relhyg.npm.tree import Tree
from relhyg.system import disk
from tests.support.disk import snapshot, write
from tests.support.marks import real_windows


def junction(link, target):
    import _winapi

    link.parent.mkdir(parents=True, exist_ok=True)
    _winapi.CreateJunction(str(target), str(link))


def test_names_in_another_case_and_rewritten_ones(home, registry, clean):
    for version in ("1.0.0", "1.1.0"):
        registry.publish("demo", version)
    home.configure("demo@>=1.0.0 <2", "demo@*")
    home.install("npm", "demo@*")
    entry = home.install("packages", "demo@>=1.0.0 <2")
    os.rename(entry.parent, entry.parent.with_name("Packages"))
    assert [entry["action"] for entry in clean().json["entries"]] == ["purged", "purged"]


def test_a_file_that_stays_open_keeps_its_copy_in_the_trash_until_later(home, outdated, clean):
    entry = outdated("packages")
    with open(entry / "package.json"):
        result = clean("--no-undo")
        # Windows refuses the move; Wine makes it, and refuses only the deletion.
        assert "close OpenCode" in result.out or "stays in the trash" in result.err
    assert clean("--no-undo").code == 0
    assert (entry.exists(), list(home.trash.glob("*/entry"))) == (False, [])


def test_a_short_hold_is_outwaited(home, outdated, clean):
    held = open(outdated("flat").parents[1] / "package.json")  # noqa: SIM115
    threading.Timer(0.4, held.close).start()
    assert clean("--force", "demo").outcome == (0, "unknown", "purged")


def test_output_in_a_pipe_is_utf_8_without_colour(tmp_path, monkeypatch, spawn):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "кэш 缓存"))
    out, _ = spawn("clean-cache").communicate()
    assert "кэш 缓存\\opencode\\packages" in out
    assert "\x1b" not in out


def test_a_path_past_260_characters_is_deleted(home, outdated, clean):
    deep = f"\\\\?\\{outdated('packages')}" + "\\a-long-folder-name" * 20
    write(deep, {"file": "x"})
    assert clean("--no-undo").outcome == (0, "stale", "purged")
    assert list(home.trash.glob("*/entry")) == []


@real_windows
@pytest.mark.parametrize(
    "place", ["packages", "packages/demo@latest", "packages/demo@latest/node_modules/demo"]
)
def test_a_junction_is_never_followed(home, outdated, clean, tmp_path, place):
    outdated("packages")
    os.rename(home.cache / place, tmp_path / "source")
    junction(home.cache / place, tmp_path / "source")
    before = snapshot(tmp_path / "source")
    assert clean("--no-undo", "--prune").entry["state"] == "linked"
    assert snapshot(tmp_path / "source") == before


@real_windows
def test_a_junction_inside_an_entry_goes_without_its_target(outdated, clean, tmp_path):
    source = write(tmp_path / "source", {"work.txt": "precious"})
    junction(outdated("packages") / "node_modules" / "linked", source)
    assert clean("--no-undo").outcome == (0, "stale", "purged")
    assert snapshot(source) == {"work.txt": b"precious"}


def test_an_installed_tree_is_read_past_260_characters(tmp_path):
    place = "/".join([f"node_modules/{'a' * 60}"] * 5)
    folder = disk.long_path(f"{tmp_path}/{place}")
    assert folder.startswith("\\\\?\\") and "/" not in folder
    os.makedirs(f"{folder}\\node_modules\\b")
    with open(f"{folder}\\package.json", "w") as manifest:
        manifest.write('{"dependencies": {"b": "1"}}')
    (need,) = Tree(tmp_path).needs(place)
    assert need.found_at == f"{place}/node_modules/b"
