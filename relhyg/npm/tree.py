"""An installed `node_modules` tree: its manifests, and who depends on whom.

A place is a package's path from the tree's root, as in lockfiles: `node_modules/a`.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UnreadableFile
from relhyg.formats import jsonc, parsed
from relhyg.npm import resolution, spec
from relhyg.system import disk, files

Manifest = dict[str, Any]
LOCKFILE_LIMIT = 64 * files.MIB
_UNPACKED = "node_modules/.package-lock.json"
_RUNTIME = ("dependencies", "peerDependencies", "optionalDependencies")


def place_of(name: str) -> str:
    """Returns the place of a package at the top of a tree."""
    return f"node_modules/{name}"


def read_manifest(folder: Path | str) -> Manifest | None:
    """Returns None if it is missing or damaged. Raises UnreadableFile if that cannot be told."""
    try:
        return jsonc.read(disk.long_path(f"{folder}/package.json")) or None
    except UnreadableFile:
        raise
    except FileError:
        return None


class Need(NamedTuple):
    """One dependency of one package."""

    name: str
    of: str  # the place of the package that needs it
    found_at: str | None


class Tree:
    """Reads each folder and manifest once, when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = f"{root}/"
        self._listings: dict[str, dict[str, bool]] = {}
        self._manifests: dict[str, Manifest | None] = {}
        self._needs: dict[str, list[Need]] = {}

    def manifest(self, place: str) -> Manifest | None:
        if place not in self._manifests:
            self._manifests[place] = read_manifest(self._prefix + place)
        return self._manifests[place]

    def declared(self) -> dict[str, Any]:
        """Returns what the tree's own package.json asks for. Raises if that is damaged."""
        manifest = jsonc.read(self.root / "package.json")
        return _dependencies(manifest, (*_RUNTIME, "devDependencies"))

    def declared_if_readable(self) -> dict[str, Any]:
        """A host rebuilds a damaged package.json of its own, so that one declares nothing."""
        try:
            return self.declared()
        except FileError:
            return {}

    def recorded(self, lockfile: str = _UNPACKED) -> dict[str, Any]:
        """Returns the packages of a lockfile; by default those that npm really unpacked."""
        try:
            return parsed.table(jsonc.read(self.root / lockfile, LOCKFILE_LIMIT), "packages")
        except FileError:
            return {}

    def once_installed(self) -> set[str]:
        """Returns the places that npm's or Bun's record shows to have been filled."""
        places = set(self.recorded())
        places.update(map(place_of, self.recorded("bun.lock")))
        return places

    def recorded_commit(self, name: str) -> str | None:
        """Returns the commit from which a git dependency was installed."""
        for lockfile in (_UNPACKED, "package-lock.json"):
            address = parsed.text_at(self.recorded(lockfile), place_of(name), "resolved")
            if match := re.search(r"#([0-9a-f]{40,64})\b", address or ""):
                return match[1]
        return None

    def download_addresses(self) -> list[str]:
        addresses = []
        for lockfile in ("package-lock.json", _UNPACKED, "bun.lock"):
            for record in self.recorded(lockfile).values():
                if isinstance(record, list) and len(record) > 1:  # Bun's form
                    addresses.append(str(record[1]))
                elif resolved := parsed.text_at(record, "resolved"):
                    addresses.append(resolved)
        return addresses

    def needs(self, place: str) -> list[Need]:
        if place not in self._needs:
            names = filter(spec.is_name, _dependencies(self.manifest(place), _RUNTIME))
            self._needs[place] = [Need(name, place, self._resolve(name, place)) for name in names]
        return self._needs[place]

    def is_link(self, place: str) -> bool:
        folder, _, name = place.rpartition("/")
        return self._listing(folder).get(name, False)

    def reachable(self, places: Iterable[str]) -> set[str]:
        """Returns these places and all that they need, directly or not. No link is entered."""
        seen = set(places)
        pending = list(seen)
        while pending:
            place = pending.pop()
            if self.is_link(place):
                continue
            for need in self.needs(place):
                if need.found_at and need.found_at not in seen:
                    seen.add(need.found_at)
                    pending.append(need.found_at)
        return seen

    def unmet(self, top: str) -> set[str]:
        """Returns the names that a package, or one that it needs, may seek outside the tree."""
        # A bundle may import what its manifest lists only for development.
        names = set(parsed.table(self.manifest(top), "devDependencies"))
        for place in self.reachable([top]):
            names.update(need.name for need in self.needs(place) if not need.found_at)
        return names

    def _resolve(self, name: str, place: str) -> str | None:
        for candidate in resolution.candidates(name, place):
            folder, _, base = candidate.rpartition("/")
            if base in self._listing(folder):
                return candidate
        return None

    def _listing(self, folder: str) -> dict[str, bool]:
        """Returns each name in a folder, and whether it is a link."""
        if folder in self._listings:
            return self._listings[folder]
        listing = {}
        try:
            with os.scandir(disk.long_path(self._prefix + folder)) as content:
                for item in content:
                    listing[item.name] = item.is_symlink() or disk.is_junction(item)
        except (FileNotFoundError, NotADirectoryError):
            pass
        self._listings[folder] = listing
        return listing


def _dependencies(manifest: Manifest | None, kinds: Iterable[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for kind in kinds:
        found |= parsed.table(manifest, kind)
    return found
