"""Signals, and streams that are closed or broken."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.disk import write
from tests.support.marks import posix
from tests.support.project import lock

SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"]
# It starts one child in its own process group and one that leaves it, and then waits.
STUCK_PROGRAM = """#!{python}
import os, subprocess, time
children = [subprocess.Popen(["sleep", "60"], start_new_session=own) for own in (False, True)]
with open("{folder}/pids", "a") as file:
    print(os.getpid(), *(child.pid for child in children), file=file)
time.sleep(60)
"""


def default_signals():
    for name in SIGNALS:
        signal.signal(getattr(signal, name), signal.SIG_DFL)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def scene(repo, outdated):
    lock(repo.path, {"demo": "1.0.0"})
    repo.add("topic")
    return outdated("packages")


@posix
@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize(
    ("program", "command", "key"),
    [
        ("npm", "clean-cache -y --reinstall", "entries"),
        ("opencode", "clean-cache -y --host-version 1.19.5", "entries"),
        ("opencode", "doctor --host-version 1.19.5", "plugins"),
        ("git", "notes preview", "fragments"),
    ],
)
def test_a_signal_gives_a_document_and_ends_all_children(
    scene, spawn, tmp_path, monkeypatch, name, program, command, key
):
    folder = tmp_path / "bin"
    write(folder, {program: STUCK_PROGRAM.format(python=sys.executable, folder=folder), "pids": ""})
    (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    run = spawn(*command.split(), "--format", "json", preexec_fn=default_signals)
    wait_until((folder / "pids").read_text)
    run.send_signal(getattr(signal, name))

    document = json.loads(run.communicate(timeout=30)[0])
    assert (run.returncode, document["error"], document[key]) == (130, "interrupted", [])
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    wait_until(lambda: all(map(is_gone, pids)))
    assert scene.exists()


@posix
def test_an_ignored_hangup_stays_ignored(scene, registry, spawn):
    def hang_up(_request):
        run.send_signal(signal.SIGHUP)

    registry.fault = hang_up
    run = spawn(
        "clean-cache", "-n", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    assert ("1.1.0" in run.communicate()[0], run.returncode) == (True, 0)


def run_command(body, before=""):
    """Runs the real entry point on a command whose body is the given lines."""
    script = f"""
import os, signal, sys, types
from relhyg.cli import app, invocation
HANG_UP = signal.SIGBREAK if os.name == "nt" else signal.SIGHUP
def probe():
    {before}
    with invocation.invoked("json") as run:
        {body}
sys.modules["relhyg.cli.commands.probe"] = types.SimpleNamespace(probe=probe)
app.COMMANDS = ("probe",)
for number in (signal.SIGTERM, HANG_UP):
    signal.signal(number, signal.SIG_DFL)
app.main()
"""
    command = [sys.executable, "-c", script, "probe"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_signal_during_start_up_gives_a_document():
    done = run_command("run.out.json({})", before="signal.raise_signal(signal.SIGTERM)")
    assert (done.returncode, json.loads(done.stdout)["error"]) == (130, "interrupted")


def test_a_signal_after_the_document_adds_no_second_one():
    done = run_command("run.out.json({}); signal.raise_signal(signal.SIGTERM)")
    assert (done.returncode, json.loads(done.stdout)) == (130, {"schema": 1})


def test_a_second_signal_does_not_cut_the_clean_up_short():
    done = run_command("""try: signal.raise_signal(HANG_UP)
        finally: signal.raise_signal(signal.SIGTERM); run.err.line("cleaned up")""")
    assert (done.returncode, done.stderr) == (130, "cleaned up\n")


def test_the_report_of_a_bug_is_masked(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "s3cret-value")
    done = run_command("raise KeyError(os.environ['GH_TOKEN'])")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (3, "KeyError: '***'")


@posix
@pytest.mark.parametrize("closed", [(0,), (1,), (2,), (0, 1, 2)], ids=str)
@pytest.mark.parametrize(
    ("command", "code"), [("--help", 0), ("notes preview --format json", 0), ("clean-cache", 2)]
)
def test_closed_streams_change_no_exit_code(scene, spawn, closed, command, code):
    run = spawn(*command.split(), preexec_fn=lambda: os.closerange(closed[0], closed[-1] + 1))
    assert ("Traceback" in "".join(run.communicate()), run.returncode) == (False, code)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_streams_that_cannot_be_written(spawn):
    with open("/dev/full", "w") as full:
        helping = spawn("--help", stdout=full)
        failing = spawn("freshness", "--registry", "no", "--format", "json", stderr=full)
    assert (helping.communicate()[1], helping.returncode) == ("error: No space left on device\n", 3)
    assert ("error" in json.loads(failing.communicate()[0]), failing.returncode) == (True, 2)
