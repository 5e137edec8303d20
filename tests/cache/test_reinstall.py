import os
import random
import subprocess
import time

import psutil
import pytest

from relhyg.cache.safety import trash
from relhyg.npm import install
from tests.support import fake_npm
from tests.support.disk import snapshot, write
from tests.support.marks import posix


@pytest.fixture(autouse=True)
def npm(tmp_path, monkeypatch):
    fake_npm.put_on_path(tmp_path / "my tools", monkeypatch)


def copies(home):
    return sorted(path.name for path in home.trash.glob("*/*") if path.name != trash.ENTRY)


@pytest.mark.parametrize("layout", ["packages", "npm"])
def test_the_update_is_swapped_in_and_restore_undoes_it(home, outdated, clean, restore, layout):
    entry = outdated(layout, "@s/demo")
    before = snapshot(entry)
    assert clean("--reinstall").outcome == (0, "stale", "reinstalled")
    assert (clean().outcome, copies(home)) == ((0, "current", "kept"), ["record.json"])
    assert (restore().code, snapshot(entry)) == (0, before)


def test_flat_entries_are_purged(outdated, clean):
    outdated("flat")
    assert clean("--reinstall").outcome == (0, "stale", "purged")


def test_a_failure_leaves_the_old_entry_and_stops_no_other(home, outdated, clean, monkeypatch):
    monkeypatch.setattr(install, "TIMEOUT", 5 if os.name == "nt" else 1.5)
    *bad, _ = outdated("packages", "fails", "incomplete", "hangs", "good")
    before = [snapshot(entry) for entry in bad]
    result = clean("--reinstall")
    reasons = result.by_name("reason")
    assert (result.code, result.by_name("action")["good"]) == (3, "reinstalled"), reasons
    for name, words in {
        "fails": "network down",
        "incomplete": "index.js",
        "hangs": "finish",
    }.items():
        assert words in reasons[name]
    assert ([snapshot(entry) for entry in bad], copies(home)) == (before, ["record.json"])


def test_without_npm_nothing_changes(outdated, clean, monkeypatch, tmp_path):
    entry = outdated("packages")
    monkeypatch.setenv("PATH", str(tmp_path))
    result = clean("--reinstall")
    assert (result.code, entry.exists(), "needs npm" in result.err) == (2, True, True)


@posix
def test_an_install_survives_another_runs_tidying_but_not_an_interrupt(
    home, outdated, spawn, clean
):
    entry = outdated("packages", "hangs")
    with spawn("clean-cache", "-y", "--reinstall") as run:
        while not list(home.trash.glob("*/entry/node_modules/hangs/*")):
            assert run.poll() is None
            time.sleep(0.02)
        (child,) = psutil.Process(run.pid).children()
        clean("--registry", "http://127.0.0.1:1")
        assert copies(home) == ["installing"]
        run.terminate()
    assert (run.returncode, entry.exists()) == (130, True)
    child.wait(10)


@pytest.fixture
def whole(home, outdated):
    """Six plugins with many files, and a check that each is whole or absent."""
    names = [f"p{n}" for n in range(6)]
    layouts = {name: ("packages", "npm")[n % 2] for n, name in enumerate(names)}
    for name, layout in layouts.items():
        outdated(layout, name)
    home.configure(*names)

    def reset():
        (home.trash / "holds.json").unlink(missing_ok=True)
        for name, layout in layouts.items():
            subprocess.run(["rm", "-rf", home.cache / layout / f"{name}@latest"], check=True)
            home.install(layout, name, files=fake_npm.files_of(name, "1.0.0"))

    def check():
        for name, layout in layouts.items():
            entry = home.cache / layout / f"{name}@latest"
            if entry.exists():
                (package,) = entry.glob(f"**/node_modules/{name}")
                found = {path: content.decode() for path, content in snapshot(package).items()}
                assert found in [fake_npm.files_of(name, v) for v in ("1.0.0", "1.1.0")]

    return reset, check


@posix
@pytest.mark.parametrize(
    "command", ["clean-cache", "clean-cache --no-undo", "clean-cache --reinstall", "restore"]
)
def test_kills_never_leave_a_partial_entry(home, whole, spawn, clean, command):
    reset, check = whole
    rng, window, kills = random.Random(command), 0.1, 0
    while kills < 25:
        reset()
        if command == "restore":
            clean("--reinstall")
        with spawn(*command.split(), "-y") as run:
            # It starts to change things once it has shown its plan.
            next(line for line in run.stdout if line.startswith("OpenCode is"))
            time.sleep(rng.uniform(0, window))
            children = psutil.Process(run.pid).children()
            run.kill()
        psutil.wait_procs(children, 10)
        kills += run.returncode < 0
        window *= 1.2 if run.returncode < 0 else 0.5
        check()
        assert clean().code == 0
        assert copies(home) == ["record.json"] * len(list(home.trash.glob("*/entry")))
        assert not list(home.locks.glob("*"))


def test_a_run_with_nothing_to_do_releases_a_killed_runs_lock(home, clean):
    write(home.locks, {"abc.relhyg": "", "abc.lock/meta.json": '{"token": "relhyg-killed"}'})
    assert clean().code == 0
    assert not list(home.locks.glob("*"))


@posix
@pytest.mark.parametrize("flags", [(), ("--reinstall",)])
def test_two_runs_at_once(whole, spawn, clean, restore, flags):
    reset, check = whole
    for _ in range(3):
        reset()
        runs = [spawn("clean-cache", "-y", *flags), spawn("clean-cache", "-y", "--reinstall")]
        outputs = [run.communicate()[0] for run in runs]
        assert [run.returncode for run in runs] == [0, 0], outputs
        check()
        assert set(clean().by_name("state").values()) <= {"current"}
        assert restore(*(f"p{n}" for n in range(6))).by_name("version") == {
            f"p{n}": "1.0.0" for n in range(6)
        }
