"""Finds the file that a loader would import from a package. A doubt counts in its favour."""

import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.npm.tree import Manifest
from relhyg.system import files

_CONDITIONS = ("bun", "node", "import", "default")
_ENDINGS = (".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json")
_SOURCE_LIMIT = 64 * files.MIB


class Loader(NamedTuple):
    """How a program chooses what to import from a package."""

    subpaths: tuple[str, ...]  # the exports that it prefers to the package's root
    falls_back_to_index: bool  # if `main` names a file that is not there


def find_missing(folder: Path, manifest: Manifest, loader: Loader) -> str | None:
    """Returns an entry file that the loader needs and that is not there."""
    loaded = []
    for subpath in loader.subpaths:
        targets = _targets(parsed.table(manifest, "exports").get(subpath))
        if not targets:
            continue
        file = _locate_any(folder, targets)
        if file is None:
            return targets[0]
        loaded.append(file)

    roots = _root_targets(manifest)
    if _locate_any(folder, roots):
        return None
    if loaded:
        # The root is not loaded, so it matters only if these import it.
        return _first_imported(roots, loaded, folder)
    if not roots:
        return _missing_implicit_entry(folder, manifest)
    may_fall_back = loader.falls_back_to_index and manifest.get("exports") is None
    if may_fall_back and _locate(folder, "index"):
        return None
    return roots[0]


def find_server(folder: Path, manifest: Manifest, loader: Loader) -> str | None:
    """Returns the file that the loader imports first, as a path from the package's folder."""
    preferred = [parsed.table(manifest, "exports").get(each) for each in loader.subpaths[:1]]
    file = _locate_any(folder, _targets(preferred) or _root_targets(manifest) or ["index"])
    return Path(os.path.relpath(file, folder)).as_posix() if file else None


def find_empty(folder: Path, manifest: Manifest, loader: Loader) -> Path | None:
    """Returns an entry file that is empty, where that cannot be a harmless placeholder."""
    if manifest.keys() & {"bin", "oc-themes"}:
        return None
    exports = parsed.table(manifest, "exports")
    located = [_locate_any(folder, _targets(exports.get(each))) for each in loader.subpaths]
    loaded = list(filter(None, located))
    root = _locate_any(folder, _root_targets(manifest) or ["index"])
    if root is None:
        entries = loaded
    elif located and located[0]:
        entries = loaded  # The first subpath takes the root's place, though it may import it.
        if not os.path.getsize(root) and _imports(located[0], Path(root)):
            entries = [root]
    else:
        entries = [root, *loaded]
    if not entries or any(map(os.path.getsize, entries)):
        return None
    empty = Path(entries[0])
    return empty if empty.is_relative_to(folder) else None


def _root_targets(manifest: Manifest) -> list[str]:
    export = manifest.get("exports")
    subpaths = parsed.table(export)
    if any(key.startswith(".") for key in subpaths):
        export = subpaths.get(".")
    return _targets([export, manifest.get("main"), manifest.get("module")])


def _missing_implicit_entry(folder: Path, manifest: Manifest) -> str | None:
    if manifest.keys() & {"exports", "bin", "oc-themes"}:
        return None  # A program or a theme needs no entry.
    if _locate_any(folder, ["index", "server", "tui"]):
        return None
    return "index.js"


def _targets(export: object) -> list[str]:
    """Returns the paths in an export, through its lists and conditions."""
    targets = []
    pending = deque([export])
    while pending:
        value = pending.popleft()
        if isinstance(value, list):
            pending.extend(value)
        elif isinstance(value, dict):
            pending.extend(map(value.get, _CONDITIONS))
        elif isinstance(value, str) and value.strip() and "\0" not in value:
            targets.append(value.strip())
    return targets


def _locate_any(folder: Path, targets: list[str]) -> str | None:
    for target in targets:
        if file := _locate(folder, target):
            return file
    return None


def _locate(folder: Path, target: str) -> str | None:
    """Finds a target as Bun does: it may omit its ending, or stand for TypeScript."""
    path = os.path.normpath(folder / target.lstrip("/"))
    if os.path.isfile(path):
        return path
    without_ending, _ = os.path.splitext(path)
    for stem in (path, f"{path}/index", without_ending):
        for ending in _ENDINGS:
            if os.path.isfile(stem + ending):
                return stem + ending
    return None


def _first_imported(targets: list[str], sources: list[str], folder: Path) -> str | None:
    for target in targets:
        if any(_imports(source, folder / target) for source in sources):
            return target
    return None


def _imports(source: str, target: Path) -> bool:
    """Tells whether a source file has the target's relative path in quotes."""
    relative = os.path.relpath(target, os.path.dirname(source)).replace(os.sep, "/")
    if not relative.startswith("../"):
        relative = f"./{relative}"
    without_ending, _ = os.path.splitext(relative)
    text = files.read_text(source, _SOURCE_LIMIT) or ""
    return any(f'"{path}"' in text or f"'{path}'" in text for path in (relative, without_ending))
