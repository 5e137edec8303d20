"""File locks that the system releases however the process ends."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from relhyg.errors import RelhygError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

OTHER_RUN_SECONDS = 30.0


class Busy(RelhygError):
    """Someone else holds the lock."""


def wait_for(attempt: Callable[[], bool], seconds: float) -> bool:
    """Repeats an attempt until it succeeds. Returns False if the time runs out first."""
    deadline = time.monotonic() + seconds
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True


@contextlib.contextmanager
def exclusive(path: Path, patience: float = OTHER_RUN_SECONDS) -> Iterator[None]:
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
    descriptor = os.open(path, flags, 0o600)
    try:
        if not wait_for(lambda: _try_to_lock(descriptor), patience):
            raise Busy("busy: another relhyg is working on this cache", "try again")
        yield
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    if not os.path.lexists(path):
        return False
    try:
        with exclusive(path, patience=0):
            return False
    except (Busy, OSError):
        return True


def _try_to_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
