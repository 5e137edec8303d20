"""The only code that moves or deletes anything in a cache. It takes what the guard approved."""

import contextlib
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.safety import guard, journal
from relhyg.cache.safety.guard import Approved, Root
from relhyg.errors import FileError, RelhygError, describe
from relhyg.hosts import lock as locks
from relhyg.hosts.layouts import HOST
from relhyg.system import disk, files

FOLDER = ".relhyg-trash"
KEEP = timedelta(days=14)
_SLOT = re.compile(r"[0-9a-f]{12}")
_RECORD, ENTRY, _LAST_PURGE = "record.json", "entry", "last-purge"
_WORKSHOP_LOCK = "installing"
_SHARING_ERRORS = (5, 32, 33, 145)  # Windows: a virus scanner or an indexer has a file open.


class Slot(NamedTuple):
    path: Path
    record: journal.Record


class Contents(NamedTuple):
    restorable: list[Slot]  # every copy, oldest first
    spent: list[Path]
    problems: list[str]


def zone_of(root: Root) -> guard.Zone:
    def structure(_: Path, path: Path) -> str | None:
        return None if disk.is_folder(path) else f"{path} is not a plain folder"

    return guard.Zone(root, HOST, FOLDER, _SLOT, structure)


def read_slot(path: Path) -> Slot | None:
    """None unless it holds a copy and its record."""
    record = journal.read(path / _RECORD) if disk.is_folder(path) else None
    has_copy = os.path.lexists(path / ENTRY) and not disk.is_link(path / ENTRY)
    return Slot(path, record) if record and has_copy else None


def contents(root: Root) -> Contents:
    folder = zone_of(root).folder
    slots, spent, problems = [], [], []
    for name in filter(_SLOT.fullmatch, disk.names(folder) if disk.is_folder(folder) else ()):
        path = folder / name
        try:
            slot = read_slot(path)
        except FileError as error:
            problems.append(f"{error}; it is left as it is")
            continue
        if slot:
            slots.append(slot)
        elif not (disk.is_folder(path) and locks.is_held(path / _WORKSHOP_LOCK)):
            spent.append(path)
    slots.sort(key=lambda slot: slot.record.purged_at)
    return Contents(slots, spent, problems)


@contextlib.contextmanager
def opened(root: Root) -> Iterator[None]:
    """Makes the trash if need be, and keeps other relhyg runs out of this root."""
    zone = zone_of(root)
    guard.check_depth(root)
    guard.check_parent(zone, zone.folder / "lock")
    zone.folder.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError), open(zone.folder / ".gitignore", "x") as ignore:
        ignore.write("*\n")  # A config folder is often under version control.
    with locks.exclusive(zone.folder / "lock"):
        yield


def new_slot(root: Root, record: journal.Record | None) -> Path:
    """A slot with no record cannot be restored, and the next tidying deletes it."""
    slot = guard.approve(zone_of(root), os.urandom(6).hex(), must_exist=False).path
    slot.mkdir()
    if record:
        journal.write(slot / _RECORD, record)
    return slot


def note_purge(root: Root, now: datetime) -> None:
    """So that `restore` never reaches past the last purge, even if no copy of that is left."""
    files.write_atomically(zone_of(root).folder / _LAST_PURGE, now.isoformat().encode())


def last_purge(root: Root) -> datetime | None:
    with contextlib.suppress(FileError, ValueError):
        noted = files.read_text(zone_of(root).folder / _LAST_PURGE) or ""
        return datetime.fromisoformat(noted).astimezone()
    return None


@contextlib.contextmanager
def workshop(root: Root) -> Iterator[Path]:
    """A place to build an entry in. Other runs tidy it away only after this one has let go."""
    with contextlib.ExitStack() as held:
        with opened(root):
            slot = new_slot(root, None)
            held.enter_context(locks.exclusive(slot / _WORKSHOP_LOCK))
        yield slot / ENTRY


def put(approved: Approved, slot: Path, replacement: Path | None = None) -> None:
    guard.recheck(approved)
    _rename(approved.path, slot / ENTRY)
    if replacement:
        try:
            _rename(replacement, approved.path)
        except BaseException:
            if not os.path.lexists(approved.path):
                _rename(slot / ENTRY, approved.path)
            raise


def take_back(slot: Path, approved: Approved) -> None:
    """Whatever the host has installed in the meantime goes to a slot with no record."""
    guard.recheck(approved)
    guard.approve(zone_of(approved.zone.root), slot.name)
    approved.path.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(approved.path):
        put(approved, new_slot(approved.zone.root, None), slot / ENTRY)
    else:
        _rename(slot / ENTRY, approved.path)


def delete_file(approved: Approved) -> None:
    guard.recheck(approved)
    _unlink(str(approved.path))


def size(root: Root) -> int:
    """Of the copies, without their records."""
    folder = zone_of(root).folder
    slots = filter(_SLOT.fullmatch, disk.names(folder) if disk.is_folder(folder) else ())
    return sum(disk.size(folder / name / ENTRY) for name in slots)


def tidy(root: Root, now: datetime) -> list[str]:
    """Deletes what is expired or left by a killed run. Returns what went wrong."""

    def due(found: Contents) -> list[Path]:
        expired = (slot for slot in found.restorable if now - slot.record.purged_at > KEEP)
        return [*found.spent, *(slot.path for slot in expired)]

    problems = []
    try:
        if due(contents(root)):
            with opened(root):
                for slot in due(contents(root)):
                    try:
                        _erase(guard.approve(zone_of(root), slot.name))
                    except (RelhygError, OSError) as error:
                        problems.append(f"{slot} stays in the trash: {describe(error)}")
    except (RelhygError, OSError) as error:
        problems.append(f"the trash in {root.given} was not tidied: {describe(error)}")
    return problems


def _erase(approved: Approved) -> None:
    # The record goes first, so that a half-deleted copy is never offered for restoring.
    _unlink(str(approved.path / _RECORD))
    folders = []
    for folder, content in disk.walk(approved.path):
        folders.append(folder)
        for item in content:
            if not item.is_dir(follow_symlinks=False) or disk.is_junction(item):
                _unlink(item.path)
    for folder in reversed(folders):
        insist(os.rmdir, folder)


def _unlink(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        insist(os.unlink, path)


def _rename(source: Path, target: Path) -> None:
    insist(lambda path: os.rename(path, target), str(source))


def insist(act: Callable[[str], None], path: str) -> None:
    """Lifts read-only modes, and outwaits the short holds that are usual on Windows."""
    for pause in (0, 0.05, 0.2, 0.5):
        try:
            return act(path)
        except OSError as error:
            shared = getattr(error, "winerror", 0) in _SHARING_ERRORS
            if not shared and (pause or not isinstance(error, PermissionError)):
                raise
            _make_writable(path)
            time.sleep(pause)
    return act(path)


def _make_writable(path: str) -> None:
    # Elsewhere a file's own mode does not matter, and Bun shares it with its cache by hard link.
    own = [path] if disk.is_folder(path) or sys.platform == "win32" else []
    in_trash = [os.path.dirname(path)] if FOLDER in Path(path).parts else []
    for each in (*own, *in_trash):
        if not disk.is_link(each):
            with contextlib.suppress(OSError):
                os.chmod(each, os.stat(each).st_mode | stat.S_IWUSR)
