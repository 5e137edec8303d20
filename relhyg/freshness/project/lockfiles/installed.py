"""Reads versions from node_modules, for a project with no lockfile to read."""

from functools import partial
from pathlib import Path

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import LOCAL, Finder, Locked, Query
from relhyg.npm import spec
from relhyg.npm.resolution import candidates


def read(root: Path) -> Finder:
    return partial(_find, root)


def _find(root: Path, query: Query) -> Locked | None:
    if not spec.is_name(query.name):  # It would become part of a path.
        return None
    for place in candidates(query.name, query.workspace):
        folder = root / place
        try:
            manifest = jsonc.read(folder / "package.json")
        except FileError:
            return None
        if not manifest:
            continue
        if _is_link_to_source(folder):
            return LOCAL
        return Locked(parsed.text_at(manifest, "version"), parsed.text_at(manifest, "name"))
    return None


def _is_link_to_source(folder: Path) -> bool:
    # pnpm and Bun link every package, but into a store that ends in node_modules/[@scope/]name.
    return "node_modules" not in folder.resolve().parts[-3:]
