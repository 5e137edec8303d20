"""Inputs past the limits, under a cap on memory and time, and machines in a bad state."""

import os
import signal
import sys
import time

import psutil
import pytest

from tests.support.disk import write
from tests.support.marks import posix
from tests.support.project import lock
from tests.support.registry import library_files, pack
from tests.support.repo import CONFIG, MANIFEST, Repo, note

HUGE = object()
PAST_LIMITS = [
    ("freshness", "package.json", HUGE, "larger than the limit"),
    ("freshness", "package.json", '{"a":' + "[" * 100_000, "nested"),
    ("freshness", "package-lock.json", HUGE, "larger than the limit"),
    ("freshness", "pnpm-lock.yaml", "lockfileVersion: 9\na: " + "[" * 100_000, "nested"),
    ("freshness", "pnpm-workspace.yaml", "a:\n" + "- b\n" * 2_000_000, "limit"),
    ("freshness", "pnpm-workspace.yaml", f"packages: ['{'{a,b}' * 40}']", "limit"),
    ("freshness", ".npmrc", HUGE, "larger than the limit"),
    ("notes lint", "relhyg.toml", "a = " + "[" * 100_000, "nested"),
    ("notes lint", CONFIG, HUGE, "larger than the limit"),
    ("notes lint", note("a"), HUGE, "larger than the limit"),
    ("notes preview", note("a"), ">" * 200_000, "nested"),
    ("notes preview", note("a"), "---\na: " + "[" * 8000 + "\n---\ntext", "nested"),
    ("check-pr --body-file body", "body", HUGE, "larger than the limit"),
    ("check-package a.tgz", "a.tgz", HUGE, "larger than the limit"),
    ("check-package a.tgz", "a.tgz", pack({"package.json": '{"a":' + "[" * 100_000}), "nested"),
    ("check-package a.tgz", "a.tgz", pack({"a" * 2_000_000: ""}), "too large"),
    ("check-package", "package.json", HUGE, "larger than the limit"),
    ("check-release", CONFIG, HUGE, "larger than the limit"),
    ("doctor", "opencode.json", HUGE, "larger than the limit"),
    ("doctor", "opencode.json", '{"plugin": [["a", ' + "[" * 100_000, "nested"),
    ("clean-cache", "opencode.json", HUGE, "larger than the limit"),
    ("clean-cache", "opencode.json", "[" * 100_000, "nested"),
]


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (512 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize(
    ("command", "file", "content", "words"), PAST_LIMITS, ids=range(len(PAST_LIMITS))
)
def test_past_a_limit_comes_a_quick_refusal(project, spawn, command, file, content, words):
    write(project, {"package.json": {}, file: "" if content is HUGE else content})
    if content is HUGE:
        os.truncate(project / file, 2**31)
    run = spawn(*command.split(), preexec_fn=cap)
    output = "".join(run.communicate())
    assert (run.returncode > 0, words in output, "Traceback" in output) == (True, True, False), (
        output
    )


@pytest.mark.parametrize(
    ("file", "depth", "words"),
    [(MANIFEST, 100_000, "nested"), ("package.json", 9_000_000, "larger than the limit")],
)
def test_check_release_refuses_a_file_past_a_limit(repo, released, relhyg, file, depth, words):
    write(repo.path, {file: '{"a":' + "[" * depth})
    result = relhyg("check-release", "--format", "json")
    assert (result.code > 1, words in result.json["error"]) == (True, True)


@pytest.fixture
def released(repo, github, registry):
    """A release that has shipped, and its tarball."""
    github.add_release("v1.0.0", repo.adopt().release("1.0.0"))
    registry.publish_library("demo", "1.0.0")
    settings = '[check-package]\ndisable = ["install", "import", "empty-entry", "load"]\n'
    write(repo.path, {"a.tgz": pack(library_files("demo", "1.0.0")), "relhyg.toml": settings})


@pytest.fixture
def scene(repo, outdated):
    """Each job has something to say. Returns the stale cache entry."""
    lock(repo.path, {"demo": "1.0.0"})
    repo.add("topic")
    return outdated("packages")


@posix
@pytest.mark.parametrize(
    "command", ["clean-cache -y", "trash", "restore -y", "notes preview", "check-pr", "freshness"]
)
def test_a_closed_pipe_is_no_failure(scene, spawn, command):
    assert into_closed_pipe(spawn, command) == ("", 0)


@posix
@pytest.mark.parametrize("command", ["check-package a.tgz", "check-release"])
def test_a_closed_pipe_changes_no_verdict(released, project, registry, spawn, command):
    assert into_closed_pipe(spawn, command) == ("", 0)
    registry.packuments.clear()
    write(project, {"a.tgz": pack(library_files("demo", "1.0.0", main="missing.js"))})
    assert into_closed_pipe(spawn, command) == ("", 1)


def into_closed_pipe(spawn, command):
    """Returns the standard error and the exit code."""
    reader, writer = os.pipe()
    os.close(reader)
    run = spawn(*command.split(), stdout=writer)
    os.close(writer)
    return run.communicate()[1], run.returncode


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["notes preview", "freshness --format json"])
def test_output_that_cannot_be_written_is_an_error(scene, spawn, command):
    with open("/dev/full", "w") as full:
        run = spawn(*command.split(), stdout=full)
    assert (run.communicate()[1], run.returncode) == ("error: No space left on device\n", 3)


