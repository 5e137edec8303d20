"""Tells whether an installed package is complete. A doubt counts in its favour."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.npm import entry_files, resolution
from relhyg.npm.entry_files import Loader
from relhyg.npm.tree import Manifest, Need, Tree, place_of
from relhyg.system import disk

_LOCAL_SELECTORS = ("file:", "link:", "workspace:", ".", "/")


class Defect(NamedTuple):
    text: str
    place: Path  # the folder that lacks something, or the file that is empty
    file: Path | None = None  # what is missing, if only the published tarball showed it


def find_defect(tree: Tree, name: str, loader: Loader, ceiling: Path) -> Defect | None:
    """A dependency also counts as present in a `node_modules` above the tree, up to `ceiling`."""
    place = place_of(name)
    folder = tree.root / place
    manifest = tree.manifest(place)
    if manifest is None:
        if not disk.names(folder):
            return Defect("its package folder is empty", folder)
        return Defect("its package.json is missing or damaged", folder)
    if missing := entry_files.find_missing(folder, manifest, loader):
        file = posixpath.normpath(missing)
        return Defect(f"its entry file {file} is missing", (folder / file).parent)
    if empty := entry_files.find_empty(folder, manifest, loader):
        return Defect(f"its entry file {empty.relative_to(folder).as_posix()} is empty", empty)
    for need in _missing_dependencies(tree, place):
        if need.found_at or not _is_supplied_above(need.name, tree, ceiling):
            return _dependency_defect(need, tree, place)
    return None


def is_as_installed(defect: Defect, install_root: Path) -> bool:
    """Tells whether nothing was removed there after the installer's last step, package.json."""
    path = defect.place
    try:
        while not path.exists():
            path = path.parent
        installed_at = (install_root / "package.json").stat().st_mtime_ns
        return path.stat().st_mtime_ns <= installed_at
    except OSError:
        return False


def _dependency_defect(need: Need, tree: Tree, top: str) -> Defect:
    folder = tree.root / (need.found_at or place_of(need.name))
    if need.of == top:
        return Defect(f"its dependency {need.name} is missing", folder)
    _, _, parent = need.of.rpartition("node_modules/")
    return Defect(f"its dependency {need.name}, which {parent} needs, is missing", folder)


def _is_supplied_above(name: str, tree: Tree, ceiling: Path) -> bool:
    for folder in tree.root.parents:
        manifest = folder / place_of(name) / "package.json"
        if folder.is_relative_to(ceiling) and os.path.isfile(manifest):
            return True
    return False


def _missing_dependencies(tree: Tree, top: str) -> Iterator[Need]:
    doubtful = []
    for need, in_a_bundle in _unmet_needs(tree, top):
        manifest = tree.manifest(need.of) or {}
        if not in_a_bundle and _is_required(manifest, need.name):
            yield need
        elif not parsed.table(manifest, "peerDependenciesMeta", need.name).get("optional"):
            doubtful.append(need)
    if not doubtful:
        return
    # Installers may skip peers and bundled packages: those count only if they were once there.
    unpacked = tree.once_installed()
    for need in doubtful:
        if not unpacked.isdisjoint(resolution.candidates(need.name, need.of)):
            yield need


def _unmet_needs(tree: Tree, top: str) -> Iterator[tuple[Need, bool]]:
    """Yields each need below `top` that has no manifest, and whether it is part of a bundle."""
    seen = {top}
    pending = [(top, False)]
    while pending:
        place, is_in_bundle = pending.pop()
        manifest = tree.manifest(place) or {}
        optional = parsed.table(manifest, "optionalDependencies")
        for need in tree.needs(place):
            if need.found_at in seen or need.name in optional:
                continue
            in_a_bundle = is_in_bundle or is_bundled(manifest, need.name)
            if need.found_at is None:
                yield need, in_a_bundle
            elif tree.is_link(need.found_at):
                continue
            elif tree.manifest(need.found_at) is None:
                yield need, in_a_bundle
            else:
                seen.add(need.found_at)
                pending.append((need.found_at, in_a_bundle))


def is_bundled(manifest: Manifest, name: str) -> bool:
    bundle = manifest.get("bundleDependencies") or manifest.get("bundledDependencies")
    if isinstance(bundle, list | dict):
        return name in bundle
    return bundle is True


def _is_required(manifest: Manifest, name: str) -> bool:
    selector = parsed.text_at(manifest, "dependencies", name)
    if selector is None or selector.startswith(_LOCAL_SELECTORS):
        return False
    return name not in parsed.table(manifest, "peerDependenciesMeta")
