"""Finishes or undoes the swaps of a run that was killed."""

from collections.abc import Sequence
from pathlib import Path

from relhyg.cache.safety import guard, swap, trash
from relhyg.cache.safety.lock import EntryLocks
from relhyg.errors import FileError, RelhygError, describe
from relhyg.hosts.layouts.kind import Site
from relhyg.system.machine import Machine
from relhyg.system.root import Root


def recover(sites: Sequence[Site], machine: Machine) -> list[str]:
    """Returns what went wrong."""
    problems = []
    for root in trash.roots_of(sites):
        for slot in trash.unfinished(root):
            try:
                _settle(slot, root, sites, EntryLocks(sites, machine))
            except (RelhygError, OSError) as error:
                problems.append(f"an interrupted change is still unfinished: {describe(error)}")
    return problems


def _settle(slot: Path, root: Root, sites: Sequence[Site], locks: EntryLocks) -> None:
    pending = swap.read_pending(slot)
    if pending is None:
        return
    by_layout = {site.layout: site for site in sites if site.root.real == root.real}
    site = by_layout.get(pending.layout)
    if site is None:
        raise FileError(slot / trash.PENDING, f"names the unknown layout {pending.layout}")
    if pending.incoming_slot is not None:
        guard.approve(trash.zone_of(root), pending.incoming_slot, must_exist=False)
    with locks.holding(site, pending.key):
        # A run that is alive holds these locks until its note is gone.
        if swap.read_pending(slot) == pending:
            swap.settle(site, slot, pending)
