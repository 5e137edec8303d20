"""Looks at folders without ever following a link."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

# Set in the reparse tags of junctions and symlinks, but not of cloud placeholders.
_NAME_SURROGATE = 0x20000000
_LONG_PATH_PREFIX = "\\\\?\\"


def _is_link(status: os.stat_result) -> bool:
    tag: int = getattr(status, "st_reparse_tag", 0)
    return stat.S_ISLNK(status.st_mode) or bool(tag & _NAME_SURROGATE)


def is_link(path: Path | str) -> bool:
    """Tells whether this is a symbolic link or a Windows junction."""
    try:
        return _is_link(os.lstat(path))
    except OSError:
        return False


def is_folder(path: Path | str) -> bool:
    """Tells whether this is a real folder, and not a link or junction to one."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and not _is_link(status)


def is_absent(path: Path) -> bool:
    """Tells whether nothing is there. A path that this user may not look at is not absent."""
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False


def is_checkout(path: Path) -> bool:
    return os.path.lexists(path / ".git")


def steps(base: Path, path: Path) -> list[Path]:
    """Returns each path on the way down to `path`, starting just below `base`."""
    found = []
    current = base
    for part in path.parts[len(base.parts) :]:
        current = current / part
        found.append(current)
    return found


def names(folder: Path) -> list[str]:
    """Returns the sorted names in a folder, or none if there is no such folder."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def walk(top: Path) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Yields each real folder with its content, parents first.

    It does not recurse, so no tree is too deep for it.
    """
    pending = [long_path(top)]
    while pending:
        folder = pending.pop()
        with os.scandir(folder) as listing:
            content = list(listing)
        yield folder, content
        for item in content:
            if item.is_dir(follow_symlinks=False) and not is_junction(item):
                pending.append(item.path)


def size(path: Path) -> int:
    """Returns the bytes that deleting a file or folder frees, as far as they can be counted."""
    total = 0
    with contextlib.suppress(OSError):
        if not is_folder(path):
            return _bytes_freed(path)
        for _, content in walk(path):
            for item in content:
                total += _bytes_freed(item.path)
    return total


def _bytes_freed(path: Path | str) -> int:
    status = os.lstat(path)
    has_other_hard_links = status.st_nlink > 1
    if has_other_hard_links or not stat.S_ISREG(status.st_mode):
        return 0
    return status.st_size


def is_junction(item: os.DirEntry[str]) -> bool:
    return sys.platform == "win32" and _is_link(item.stat(follow_symlinks=False))


def long_path(path: Path | str) -> str:
    """Returns the path in the form that lifts Windows' limit of 260 characters."""
    text = str(path)
    if sys.platform != "win32" or text.startswith(_LONG_PATH_PREFIX) or not os.path.isabs(text):
        return text
    text = os.path.normpath(text)  # After the prefix, Windows takes `/` and `..` literally.
    if text.startswith("\\\\"):  # a network share
        return _LONG_PATH_PREFIX + "UNC" + text[1:]
    return _LONG_PATH_PREFIX + text


def mount_points() -> list[str]:
    """Reads the mount table, since a bind mount shows in neither `st_dev` nor `ismount`."""
    if sys.platform == "win32":
        return []  # There a mount point is a junction, and so is never entered.
    import psutil  # It is slow to import.

    return [partition.mountpoint for partition in psutil.disk_partitions(all=True)]
