"""Runs other programs under a timeout, and makes sure that they end when relhyg does."""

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

_running_pids: set[int] = set()
_start_lock = threading.Lock()


class ProcessError(RelhygError):
    """The program is missing, or did not finish."""


class Output(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def find(program: str, env: Mapping[str, str]) -> str | None:
    """Returns the path of a program, or None if it is not on PATH.

    The current folder is not trusted. Windows' own search would start there, and a relative
    entry of PATH would lead there.
    """
    suffixes = (".exe", ".cmd") if sys.platform == "win32" else ("",)
    for folder in env.get("PATH", os.defpath).split(os.pathsep):
        if not os.path.isabs(folder):
            continue
        for suffix in suffixes:
            path = os.path.join(folder, program + suffix)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def run(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float, feed: bytes = b""
) -> Output:
    """Runs a program to its end, with `feed` as its whole input. Any exit code is returned."""
    name, *arguments = argv
    program = find(name, env)
    if program is None:
        raise ProcessError(f"{name} was not found", "install it, or add it to PATH")

    with _start([program, *arguments], cwd, env) as child:
        try:
            _running_pids.add(child.pid)
            stdout, stderr = child.communicate(feed, timeout)
        except subprocess.TimeoutExpired:
            raise ProcessError(f"{name} did not finish within {timeout:.0f} s") from None
        finally:
            _running_pids.discard(child.pid)
            if child.returncode is None:
                _kill_tree(child.pid)
    return Output(child.returncode, stdout, stderr.decode(errors="replace").strip())


def _start(argv: list[str], cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # Under Wine, children that start at the same moment inherit each other's pipes.
    with _start_lock:
        return subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # In a session of its own the child has no terminal to prompt on, and it can be
            # killed together with its own children.
            start_new_session=True,
        )


def kill_all() -> None:
    """Kills the programs that other threads are still waiting for. It is called at exit."""
    for pid in list(_running_pids):
        _kill_tree(pid)


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        _kill_tree_on_windows(pid)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _kill_tree_on_windows(pid: int) -> None:
    """Windows cannot kill a process group, so the descendants are killed one by one."""
    import psutil  # It is slow to import.

    with contextlib.suppress(psutil.Error, OSError):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGTERM)
