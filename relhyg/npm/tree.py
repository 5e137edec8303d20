"""An installed `node_modules` tree: its manifests and who depends on whom."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UnreadableFile
from relhyg.formats import jsonc, parsed
from relhyg.npm import spec
from relhyg.system import disk, files

Manifest = dict[str, Any]
LOCKFILE_LIMIT = 64 * files.MIB
_RUNTIME = ("dependencies", "peerDependencies", "optionalDependencies")


def read_manifest(folder: Path | str) -> Manifest | None:
    """None if it is missing or damaged; raises UnreadableFile if that cannot be told."""
    try:
        return jsonc.read(f"{folder}/package.json") or None
    except UnreadableFile:
        raise
    except FileError:
        return None


class Need(NamedTuple):
    """One dependency of one package. Places are as in lockfiles: `node_modules/a`."""

    name: str
    of: str
    found_at: str | None


class Tree:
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
        """What the tree's own package.json asks for."""
        manifest = jsonc.read(self.root / "package.json")
        kinds = (*_RUNTIME, "devDependencies")
        return {k: v for kind in kinds for k, v in parsed.table(manifest, kind).items()}

    def recorded(self, lockfile: str = "node_modules/.package-lock.json") -> dict[str, Any]:
        """The packages of a lockfile; by default those that npm really unpacked."""
        try:
            return parsed.table(jsonc.read(self.root / lockfile, LOCKFILE_LIMIT), "packages")
        except FileError:
            return {}

    def needs(self, place: str) -> list[Need]:
        if place not in self._needs:
            manifest = self.manifest(place)
            names = {name: None for kind in _RUNTIME for name in parsed.table(manifest, kind)}
            self._needs[place] = [
                Need(name, place, self._resolve(name, place))
                for name in filter(spec.is_name, names)
            ]
        return self._needs[place]

    def is_link(self, place: str) -> bool:
        folder, _, name = place.rpartition("/")
        return not self._listing(folder).get(name, True)

    def reachable(self, places: Iterable[str]) -> set[str]:
        seen = set(places)
        pending = list(seen)
        while pending:
            place = pending.pop()
            for need in () if self.is_link(place) else self.needs(place):
                if need.found_at and need.found_at not in seen:
                    seen.add(need.found_at)
                    pending.append(need.found_at)
        return seen

    def _resolve(self, name: str, place: str) -> str | None:
        for candidate in candidates(name, place):
            folder, _, base = candidate.rpartition("/")
            if base in self._listing(folder):
                return candidate
        return None

    def _listing(self, folder: str) -> dict[str, bool]:
        """Each name in a folder, and whether it is no link."""
        if folder not in self._listings:
            try:
                with os.scandir(self._prefix + folder) as content:
                    listing = {i.name: not (i.is_symlink() or disk.is_junction(i)) for i in content}
            except (FileNotFoundError, NotADirectoryError):
                listing = {}
            self._listings[folder] = listing
        return self._listings[folder]


def candidates(name: str, place: str) -> Iterator[str]:
    """Where Node looks for a dependency of the package at `place`, nearest first."""
    while place:
        yield f"{place}/node_modules/{name}"
        place = place.rpartition("/node_modules/")[0]
    yield f"node_modules/{name}"