def hear_ctrl_c():
    """A test run in the background would pass on that it ignores the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@posix
@pytest.mark.parametrize("command", ["clean-cache -y", "freshness"])
def test_ctrl_c(scene, registry, spawn, command):
    registry.fault = registry.hang
    run = spawn(*command.split(), preexec_fn=hear_ctrl_c)
    while not registry.requests and run.poll() is None:
        time.sleep(0.01)
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=5)[1].strip(), run.returncode, scene.exists()) == (
        "",
        130,
        True,
    )


@posix
def test_ctrl_c_while_waiting_for_a_publish(released, registry, spawn):
    registry.packuments.clear()
    run = spawn("check-release", "--wait", 60, preexec_fn=hear_ctrl_c)
    assert run.stderr.readline().startswith("Waiting")
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=20)[1].strip(), run.returncode) == ("", 130)


@posix
def test_ctrl_c_while_packing_leaves_nothing(project, tmp_path, spawn, monkeypatch):
    npm = "#!/bin/sh\necho $$ > pid.new && mv pid.new pid && exec sleep 60\n"
    write(project, library_files("demo", "1.0.0") | {"bin/npm": npm})
    (project / "bin/npm").chmod(0o755)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("PATH", f"{project / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    run = spawn("check-package", preexec_fn=hear_ctrl_c)
    while not (project / "pid").exists() and run.poll() is None:
        time.sleep(0.01)
    packer = psutil.Process(int((project / "pid").read_text()))
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=20)[1].strip(), run.returncode) == ("", 130)
    assert not packer.is_running() or packer.status() == psutil.STATUS_ZOMBIE
    assert os.listdir(tmp_path / "temp") == []


@posix
def test_a_working_folder_that_is_gone(project, spawn):
    run = spawn("notes", "preview", preexec_fn=project.rmdir)
    assert (run.communicate()[1].count("\n"), run.returncode) == (1, 3)


def test_paths_with_spaces_and_other_scripts(tmp_path, home, registry, relhyg, monkeypatch):
    repo = Repo(tmp_path / "мой проект [1]").adopt({"pkg 包": {"component": "c"}})
    repo.add("größe", package="pkg 包")
    registry.publish_library("a", "1.0.0")
    write(repo.path, {"pkg 包/package.json": {"dependencies": {"a": "1"}}})
    lock(repo.path, {"a": "1.0.0"}, workspaces=["pkg *"])
    monkeypatch.chdir(repo.path / "pkg 包")
    assert relhyg("notes", "preview").out.startswith("## größe")
    assert relhyg("notes", "lint", note("größe")).code == 0
    assert relhyg("freshness", "--format", "json").column("workspace") == {"a": "pkg 包"}
