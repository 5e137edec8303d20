"""Private temporary folders. One that a killed run left behind is removed by the next."""

import contextlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from relhyg.system import disk, locks
from relhyg.system.machine import Machine

_PREFIX = "relhyg-scratch-"
_LOCK = "in-use"
_SECONDS_TO_LOCK = 5  # A folder this new may be about to be locked.


@contextlib.contextmanager
def folder(machine: Machine) -> Iterator[Path]:
    parent = _parent(machine)
    _remove_abandoned(parent)
    path = Path(os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)))
    try:
        with locks.exclusive(path / _LOCK):
            yield path
    finally:
        _remove(path)


def _parent(machine: Machine) -> Path:
    """Prefers a place with no node_modules above it, from which Node would take packages."""
    named = [machine.env.get(variable) for variable in ("TMPDIR", "TEMP", "TMP")]
    usable = []
    for candidate in filter(None, [*named, "/tmp", "/var/tmp"]):
        if os.path.isabs(candidate) and os.path.isdir(candidate) and os.access(candidate, os.W_OK):
            usable.append(Path(os.path.realpath(candidate)))
    for path in usable:
        if not any(os.path.exists(each / "node_modules") for each in (path, *path.parents)):
            return path
    return usable[0] if usable else Path(tempfile.gettempdir())


def _remove_abandoned(parent: Path) -> None:
    for path in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            status = path.lstat()
            is_ours = not hasattr(os, "getuid") or status.st_uid == os.getuid()
            has_had_time = (
                path / _LOCK
            ).exists() or time.time() - status.st_mtime > _SECONDS_TO_LOCK
            if is_ours and disk.is_folder(path) and has_had_time and _is_unused(path):
                _remove(path)


def _is_unused(path: Path) -> bool:
    # Its owner makes the lock's file a moment before it locks it.
    if locks.is_held(path / _LOCK):
        return False
    time.sleep(0.05)
    return not locks.is_held(path / _LOCK)


def _remove(path: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(disk.long_path(path), ignore_errors=True)
        if os.path.lexists(path):
            _make_all_writable(path)
            shutil.rmtree(disk.long_path(path), ignore_errors=True)


def _make_all_writable(path: Path) -> None:
    """A plugin may leave read-only files, and an overlay leaves a folder that nobody may enter."""
    with contextlib.suppress(OSError):
        for _, content in disk.walk(path):
            for item in content:
                if not disk.is_link(item.path):
                    os.chmod(item.path, stat.S_IRWXU)
