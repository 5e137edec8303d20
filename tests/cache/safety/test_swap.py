"""A change that is stopped at any step is finished or undone, with the flat layout's lines."""

import itertools
import shutil

import pytest

from relhyg.formats import jsonc
from tests.support import fake_npm
from tests.support.disk import write
from tests.support.kills import stopped_at


def cached_version(home, layout):
    """Also checks that the flat layout's two files agree with its folder."""
    manifests = list(
        (home.cache / ("node_modules" if layout == "flat" else layout)).glob("**/demo/package.json")
    )
    version = jsonc.read(manifests[0])["version"] if manifests else None
    if layout == "flat":
        lock = jsonc.read(home.cache / "bun.lock")
        assert jsonc.read(home.cache / "package.json")["dependencies"].get("demo") == version
        assert lock["workspaces"][""]["dependencies"].get("demo") == version
        assert lock["packages"].get("demo", ["demo@None"])[0] == f"demo@{version}"
    return version


@pytest.mark.parametrize("hard", [True, False])
@pytest.mark.parametrize(
    ("layout", "command", "allowed"),
    [
        ("packages", "clean-cache", {"1.0.0", "1.1.0"}),
        ("npm", "clean-cache", {"1.0.0", "1.1.0"}),
        ("flat", "clean-cache --no-reinstall", {"1.0.0", None}),
        ("packages", "restore", {"1.0.0", "1.1.0"}),
        ("flat", "restore", {"1.0.0", "1.1.0"}),
    ],
)
def test_a_stop_at_each_step(
    home, outdated, relhyg, clean, monkeypatch, tmp_path, layout, command, allowed, hard
):
    fake_npm.put_on_path(tmp_path / "tools", monkeypatch)
    ends = set()
    for step in itertools.count():
        shutil.rmtree(home.cache, ignore_errors=True)
        outdated(layout)
        if command == "restore":
            clean("--no-reinstall")
            home.install(layout, "demo", "1.1.0")
        with stopped_at(monkeypatch, step, hard) as seen:
            relhyg(*command.split(), "--yes")
        if len(seen) <= step:
            break
        clean("--registry", "http://127.0.0.1:1")  # With no answers, it only settles and tidies.
        ends.add(cached_version(home, layout))
        copies = relhyg("trash", "--format", "json").json["entries"]
        kept = {cached_version(home, layout), *(copy["version"] for copy in copies)}
        assert kept >= ({"1.0.0", "1.1.0"} if command == "restore" else {"1.0.0"})
        assert not list(home.trash.glob("*/pending.json"))
    assert ends == allowed


def test_a_dry_run_reports_an_unfinished_change_and_the_hosts_newer_install_stays(
    home, outdated, clean, restore, monkeypatch
):
    entry = outdated("packages")
    clean()
    home.install("packages", "demo", "1.1.0")
    for step in itertools.count():
        with stopped_at(monkeypatch, step, hard=True):
            restore()
        if not entry.exists():
            break
    assert "unfinished" in clean("--check").json["error"]
    write(home.install("packages", "demo", "1.2.0"), {"new": ""})
    clean("--registry", "http://127.0.0.1:1")
    assert cached_version(home, "packages") == "1.2.0"
    assert restore("demo@1.1.0", "-n").code == restore("demo@1.0.0", "-n").code == 0


@pytest.mark.parametrize("hard", [True, False])
def test_a_flat_restore_and_the_entry_that_makes_way_go_together(
    home, outdated, clean, restore, monkeypatch, hard
):
    ends = set()
    for step in itertools.count():
        shutil.rmtree(home.cache, ignore_errors=True)
        outdated("flat")
        clean()
        home.install("npm", "demo", "1.1.0")
        with stopped_at(monkeypatch, step, hard) as seen:
            restore()
        if len(seen) <= step:
            break
        clean("--registry", "http://127.0.0.1:1")
        ends.add((cached_version(home, "flat"), cached_version(home, "npm")))
    assert ends == {(None, "1.1.0"), ("1.0.0", None)}
