"""One workspace's manifest, and what it declares."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed, yaml
from relhyg.system import files

PEER = "peerDependencies"
KINDS = ("dependencies", "devDependencies", "optionalDependencies", PEER)
PACKAGE_JSON = "package.json"
PNPM_MANIFESTS = (PACKAGE_JSON, "package.json5", "package.yaml")  # pnpm reads the first
_YAML_KEY = re.compile(r"""( *)["']?([^\s"':#]+)["']? *:""")


class DeclaredDependency(NamedTuple):
    kind: str  # the section of package.json
    name: str
    written: str


class Workspace(NamedTuple):
    path: str  # from the project's root
    manifest: dict[str, Any]
    lines: dict[tuple[str, str], int]  # line numbers, by section and key
    file: str = PACKAGE_JSON

    @property
    def name(self) -> str:
        return parsed.text_at(self.manifest, "name") or ""

    def declarations(self) -> Iterator[DeclaredDependency]:
        for kind in KINDS:
            for name, selector in parsed.table(self.manifest, kind).items():
                if not name.startswith("//"):  # By convention, such a key is a comment.
                    yield DeclaredDependency(kind, name, str(selector))


def manifest_in(folder: Path, accepted: tuple[str, ...] = PNPM_MANIFESTS) -> str | None:
    """Returns the name of the folder's manifest, or None if it holds no package."""
    for file in accepted:
        if os.path.isfile(folder / file):
            return file
    return None


def read_workspace(root: Path, path: str, file: str) -> Workspace:
    source = root / path / file
    content = files.read_text(source)
    if content is not None and not content.strip():
        raise FileError(source, "is empty")  # It must not pass for a package with no dependencies.
    text = files.with_line_feeds(content or "")
    if not file.endswith(".yaml"):
        manifest = jsonc.parse(text, source)
        _check_sections(manifest, source)
        return Workspace(path, manifest, jsonc.inner_lines(text), file)
    manifest = _merged(yaml.parse(text, source))
    _check_sections(manifest, source)
    for kind in KINDS:
        manifest[kind] = _merged(parsed.table(manifest, kind))
    return Workspace(path, manifest, _yaml_lines(text), file)


def _check_sections(manifest: dict[str, Any], source: Path) -> None:
    """A section of the wrong shape must not pass for an empty one."""
    for kind in KINDS:
        section = manifest.get(kind)
        if section and not isinstance(section, dict):
            raise FileError(source, f"has {kind} that are not an object of names and ranges")


def _merged(table: dict[str, Any]) -> dict[str, Any]:
    """Takes in the mappings that YAML's `<<` refers to. The first to have a key gives its value."""
    merged: dict[str, Any] = {}
    seen = set()
    pending = [table]
    while pending:
        current = pending.pop()
        if id(current) in seen:
            continue
        seen.add(id(current))
        merged = current | merged
        included = current.get("<<")
        tables = included if isinstance(included, list) else [included]
        pending += [each for each in reversed(tables) if isinstance(each, dict)]
    merged.pop("<<", None)
    return merged


def _yaml_lines(text: str) -> dict[tuple[str, str], int]:
    lines: dict[tuple[str, str], int] = {}
    section = ""
    for number, line in enumerate(text.split("\n"), start=1):
        match = _YAML_KEY.match(line)
        if match is None:
            continue
        indent, key = match.groups()
        if indent:
            lines.setdefault((section, key), number)
        else:
            section = key
    return lines
