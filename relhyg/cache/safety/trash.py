"""The trash: a folder in each root, from which a purge can be undone.

A slot is a folder in the trash. It holds one copy, and the record that describes it.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.safety import guard, journal, moves
from relhyg.errors import FileError, RelhygError, describe
from relhyg.hosts.layouts import shapes
from relhyg.hosts.layouts.kind import Site
from relhyg.system import disk, locks
from relhyg.system.root import Root

FOLDER = moves.TRASH
KEEP = timedelta(days=14)
ENTRY = "entry"
PENDING = "pending.json"  # is in a slot while `swap` is at work on it
_RECORD = "record.json"
_LAST_PURGE = "last-purge"
_STAGING_LOCK = "installing"
_SLOT = re.compile(r"[0-9a-f]{12}")


class Slot(NamedTuple):
    path: Path
    record: journal.Record


class Contents(NamedTuple):
    restorable: list[Slot]  # every copy, oldest first
    spent: list[Path]  # slots with nothing to restore
    unreadable: list[Path]  # slots whose record is damaged, or from a newer relhyg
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
    record = journal.read_record(path / _RECORD)
    has_copy = os.path.lexists(path / ENTRY) and not disk.is_link(path / ENTRY)
    if record and has_copy:
        return Slot(path, record)
    return None


def contents(root: Root, now: datetime) -> Contents:
    found = Contents([], [], [], [])
    for path in _slot_paths(root):
        try:
            slot = read_slot(path)
        except FileError as error:
            found.unreadable.append(path)
            found.problems.append(f"{error}; it is left as it is")
            continue
        if slot is None:
            if not _is_being_built(path):
                found.spent.append(path)
            continue
        found.restorable.append(slot)
        if not slot.record.has_plausible_date(now):
            date = slot.record.purged_at.date()
            advice = "its copy stays until you run `relhyg trash --empty`"
            found.problems.append(f"{path / _RECORD}: {date} cannot be its date; {advice}")
    found.restorable.sort(key=lambda slot: slot.record.order)
    return found


def unfinished(root: Root) -> list[Path]:
    """Returns the slots of swaps that are under way, or that a killed run left."""
    slots = filter(disk.is_folder, _slot_paths(root))
    return [slot for slot in slots if os.path.lexists(slot / PENDING)]


def size(root: Root) -> int:
    """Returns the bytes of the copies, without their records."""
    return sum(disk.size(slot / ENTRY) for slot in _slot_paths(root))


@contextlib.contextmanager
def opened(root: Root) -> Iterator[None]:
    """Makes the trash if need be, and keeps other relhyg runs out of this root."""
    zone = zone_of(root)
    guard.check_depth(root)
    guard.check_parent(zone, zone.folder / "lock")
    zone.folder.mkdir(exist_ok=True)
    # A config folder is often under version control. A full disk must not stop the emptying.
    with contextlib.suppress(OSError), open(zone.folder / ".gitignore", "x") as ignore:
        ignore.write("*\n")
    with locks.exclusive(zone.folder / "lock"):
        yield


def new_slot(root: Root, record: journal.Record | None) -> Path:
    """A slot with no record cannot be restored, and the next tidying deletes it."""
    slot = guard.approve(zone_of(root), os.urandom(6).hex(), must_exist=False).path
    slot.mkdir()
    if record:
        journal.write(slot / _RECORD, record)
    return slot


@contextlib.contextmanager
def staging_slot(root: Root) -> Iterator[Path]:
    """Yields a slot to build an entry in. Other runs leave it alone until this one lets go."""
    with contextlib.ExitStack() as held:
        with opened(root):
            slot = new_slot(root, None)
            held.enter_context(locks.exclusive(slot / _STAGING_LOCK))
        yield slot


def next_run(roots: Sequence[Root], now: datetime) -> int:
    """Returns a number above that of every run so far, whatever the clock has done since."""
    numbers = [0]
    for root in roots:
        numbers += [slot.record.run for slot in contents(root, now).restorable]
        if last := last_purge(root):
            numbers.append(last[0])
    return max(numbers) + 1


def note_purge(root: Root, run: int, now: datetime) -> None:
    """Keeps `restore` from reaching past the last purge, even if no copy of that is left."""
    journal.write(zone_of(root).folder / _LAST_PURGE, journal.LastPurge(run=run, purged_at=now))


def last_purge(root: Root) -> journal.Order | None:
    return journal.read_last_purge(zone_of(root).folder / _LAST_PURGE)


def tidy(root: Root, now: datetime) -> list[str]:
    """Deletes what has expired or was left by a killed run. Returns what went wrong."""
    try:
        found = contents(root, now)
        if not _due(found, now):
            return found.problems
        with opened(root):
            found = contents(root, now)  # Another run may have been quicker.
            return found.problems + _erase_all(root, _due(found, now))
    except (RelhygError, OSError) as error:
        return [f"the trash in {root.given} was not tidied: {describe(error)}"]


def erase(root: Root, slots: Sequence[Path]) -> list[str]:
    """Deletes slots before their time. Returns what went wrong."""
    try:
        with opened(root):
            return _erase_all(root, [slot for slot in slots if os.path.lexists(slot)])
    except (RelhygError, OSError) as error:
        return [f"the trash in {root.given} was not emptied: {describe(error)}"]


def _slot_paths(root: Root) -> list[Path]:
    folder = zone_of(root).folder
    if not disk.is_folder(folder):
        return []
    return [folder / name for name in disk.names(folder) if _SLOT.fullmatch(name)]


def _is_being_built(slot: Path) -> bool:
    return disk.is_folder(slot) and locks.is_held(slot / _STAGING_LOCK)


def _due(found: Contents, now: datetime) -> list[Path]:
    due = list(found.spent)
    for path, record in found.restorable:
        if record.has_plausible_date(now) and now - record.purged_at > KEEP:
            due.append(path)
    return due


def _erase_all(root: Root, slots: Sequence[Path]) -> list[str]:
    if pending := unfinished(root):
        # Any slot may be one of the two that the swap still needs.
        note = pending[0] / PENDING
        return [
            f"nothing leaves the trash while a change is unfinished; to give it up, delete {note}"
        ]
    problems = []
    for slot in slots:
        try:
            approved = guard.approve(zone_of(root), slot.name)
            # The record goes first, so that a half-deleted copy is never offered for restoring.
            moves.erase(approved, first=_RECORD)
        except (RelhygError, OSError) as error:
            problems.append(f"{slot} stays in the trash: {describe(error)}")
    return problems
