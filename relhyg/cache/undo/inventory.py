"""Lists what the trash holds, and empties it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.safety import trash
from relhyg.cache.safety.journal import Record
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Site
from relhyg.system import disk
from relhyg.system.root import Root


class TrashItem(NamedTuple):
    host: Host
    root: Root
    slot: Path
    record: Record | None  # None if it is damaged, or from a newer relhyg
    size: int
    expires_at: datetime | None  # None if its date is not known


class TrashInventory(NamedTuple):
    items: list[TrashItem]  # newest first
    roots: list[Root]
    problems: list[str]

    @property
    def size(self) -> int:
        return sum(item.size for item in self.items)


def take(sites: Sequence[Site], now: datetime) -> TrashInventory:
    inventory = TrashInventory([], trash.roots_of(sites), [])
    hosts = {site.root: site.host for site in sites}
    for root in inventory.roots:
        contents = trash.contents(root, now)
        inventory.problems.extend(contents.problems)
        records: dict[Path, Record | None] = dict(reversed(contents.restorable))
        records |= dict.fromkeys(contents.unreadable)
        for slot, record in records.items():
            expires_at = None
            if record and record.has_plausible_date(now):
                expires_at = record.purged_at + trash.KEEP
            size = disk.size(slot / trash.ENTRY)
            inventory.items.append(TrashItem(hosts[root], root, slot, record, size, expires_at))
    return inventory


def empty(inventory: TrashInventory, now: datetime) -> list[str]:
    """Deletes the listed copies, and none that came since. Returns what went wrong.

    It writes nothing, so it works on a full disk.
    """
    problems = []
    for root in inventory.roots:
        slots = [item.slot for item in inventory.items if item.root == root]
        slots += trash.contents(root, now).spent
        if slots:
            problems += trash.erase(root, slots)
    return problems
