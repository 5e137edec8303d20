"""Looks at folders without ever following a link."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

# Set in the reparse tags of junctions and symlinks, but not of cloud placeholders.
_NAME_SURROGATE = 0x20000000


def _is_link(status: os.stat_result) -> bool:
    tag: int = getattr(status, "st_reparse_tag", 0)
    return stat.S_ISLNK(status.st_mode) or bool(tag & _NAME_SURROGATE)


def is_link(path: Path | str) -> bool:
    try:
        return _is_link(os.lstat(path))
    except OSError:
        return False


def is_folder(path: Path | str) -> bool:
    """A real folder: not a link or junction to one."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and not _is_link(status)


def is_absent(path: Path) -> bool:
    """For certain, and not just hidden from this user."""
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False


def is_checkout(path: Path) -> bool:
    return os.path.lexists(path / ".git")


def steps(base: Path, path: Path) -> list[Path]:
    """Each path on the way from `base`, exclusive, down to `path`."""
    parts = path.parts[len(base.parts) :]
    return [base.joinpath(*parts[:count]) for count in range(1, len(parts) + 1)]


def names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def walk(top: Path) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each real folder, parents first, with its content. It needs no stack, however deep."""
    pending = [long_path(top)]
    while pending:
        folder = pending.pop()
        with os.scandir(folder) as listing:
            content = list(listing)
        yield folder, content
        pending += [
            item.path
            for item in content
            if item.is_dir(follow_symlinks=False) and not is_junction(item)
        ]


def size(path: Path) -> int:
    """The bytes that deleting it frees: a file with another hard link frees none."""
    total = 0
    with contextlib.suppress(OSError):
        inside = (item.path for _, content in walk(path) for item in content)
        for status in map(os.lstat, inside if is_folder(path) else [path]):
            total += status.st_size if stat.S_ISREG(status.st_mode) and status.st_nlink < 2 else 0
    return total


def is_junction(item: os.DirEntry[str]) -> bool:
    return sys.platform == "win32" and _is_link(item.stat(follow_symlinks=False))


def long_path(path: Path) -> str:
    """The form that lifts Windows' limit of 260 characters."""
    text = str(path)
    if sys.platform != "win32" or text.startswith("\\\\?\\"):
        return text
    return "\\\\?\\UNC" + text[1:] if text.startswith("\\\\") else "\\\\?\\" + text


def mount_points() -> list[str]:
    """From the mount table, since a bind mount shows in neither `st_dev` nor `ismount`."""
    if sys.platform == "win32":
        return []  # There a mount point is a junction, and so is never entered.
    import psutil

    return [partition.mountpoint for partition in psutil.disk_partitions(all=True)]
