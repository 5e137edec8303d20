"""The places where a manifest names a file, and the files that they stand for."""

import posixpath
import re
from collections.abc import Iterator, Set
from typing import NamedTuple
from urllib.parse import unquote

from relhyg.formats import parsed
from relhyg.npm.tree import Manifest

# What may be left off a path outside `exports`, in the order in which it is tried.
_SCRIPT_ENDINGS = ("", ".js", ".json", ".node", "/index.js", "/index.json", "/index.node")
_BUNDLER_ENDINGS = (*_SCRIPT_ENDINGS, ".mjs", "/index.mjs")
_TYPE_ENDINGS = ("", ".d.ts", ".ts", "/index.d.ts", "/index.ts")
_FIELDS = {
    "main": _SCRIPT_ENDINGS,
    "module": _BUNDLER_ENDINGS,
    "browser": _BUNDLER_ENDINGS,
    "types": _TYPE_ENDINGS,
    "typings": _TYPE_ENDINGS,
    **dict.fromkeys(("bin", "man", "style", "unpkg", "jsdelivr", "oc-themes"), ("",)),
}
MAX_DEPTH = 32


class Pointer(NamedTuple):
    keys: tuple[str, ...]  # the way to it in the manifest, such as ("exports", ".", "import")
    target: str  # as written

    @property
    def is_mapped(self) -> bool:
        """Whether it is in `exports` or `imports`, where paths are exact and may be patterns."""
        return self.keys[0] in ("exports", "imports")

    @property
    def conditions(self) -> list[str]:
        if not self.is_mapped:
            return []
        return [key for key in self.keys[1:] if not key.startswith((".", "#"))]

    @property
    def label(self) -> str:
        field, *inner = self.keys
        return field + "".join(f'["{key}"]' for key in inner)


def in_manifest(manifest: Manifest) -> Iterator[Pointer]:
    for field in (*_FIELDS, "exports", "imports"):
        for pointer in _below((field,), manifest.get(field)):
            # These two may also map a name to another package.
            may_name_package = field in ("imports", "browser") and len(pointer.keys) > 1
            if pointer.target.startswith("./") or not may_name_package:
                yield pointer


def _below(keys: tuple[str, ...], value: object, depth: int = 0) -> Iterator[Pointer]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, str) and value:
        yield Pointer(keys, value)
    for item in parsed.items(value):
        yield from _below(keys, item, depth + 1)
    for key, item in parsed.table(value).items():
        yield from _below((*keys, key), item, depth + 1)


def files_of(pointer: Pointer, paths: Set[str]) -> list[str]:
    """Returns the packed files that a pointer stands for. Only a pattern gives several."""
    path = normalised(pointer.target)
    if pointer.is_mapped:
        if "*" in path:
            return sorted(fillings(path, paths))
        if pointer.target.endswith("/"):  # An old way to export a whole folder.
            return sorted(each for each in paths if path == "." or each.startswith(f"{path}/"))
        candidates = [unquote(path)]
    else:
        candidates = [posixpath.normpath(path + ending) for ending in _FIELDS[pointer.keys[0]]]
    if pointer.keys[0] in ("types", "typings") or "types" in pointer.conditions:
        # TypeScript looks for the declarations beside a script.
        candidates.append(re.sub(r"\.([cm]?)js$", r".d.\1ts", path))
    return [candidate for candidate in candidates if candidate in paths][:1]


def fillings(pattern: str, paths: Set[str]) -> dict[str, str]:
    """Returns each path that matches, with the text that stands for `*` in it.

    As in Node, that text may hold slashes, and is the same for each `*`.
    """
    stars = pattern.count("*")
    start = pattern.index("*")
    fixed_length = len(pattern) - stars
    found = {}
    for path in paths:
        length = (len(path) - fixed_length) // stars
        filling = path[start : start + length]
        if length > 0 and pattern.replace("*", filling) == path:
            found[path] = filling
    return found


def normalised(target: str) -> str:
    return posixpath.normpath(target.replace("\\", "/"))
