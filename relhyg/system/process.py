"""Runs other programs under a timeout, and makes sure that they end when relhyg does."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_running_pids: set[int] = set()
START_LOCK = threading.Lock()
_is_exiting = threading.Event()


class ProcessError(RelhygError):
    """The program is missing, or did not finish."""


class Output(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def without_colour(output: str) -> str:
    """Some programs colour their errors even in a file or a pipe."""
    return _COLOUR.sub("", output)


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
            stdout, stderr = _communicate(child, feed, timeout)
        except subprocess.TimeoutExpired:
            _kill_tree(child.pid)
            raise ProcessError(f"{name} did not finish within {timeout:.0f} s") from None
        except BaseException:
            _kill_tree(child.pid)
            raise
        finally:
            _running_pids.discard(child.pid)
    return Output(child.returncode, stdout, stderr.decode(errors="replace").strip())


def _start(argv: list[str], cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # Under Wine, children that start at the same moment inherit each other's pipes.
    with START_LOCK:
        if _is_exiting.is_set():
            raise ProcessError("relhyg is exiting")
        child = subprocess.Popen(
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
        _running_pids.add(child.pid)
    return child


def _communicate(
    child: subprocess.Popen[bytes], feed: bytes, timeout: float
) -> tuple[bytes, bytes]:
    if sys.platform != "win32":
        return child.communicate(feed, timeout)
    from relhyg.system import parallel  # Elsewhere many runs need no threads.

    # There a write to a pipe has no timeout, and Ctrl-C does not end a wait for one.
    wait = parallel.begin(lambda: child.communicate(feed), time.monotonic() + timeout)
    try:
        return wait()
    except TimeoutError:
        raise subprocess.TimeoutExpired(child.args, timeout) from None


def kill_all(search: bool = False) -> None:
    """Kills the programs that other threads still wait for, and lets none start. Called at exit.

    An interruption can come between a program's start and our note of it. So then `search` asks
    the system for all of relhyg's children, which is too slow to do after every run.
    """
    with START_LOCK:
        _is_exiting.set()
    pids = set(_running_pids)
    if search:
        pids.update(_descendants(os.getpid()))
    for pid in pids:
        _kill_tree(pid)


def _kill_tree(pid: int) -> None:
    """Kills a program with its process group, and the descendants that have left that group."""
    for member in (pid, *_descendants(pid)):
        if sys.platform == "win32":
            with contextlib.suppress(OSError):
                os.kill(member, signal.SIGTERM)  # On Windows this cannot be caught.
        else:
            with contextlib.suppress(OSError):
                os.killpg(member, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.kill(member, signal.SIGKILL)


def _descendants(pid: int) -> list[int]:
    import psutil  # It is slow to import.

    try:
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    except (psutil.Error, OSError):
        return []
