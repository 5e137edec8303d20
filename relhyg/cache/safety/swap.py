"""Moves an entry to the trash and another copy into its place, safely against a kill.

That takes up to two renames and four edits of the files that pin an entry. A note in the outgoing
slot says what is intended, and `settle` finishes or undoes it from what it finds on the disk. It
runs at the end of every swap, and at the start of the next run if this one was killed.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from relhyg.cache.safety import guard, journal, moves, pins, trash
from relhyg.cache.safety.journal import Line, Record
from relhyg.hosts.layouts.kind import Site
from relhyg.npm.tree import place_of

FORMAT = 1


class Incoming(NamedTuple):
    """A copy that waits in a slot of the same trash."""

    slot: Path
    lines: tuple[Line, ...] = ()


class Pending(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    layout: str
    key: str
    name: str
    outgoing_lines: list[Line]
    incoming_slot: str | None = None
    incoming_lines: list[Line] = []
    arrives_elsewhere: bool = False  # The entry only makes way for a copy in another layout.


def replace(
    site: Site,
    approved: guard.Approved,
    record: Record,
    incoming: Incoming | None = None,
    *,
    keep: bool = True,
) -> None:
    """`record` describes what is there now, which the trash keeps unless `keep` is false.

    The caller must hold the entry's locks.
    """
    guard.recheck(approved)
    # A leftover's lines pin nothing that a config names, and Bun drops them by itself.
    lines = [] if record.is_leftover else pins.lines_of(site, record.name)
    pending = Pending(layout=site.layout, key=approved.key, name=record.name, outgoing_lines=lines)
    if incoming:
        guard.approve(trash.zone_of(site.root), incoming.slot.name)
        pending.incoming_slot = incoming.slot.name
        pending.incoming_lines = list(incoming.lines)
    is_occupied = os.path.lexists(approved.path)
    if incoming and not (is_occupied or lines or incoming.lines):
        moves.move_in(incoming.slot / trash.ENTRY, approved)
        return

    with_lines = msgspec.structs.replace(record, lines=lines)
    slot = trash.new_slot(site.root, with_lines if keep and is_occupied else None)
    if not incoming and not lines:
        # A single rename needs no note, and so works on a full disk.
        if is_occupied:
            moves.move_out(approved, slot / trash.ENTRY)
        return
    try:
        journal.write(slot / trash.PENDING, pending)
        # The lines go first: an old host cannot start while a line has no folder.
        pins.rewrite(site, slot, drop=lines)
        if is_occupied:
            moves.move_out(approved, slot / trash.ENTRY)
        if incoming:
            moves.move_in(incoming.slot / trash.ENTRY, approved)
    finally:
        settle(site, slot, pending)


@contextlib.contextmanager
def making_way(
    site: Site, approved: guard.Approved, record: Record, incoming_slot: Path
) -> Iterator[None]:
    """Moves an entry to the trash, and back again unless the block empties `incoming_slot`."""
    pending = Pending(
        layout=site.layout,
        key=approved.key,
        name=record.name,
        outgoing_lines=[],
        incoming_slot=incoming_slot.name,
        arrives_elsewhere=True,
    )
    slot = trash.new_slot(site.root, record)
    try:
        journal.write(slot / trash.PENDING, pending)
        moves.move_out(approved, slot / trash.ENTRY)
        yield
    finally:
        settle(site, slot, pending)


def read_pending(slot: Path) -> Pending | None:
    return journal.read(slot / trash.PENDING, Pending, formats=(FORMAT,))


def approve_place(site: Site, key: str, name: str) -> guard.Approved:
    """Approves a place that a copy is to fill, whatever the host has left there."""

    def why_not_replaceable(root: Path, path: Path) -> str | None:
        return site.kind.why_not_replaceable(root, path, name)

    zone = guard.entries_of(site)._replace(why_not=why_not_replaceable)
    return guard.approve(zone, key, must_exist=False)


def settle(site: Site, slot: Path, pending: Pending) -> None:
    """Leaves the entry as it was before the swap or as it was meant to be, with the right lines."""
    path = site.folder / pending.key
    has_left = os.path.lexists(slot / trash.ENTRY)
    if pending.incoming_slot is None:
        lines = [] if has_left else pending.outgoing_lines
    elif _has_arrived(slot.with_name(pending.incoming_slot), path, pending):
        lines = pending.incoming_lines
    elif not has_left or _bring_back(site, slot, pending):
        lines = pending.outgoing_lines
    else:
        lines = []
    if lines and os.path.lexists(path):
        # After a kill the host may have written lines of its own, which are the newer.
        present = {
            (line.file, line.parents, line.key) for line in pins.lines_of(site, pending.name)
        }
        absent = [line for line in lines if (line.file, line.parents, line.key) not in present]
        pins.rewrite(site, slot, add=absent)
    (slot / trash.PENDING).unlink(missing_ok=True)


def _has_arrived(incoming_slot: Path, path: Path, pending: Pending) -> bool:
    if os.path.lexists(incoming_slot / trash.ENTRY):
        return False
    return pending.arrives_elsewhere or os.path.lexists(path)


def _bring_back(site: Site, slot: Path, pending: Pending) -> bool:
    """Returns False if the host has installed the plugin since, so that the old copy stays out."""
    path = site.folder / pending.key
    if os.path.lexists(site.kind.install_root(site.root.real, path) / place_of(pending.name)):
        return False
    approved = approve_place(site, pending.key, pending.name)
    if os.path.lexists(path):  # A failed install leaves an empty entry.
        moves.move_out(approved, trash.new_slot(site.root, None) / trash.ENTRY)
    moves.move_in(slot / trash.ENTRY, approved)
    return True
