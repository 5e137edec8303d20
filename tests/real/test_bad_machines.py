"""These mount file systems and drop privileges, which the real tests' namespaces allow."""

import contextlib
import subprocess
import sys

import pytest

from tests.support.disk import snapshot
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
        assert clean().outcome == (0, "stale", "purged")


def test_an_unprivileged_user(home, outdated):
    """Without its capabilities even root must obey a file's mode."""
    locked, read_only, plain = outdated("packages", "locked", "read-only", "plain")
    (locked / "node_modules").chmod(0)
    for folder in (read_only, read_only / "node_modules", read_only / "node_modules" / "read-only"):
        folder.chmod(0o555)
    command = [sys.executable, "-m", "relhyg", "clean-cache", "-y", "--no-undo"]
    done = subprocess.run(
        ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Permission denied" in done.stdout + done.stderr) == (3, True), done
    assert [entry.exists() for entry in (locked, read_only, plain)] == [True, False, False]
    assert list(home.trash.glob("*/entry")) == []
