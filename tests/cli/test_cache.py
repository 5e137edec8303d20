import os
import subprocess
import sys

import psutil
import pytest

from tests.support.marks import posix

KEYS = [
    "name",
    "spec",
    "host",
    "layout",
    "path",
    "version",
    "target",
    "state",
    "action",
    "reason",
    "size",
]


def test_the_json_document(home, outdated, clean):
    outdated("packages")
    document = clean().json
    assert (document["schema"], list(document["entries"][0])) == (1, KEYS)
    assert str(home.cache / "packages") in document["searched"]


def test_the_end_says_what_changed_and_what_to_do(outdated, relhyg):
    outdated("packages")
    out = relhyg("clean-cache", "-y").out
    assert "Purged demo@latest: 1.0.0 -> 1.1.0" in out
    assert "Restart OpenCode" in out


def test_nothing_found_says_where_it_looked(relhyg):
    result = relhyg("clean-cache")
    assert (result.code, os.path.join("opencode", "packages") in result.out) == (0, True)


def test_with_no_terminal_the_plan_is_shown_and_nothing_changes(outdated, spawn):
    entry = outdated("packages")
    child = spawn("clean-cache")
    out, err = child.communicate()
    assert (child.returncode, entry.exists()) == (2, True)
    assert "1.0.0 -> 1.1.0" in out
    assert "--yes" in err


@posix
@pytest.mark.parametrize(("answer", "kept"), [(b"y\n", False), (b"\n", True), (b"\x04", True)])
def test_the_prompt(outdated, spawn, answer, kept):
    entry = outdated("packages")
    ours, theirs = os.openpty()
    child = spawn("clean-cache", stdin=theirs, stderr=theirs)
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(ours, 1000)
    os.write(ours, answer)
    child.communicate()
    assert (child.returncode, entry.exists()) == (0, kept)


def test_a_running_host_is_mentioned(outdated, relhyg, tmp_path, monkeypatch):
    outdated("packages")
    program = sys.executable
    if sys.platform == "linux":
        program = tmp_path / "opencode"
        program.symlink_to(os.path.realpath(sys.executable))
    else:
        # Only Linux is sure to name a process after a link, and macOS may refuse to run a copy.
        monkeypatch.setattr(
            psutil.Process, "name", lambda each: "opencode" if each.pid == host.pid else "other"
        )
    wait = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(wait, executable=program, stdin=subprocess.PIPE) as host:
        assert host.pid in relhyg("clean-cache", "-n", "--format", "json").json["running"]
        assert "OpenCode is running" in relhyg("clean-cache", "-n").out


def test_a_manifest_cannot_drive_the_terminal(home, registry, relhyg):
    registry.publish("demo", "1.1.0")
    home.install("packages", "demo", "1.0.0\x1b]0;x\x07[red]\u202e")
    assert r"1.0.0\x1b]0;x\x07[red]\u202e" in relhyg("clean-cache", "-n").out


def test_a_closed_pipe_does_not_stop_the_work(outdated, spawn):
    entry = outdated("packages")
    child = spawn("clean-cache", "--yes")
    child.stdout.close()
    assert (child.stderr.read(), child.wait(), entry.exists()) == ("", 0, False)
