"""What lies in a cache beside its entries, and serves nobody."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.entry import Entry
from relhyg.cache.safety import guard
from relhyg.cache.scan import MAX_NESTING
from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.hosts import structure
from relhyg.hosts.layouts import Site, Style
from relhyg.npm.tree import Tree, read_manifest
from relhyg.system import disk

STAGING_SECONDS = 3600  # as OpenCode's own clean-up
_STAGING = re.compile(r"\.staging-(\d{1,16})-[\w-]+", re.ASCII)
_STRAYS = ("node_modules", "bun.lock", "package-lock.json")


class Leftover(NamedTuple):
    site: Site
    key: str
    name: str
    version: str | None
    reason: str


def zone_of(site: Site) -> guard.Zone:
    if site.style is Style.GENERATIONS:
        names = re.compile(rf"(?:{site.zone.names.pattern})/(?:\d+|{_STAGING.pattern})", re.ASCII)
        return site.zone._replace(names=names, structure=structure.superseded)
    strays = _STRAYS if site.style is Style.PER_SPEC else ()
    names = re.compile("|".join(map(re.escape, strays)) or "(?!)")
    return site.zone._replace(names=names, structure=structure.stray)


def owner(key: str) -> str:
    """The entry whose lock covers it."""
    return key.rpartition("/")[0] or key


def generations(kept: Sequence[Entry]) -> Iterator[Leftover]:
    for entry in kept:
        is_sound = entry.is_plugin and not (entry.link or entry.defect or entry.unreadable)
        if entry.site.style is Style.GENERATIONS and is_sound:
            for folder in structure.generations(entry.path)[:-1]:
                package = folder / "node_modules" / entry.name
                if not any(map(disk.is_link, disk.steps(entry.path, package))):
                    version = parsed.text_at(read_manifest(package), "version")
                    key = f"{entry.key}/{folder.name}"
                    yield Leftover(
                        entry.site, key, entry.name, version, "a newer generation replaced it"
                    )


def unowned(
    site: Site, kept: Sequence[Entry], going: set[Path], now: datetime
) -> Iterator[Leftover]:
    if not disk.is_folder(site.zone.folder):
        return
    if site.style is Style.GENERATIONS:
        for key in _abandoned_staging(site, going, now):
            yield Leftover(site, key, owner(key), None, "an install that was cut short left it")
    elif site.style is Style.PER_SPEC:
        for name in _STRAYS:
            path = site.zone.folder / name
            is_used = name == "node_modules" and any(
                _borrows(e, path) for e in kept if e.site is site
            )
            if os.path.lexists(path) and not disk.is_link(path) and not is_used:
                yield Leftover(site, name, name, None, "a plugin that updates itself left it")


def _abandoned_staging(site: Site, going: set[Path], now: datetime) -> Iterator[str]:
    pending = disk.names(site.zone.folder)
    while pending:
        key = pending.pop()
        path = site.zone.folder / key
        if not disk.is_folder(path) or disk.is_checkout(path) or path in going:
            continue
        if staging := _STAGING.fullmatch(path.name):
            begun = min(int(staging[1]) / 1000, path.lstat().st_mtime)
            if "/" in key and now.timestamp() - begun > STAGING_SECONDS:
                yield key
        elif "node_modules" not in (inside := disk.names(path)) and key.count("/") < MAX_NESTING:
            pending += [f"{key}/{name}" for name in inside]


def _borrows(entry: Entry, stray: Path) -> bool:
    """Whether it may find a dependency only there. A doubt counts as yes."""
    if not disk.is_folder(stray):
        return False
    tree = Tree(entry.install_root)
    try:
        places = tree.reachable([f"node_modules/{entry.name}"])
        unmet = [need.name for place in places for need in tree.needs(place) if not need.found_at]
        unmet += parsed.table(tree.manifest(f"node_modules/{entry.name}"), "devDependencies")
        return any(os.path.lexists(stray / name) for name in unmet)
    except (FileError, OSError):
        return True
