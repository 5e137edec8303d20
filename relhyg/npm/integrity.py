"""Is an install complete? A doubt counts in its favour."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.hosts.layouts import Site, Style
from relhyg.npm.tree import Manifest, Need, Tree, candidates
from relhyg.system import disk, files

_CONDITIONS = ("bun", "node", "import", "default")
_ENDINGS = (".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json")
_SOURCE_LIMIT = 64 * files.MIB


class Defect(NamedTuple):
    text: str
    folder: Path  # where something is missing


def find_defect(tree: Tree, name: str, site: Site) -> Defect | None:
    place = f"node_modules/{name}"
    folder = tree.root / place
    manifest = tree.manifest(place)
    if manifest is None:
        if not disk.names(folder):
            return Defect("its package folder is empty", folder)
        return Defect("its package.json is missing or damaged", folder)
    if entry := _missing_entry(folder, manifest, site.style):
        entry = posixpath.normpath(entry)
        return Defect(f"its entry file {entry} is missing", (folder / entry).parent)
    for need in _missing_dependencies(tree, place):
        if not need.found_at and _is_supplied_above(need.name, tree, site):
            continue
        parent = need.of.rpartition("node_modules/")[2]
        via = "" if need.of == place else f", which {parent} needs,"
        where = tree.root / (need.found_at or f"node_modules/{need.name}")
        return Defect(f"its dependency {need.name}{via} is missing", where)
    return None


def _is_supplied_above(name: str, tree: Tree, site: Site) -> bool:
    """The host looks in every node_modules on the way up, strays included."""
    above = (f for f in tree.root.parents if f.is_relative_to(site.zone.root.real))
    return any(os.path.isfile(folder / "node_modules" / name / "package.json") for folder in above)


def is_as_installed(defect: Defect, install_root: Path) -> bool:
    """Whether nothing was removed there after the installer wrote package.json, its last step."""
    try:
        folder = next(path for path in (defect.folder, *defect.folder.parents) if path.exists())
        return folder.stat().st_mtime_ns <= (install_root / "package.json").stat().st_mtime_ns
    except OSError:
        return False


def _missing_entry(folder: Path, manifest: Manifest, style: Style) -> str | None:
    exports = manifest.get("exports")
    subpaths = parsed.table(exports)
    has_subpaths = any(key.startswith(".") for key in subpaths)
    fields = (subpaths.get(".") if has_subpaths else exports, manifest.get("main"))
    roots = list(_targets([*fields, manifest.get("module")]))
    root_exists = any(_locate(folder, target) for target in roots)
    loaded = []
    for subpath in () if style.is_flat else ("./server", "./tui"):
        if targets := list(_targets(subpaths.get(subpath))):
            found = next(filter(None, (_locate(folder, target) for target in targets)), None)
            if not found:
                return targets[0]
            loaded.append(found)
    if loaded:
        # The host loads these and not the root, which matters only if they import it.
        needed = (root for root in roots if any(_imports(f, folder / root) for f in loaded))
        return None if root_exists else next(needed, None)
    if roots:
        falls_back = style is not Style.PER_SPEC and exports is None and _locate(folder, "index")
        return None if root_exists or falls_back else roots[0]
    needs_index = not {"exports", "bin", "oc-themes"} & manifest.keys()
    implicit = ("index", "server", "tui")
    return "index.js" if needs_index and not any(_locate(folder, n) for n in implicit) else None


def _targets(export: object) -> Iterator[str]:
    pending = [export]
    while pending:
        value = pending.pop(0)
        if isinstance(value, str) and value.strip() and "\0" not in value:
            yield value.strip()
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += [value.get(condition) for condition in _CONDITIONS]


def _locate(folder: Path, target: str) -> str | None:
    """The file that Bun finds for a target, which may omit its ending or stand for TypeScript."""
    path = os.path.normpath(folder / target.lstrip("/"))
    stems = (path, f"{path}/index", os.path.splitext(path)[0])
    guesses = (path, *(stem + ending for stem in stems for ending in _ENDINGS))
    return next(filter(os.path.isfile, guesses), None)


def _imports(source: str, target: Path) -> bool:
    relative = os.path.relpath(target, os.path.dirname(source)).replace(os.sep, "/")
    relative = relative if relative.startswith("../") else f"./{relative}"
    text = files.read_text(source, _SOURCE_LIMIT) or ""
    spellings = (relative, os.path.splitext(relative)[0])
    return any(f"{quote}{path}{quote}" in text for quote in "\"'" for path in spellings)


def _missing_dependencies(tree: Tree, top: str) -> Iterator[Need]:
    seen = {top}
    pending = [(top, False)]
    doubtful = []
    while pending:
        place, in_bundle = pending.pop()
        manifest = tree.manifest(place) or {}
        for need in tree.needs(place):
            if need.found_at in seen or need.name in parsed.table(manifest, "optionalDependencies"):
                continue
            if need.found_at and tree.is_link(need.found_at):
                continue
            bundled = in_bundle or _is_bundled(manifest, need.name)
            if need.found_at and tree.manifest(need.found_at) is not None:
                seen.add(need.found_at)
                pending.append((need.found_at, bundled))
            elif not bundled and _is_required(manifest, need.name):
                yield need
            elif not parsed.table(manifest, "peerDependenciesMeta", need.name).get("optional"):
                doubtful.append(need)
    # Installers may skip peers and bundled packages: those count only if they were once there.
    unpacked = tree.recorded() if doubtful else {}
    yield from (n for n in doubtful if any(p in unpacked for p in candidates(n.name, n.of)))


def _is_bundled(manifest: Manifest, name: str) -> bool:
    bundle = manifest.get("bundleDependencies") or manifest.get("bundledDependencies")
    return bundle is True or (isinstance(bundle, list | dict) and name in bundle)


def _is_required(manifest: Manifest, name: str) -> bool:
    wanted = parsed.text_at(manifest, "dependencies", name)
    return (
        wanted is not None
        and not wanted.startswith(("file:", "link:", "workspace:", ".", "/"))
        and name not in parsed.table(manifest, "peerDependenciesMeta")
    )
