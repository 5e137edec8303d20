"""Subprocesses: an argument list, an explicit folder, a timeout, and no survivors."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError

_running: set[int] = set()
_starting = threading.Lock()


class ProcessError(RelhygError):
    """The program is missing, or did not finish."""


class Output(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def find(program: str, env: Mapping[str, str]) -> str | None:
    """Search PATH alone: Windows' own search starts in the current folder, which is untrusted."""
    suffixes = (".exe", ".cmd") if sys.platform == "win32" else ("",)
    for folder in filter(os.path.isabs, env.get("PATH", os.defpath).split(os.pathsep)):
        for suffix in suffixes:
            path = os.path.join(folder, program + suffix)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def run(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float, feed: bytes = b""
) -> Output:
    program = find(argv[0], env)
    if program is None:
        raise ProcessError(f"{argv[0]} was not found", "install it, or add it to PATH")
    # Its own session has no terminal to prompt on, and can be killed with all its children.
    with _starting:  # Under Wine, children that start together inherit each other's pipes.
        child = subprocess.Popen(
            [program, *argv[1:]],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    with child:
        try:
            _running.add(child.pid)
            stdout, stderr = child.communicate(feed, timeout)
        except subprocess.TimeoutExpired:
            raise ProcessError(f"{argv[0]} did not finish within {timeout:.0f} s") from None
        finally:
            _running.discard(child.pid)
            if child.returncode is None:
                _kill_tree(child.pid)
    return Output(child.returncode, stdout, stderr.decode(errors="replace").strip())


def kill_all() -> None:
    """At exit: other threads may still wait for theirs."""
    for pid in list(_running):
        _kill_tree(pid)


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error, OSError):
            for child in psutil.Process(pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
