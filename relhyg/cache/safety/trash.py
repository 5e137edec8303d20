"""The only code that moves or deletes anything in a cache. It takes what the guard approved.

The trash is a folder in each root. A slot is a folder in it, with one copy and its record.
"""

import contextlib
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.safety import guard, journal
from relhyg.cache.safety.guard import Approved
from relhyg.errors import FileError, RelhygError, describe
from relhyg.hosts.layouts import shapes
from relhyg.hosts.layouts.kind import Site
from relhyg.system import disk, files, locks
from relhyg.system.root import Root

FOLDER = ".relhyg-trash"
KEEP = timedelta(days=14)
_SLOT = re.compile(r"[0-9a-f]{12}")
ENTRY = "entry"
_RECORD = "record.json"
_LAST_PURGE = "last-purge"
_STAGING_LOCK = "installing"
_SHARING_ERRORS = (5, 32, 33, 145)  # Windows: a virus scanner or an indexer has a file open.


class Slot(NamedTuple):
    path: Path
    record: journal.Record


class Contents(NamedTuple):
    restorable: list[Slot]  # every copy, oldest first
    spent: list[Path]  # slots with nothing to restore
    problems: list[str]


def roots_of(sites: Sequence[Site]) -> list[Root]:
    """Returns each root that may have a trash, once."""
    by_path = {site.root.real: site.root for site in sites}
    return [root for root in by_path.values() if root.given.is_absolute()]


def zone_of(root: Root) -> guard.Zone:
    return guard.Zone(
        root, root.given.name, FOLDER, _SLOT, lambda _, path: shapes.why_not_a_folder(path)
    )


def read_slot(path: Path) -> Slot | None:
    """Returns None unless it holds a copy and its record."""
    if not disk.is_folder(path):
        return None
    record = journal.read(path / _RECORD)
    has_copy = os.path.lexists(path / ENTRY) and not disk.is_link(path / ENTRY)
    if record and has_copy:
        return Slot(path, record)
    return None


def contents(root: Root) -> Contents:
    slots = []
    spent = []
    problems = []
    for path in _slot_paths(root):
        try:
            slot = read_slot(path)
        except FileError as error:
            problems.append(f"{error}; it is left as it is")
            continue
        if slot:
            slots.append(slot)
        elif not _is_being_built(path):
            spent.append(path)
    slots.sort(key=lambda slot: slot.record.purged_at)
    return Contents(slots, spent, problems)


def _slot_paths(root: Root) -> list[Path]:
    folder = zone_of(root).folder
    if not disk.is_folder(folder):
        return []
    return [folder / name for name in disk.names(folder) if _SLOT.fullmatch(name)]


def _is_being_built(slot: Path) -> bool:
    return disk.is_folder(slot) and locks.is_held(slot / _STAGING_LOCK)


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
def staging_folder(root: Root) -> Iterator[Path]:
    """A place to build an entry in. Other runs tidy it away only after this one has let go."""
    with contextlib.ExitStack() as held:
        with opened(root):
            slot = new_slot(root, None)
            held.enter_context(locks.exclusive(slot / _STAGING_LOCK))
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
    """Returns the bytes of the copies, without their records."""
    return sum(disk.size(slot / ENTRY) for slot in _slot_paths(root))


def tidy(root: Root, now: datetime) -> list[str]:
    """Deletes what has expired or was left by a killed run. Returns what went wrong."""
    try:
        if not _due(root, now):
            return []
        with opened(root):
            return _erase_all(root, _due(root, now))  # Another run may have been quicker.
    except (RelhygError, OSError) as error:
        return [f"the trash in {root.given} was not tidied: {describe(error)}"]


def _due(root: Root, now: datetime) -> list[Path]:
    found = contents(root)
    expired = [slot.path for slot in found.restorable if now - slot.record.purged_at > KEEP]
    return found.spent + expired


def _erase_all(root: Root, slots: list[Path]) -> list[str]:
    problems = []
    for slot in slots:
        try:
            _erase(guard.approve(zone_of(root), slot.name))
        except (RelhygError, OSError) as error:
            problems.append(f"{slot} stays in the trash: {describe(error)}")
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
    if FOLDER in Path(path).parts:
        paths.append(os.path.dirname(path))
    for each in paths:
        if not disk.is_link(each):
            with contextlib.suppress(OSError):
                os.chmod(each, os.stat(each).st_mode | stat.S_IWUSR)
