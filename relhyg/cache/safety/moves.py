"""The only code that moves or deletes anything in a cache.

It takes what the guard approved, and has the guard look again just before it acts.
"""

import contextlib
import os
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path

from relhyg.cache.safety import guard
from relhyg.cache.safety.guard import Approved
from relhyg.system import disk

TRASH = ".relhyg-trash"
_SHARING_ERRORS = (5, 32, 33, 145)  # Windows: a virus scanner or an indexer has a file open.


def move_out(approved: Approved, destination: Path) -> None:
    guard.recheck(approved)
    _rename(approved.path, destination)


def move_in(source: Path, approved: Approved) -> None:
    """Fills a place that is empty."""
    guard.recheck(approved._replace(must_exist=False))
    approved.path.parent.mkdir(parents=True, exist_ok=True)
    _rename(source, approved.path)


def delete_file(approved: Approved) -> None:
    guard.recheck(approved)
    _unlink(str(approved.path))


def erase(approved: Approved, first: str) -> None:
    """Deletes a folder, starting with the file called `first`. It follows no link."""
    guard.recheck(approved)
    _unlink(str(approved.path / first))
    folders = []
    for folder, content in disk.walk(approved.path):
        folders.append(folder)
        for item in content:
            if not item.is_dir(follow_symlinks=False) or disk.is_junction(item):
                _unlink(item.path)
    for folder in reversed(folders):
        retry_if_locked(os.rmdir, folder)


def _unlink(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        retry_if_locked(os.unlink, path)


def _rename(source: Path, target: Path) -> None:
    retry_if_locked(lambda path: os.rename(path, target), str(source))


def retry_if_locked(act: Callable[[str], None], path: str) -> None:
    """Lifts read-only modes, and outwaits the short holds that are usual on Windows."""
    for pause in (0, 0.05, 0.2, 0.5):
        try:
            return act(path)
        except OSError as error:
            is_held = getattr(error, "winerror", 0) in _SHARING_ERRORS
            may_be_read_only = isinstance(error, PermissionError) and pause == 0
            if not is_held and not may_be_read_only:
                raise
            _make_writable(path)
            time.sleep(pause)
    return act(path)


def _make_writable(path: str) -> None:
    paths = []
    # Only on Windows does a file's own mode matter. Bun shares it with its cache by hard link.
    if disk.is_folder(path) or sys.platform == "win32":
        paths.append(path)
    if TRASH in Path(path).parts:
        paths.append(os.path.dirname(path))
    for each in paths:
        if not disk.is_link(each):
            with contextlib.suppress(OSError):
                os.chmod(each, os.stat(each).st_mode | stat.S_IWUSR)
