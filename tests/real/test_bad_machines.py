"""These mount file systems and drop privileges, which the real tests' namespaces allow."""

import contextlib
import subprocess
import sys

import pytest

from tests.support.disk import snapshot, write
from tests.support.project import lock


@pytest.fixture
def small_disk(home):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", home.path], check=True)
    yield
    subprocess.run(["umount", "--lazy", home.path], check=True)


@pytest.mark.parametrize("layout", ["flat", "packages", "npm"])
@pytest.mark.parametrize("state", ["full", "read-only"])
def test_a_home_that_cannot_be_written(
    small_disk, home, project, outdated, clean, freshness, layout, state
):
    entry = outdated(layout)
    lock(project, {"demo": "1.0.0"})
    before = (snapshot(entry), snapshot(home.cache).get("package.json"))
    if state == "full":
        with contextlib.suppress(OSError):
            (home.path / "filler").write_bytes(bytes(2**20))
    else:
        subprocess.run(["mount", "-o", "remount,bind,ro", home.path], check=True)
    result = clean()
    assert result.outcome == (3, "stale", "failed")
    assert ("No space" if state == "full" else "Read-only") in result.entry["reason"]
    assert (snapshot(entry), snapshot(home.cache).get("package.json")) == before
    assert freshness().column("state") == {"demo": "minor"}
    if state == "full":
        (home.path / "filler").unlink()
        assert clean("--no-reinstall").outcome == (0, "stale", "purged")


@pytest.mark.parametrize("layout", ["packages", "npm"])
@pytest.mark.parametrize("command", ["trash --empty", "clean-cache --prune --no-undo"])
def test_space_can_be_freed_on_a_full_disk(small_disk, home, registry, relhyg, layout, command):
    registry.publish("unused", "1.0.0")
    write(home.install(layout, "unused"), {"big": "x" * 100_000})
    if command.startswith("trash"):
        relhyg("clean-cache", "--prune", "--yes")
    with contextlib.suppress(OSError):
        (home.path / "filler").write_bytes(bytes(2**20))
    result = relhyg(*command.split(), "--yes")
    assert (result.code, result.err) == (0, ""), result.out
    (home.path / "room").write_bytes(bytes(90_000))


def test_an_unprivileged_user(home, outdated):
    """Without its capabilities even root must obey a file's mode."""
    locked, read_only, plain = outdated("packages", "locked", "read-only", "plain")
    (locked / "node_modules").chmod(0)
    for folder in (read_only, read_only / "node_modules", read_only / "node_modules" / "read-only"):
        folder.chmod(0o555)
    command = [sys.executable, "-m", "relhyg", "clean-cache", "-y", "--no-undo", "--no-reinstall"]
    done = subprocess.run(
        ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Permission denied" in done.stdout + done.stderr) == (3, True), done
    assert [entry.exists() for entry in (locked, read_only, plain)] == [True, False, False]
    assert list(home.trash.glob("*/entry")) == []
