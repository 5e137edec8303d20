"""Decides which entries Node is to import. An entry is a module that the package offers users."""

from collections.abc import Iterator, Set
from typing import Any, NamedTuple

from relhyg.formats import parsed
from relhyg.release.checks.package import pointers
from relhyg.release.checks.package.contents import PackedContents
from relhyg.release.checks.package.pointers import Pointer

ROOT = "."
# What a host imports. The terminal interface, which imports `./tui`, never runs on Node.
SERVER_SUBPATHS = (ROOT, "./server")
_TERMINAL_SUBPATH = "./tui"
_NODE_CONDITIONS = ("node", "node-addons", "default")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx", ".jsx")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")


class EntryPoint(NamedTuple):
    subpath: str  # such as `.` or `./server`
    file: str  # empty if the manifest offers Node none
    way: str = "import"  # or `require`
    is_from_pattern: bool = False

    @property
    def is_typescript(self) -> bool:
        return self.file.endswith(_TYPESCRIPT)

    def specifier(self, package: str) -> str:
        return package + self.subpath.removeprefix(".")


def of(contents: PackedContents, is_plugin: bool) -> list[EntryPoint]:
    found = _importable(contents, is_plugin)
    if is_plugin and not any(entry.subpath in SERVER_SUBPATHS for entry in found):
        # Bun also reads `module` and the `bun` condition, so the hosts may not notice this.
        found.append(EntryPoint(ROOT, ""))
    return found


def _importable(contents: PackedContents, is_plugin: bool) -> list[EntryPoint]:
    """Returns the entries whose files were packed. A missing file is another rule's matter."""
    programs = set()
    for pointer in pointers.in_manifest(contents.manifest):
        if pointer.keys[0] == "bin":
            programs.add(pointers.normalised(pointer.target))

    return [entry for entry in _offered(contents) if _is_importable(entry, is_plugin, programs)]


def _is_importable(entry: EntryPoint, is_plugin: bool, programs: set[str]) -> bool:
    if is_plugin and entry.subpath == _TERMINAL_SUBPATH:
        return False
    is_for_hosts = is_plugin and entry.subpath in SERVER_SUBPATHS
    if entry.file in programs and not is_for_hosts:
        return False  # Importing a program would run it.
    if entry.file.endswith(_JAVASCRIPT):
        return True
    # TypeScript source counts only as a main entry.
    is_main = is_for_hosts or entry.subpath == ROOT
    return is_main and entry.is_typescript and not entry.file.endswith(_DECLARATIONS)


def _offered(contents: PackedContents) -> Iterator[EntryPoint]:
    exports = contents.manifest.get("exports")
    if exports is None:
        main = parsed.text_at(contents.manifest, "main") or "index.js"
        for file in pointers.files_of(Pointer(("main",), main), contents.paths):
            yield EntryPoint(ROOT, file)
        return

    by_subpath = parsed.table(exports)
    if not any(key.startswith(".") for key in by_subpath):
        by_subpath = {ROOT: exports}
    for subpath, export in by_subpath.items():
        imported = _choose(export, {"import", *_NODE_CONDITIONS})
        required = _choose(export, {"require", *_NODE_CONDITIONS})
        if imported:
            yield from _expand(subpath, imported, "import", by_subpath, contents.paths)
        if required and required != imported:
            yield from _expand(subpath, required, "require", by_subpath, contents.paths)


def _choose(export: object, conditions: Set[str], depth: int = 0) -> str | None:
    """Returns the target that Node takes. It is empty if `null` withholds the export."""
    if export is None:
        return ""
    if isinstance(export, str):
        return export
    if depth > pointers.MAX_DEPTH:
        return None
    options = [value for key, value in parsed.table(export).items() if key in conditions]
    for option in (*options, *parsed.items(export)):
        target = _choose(option, conditions, depth + 1)
        if target is not None:
            return target
    return None


def _expand(
    subpath: str, target: str, way: str, by_subpath: dict[str, Any], paths: Set[str]
) -> Iterator[EntryPoint]:
    path = pointers.normalised(target)
    if "*" not in subpath:
        if path in paths:
            yield EntryPoint(subpath, path, way)
        return
    # A pattern such as `"./*": "./*"` opens the files to users, and does not make them entries.
    if "*" not in path or subpath == target:
        return
    for file, filling in sorted(pointers.fillings(path, paths).items()):
        filled = subpath.replace("*", filling)
        if _key_for(filled, by_subpath) == subpath:
            yield EntryPoint(filled, file, way, is_from_pattern=True)


def _key_for(subpath: str, by_subpath: dict[str, Any]) -> str | None:
    """Node takes an exact key, or else the pattern with the longest text before its `*`."""
    if subpath in by_subpath:
        return subpath
    matching = [key for key in by_subpath if "*" in key and pointers.fillings(key, {subpath})]
    return max(matching, key=lambda key: (key.index("*"), len(key)), default=None)
