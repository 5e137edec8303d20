"""Finds what lies in a cache beside its entries, and serves nobody."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from relhyg.cache.entry import Entry
from relhyg.hosts.layouts.kind import Leftover, Site
from relhyg.system import disk


def superseded(kept: Sequence[Entry]) -> list[Leftover]:
    """An older generation may be all that works of a broken entry, so those stay whole."""
    found: list[Leftover] = []
    for entry in kept:
        is_in_doubt = entry.link or entry.defect or entry.unreadable
        if entry.is_plugin and not is_in_doubt:
            found += entry.site.kind.superseded(entry.copy)
    return found


def unowned(
    site: Site, staying: Sequence[Entry], going: set[Path], now: datetime
) -> list[Leftover]:
    """What lies inside an entry that is going leaves with it, and is not listed."""
    if not disk.is_folder(site.folder):
        return []
    copies = [entry.copy for entry in staying if entry.site == site]
    found = []
    for leftover in site.kind.leftovers(site, copies, now):
        if going.isdisjoint((site.folder / leftover.key).parents):
            found.append(leftover)
    return found


def owner_key(key: str) -> str:
    """Returns the key of the entry whose lock covers a leftover."""
    parent, _, _ = key.rpartition("/")
    return parent or key
