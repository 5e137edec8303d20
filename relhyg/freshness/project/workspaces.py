"""A project's workspaces, and what their manifests declare."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import globs, jsonc, parsed, yaml
from relhyg.system import files

PEER = "peerDependencies"
KINDS = ("dependencies", "devDependencies", "optionalDependencies", PEER)


class DeclaredDependency(NamedTuple):
    kind: str  # the section of package.json
    name: str
    written: str


class Workspace(NamedTuple):
    path: str  # from the project's root
    manifest: dict[str, Any]
    lines: dict[tuple[str, str], int]  # line numbers, by section and key

    @property
    def name(self) -> str:
        return parsed.text_at(self.manifest, "name") or ""

    def declarations(self) -> Iterator[DeclaredDependency]:
        for kind in KINDS:
            for name, selector in parsed.table(self.manifest, kind).items():
                if not name.startswith("//"):  # By convention, such a key is a comment.
                    yield DeclaredDependency(kind, name, str(selector))


class Project(NamedTuple):
    root: Path
    workspaces: list[Workspace]  # the root first
    pnpm: dict[str, Any]  # pnpm-workspace.yaml
    yarn: dict[str, Any]  # .yarnrc.yml

    @property
    def manifest(self) -> dict[str, Any]:
        return self.workspaces[0].manifest


def locate(path: Path) -> Path:
    """Returns the nearest folder, at or above `path`, that is a package or a pnpm workspace."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    start = path if path.is_dir() else path.parent
    for folder in _folders_up_to_repository(start):
        if (folder / "package.json").is_file() or (folder / "pnpm-workspace.yaml").is_file():
            return folder
    raise UsageError(f"there is no package.json in {path}", "name the project's folder")


def load(folder: Path) -> Project:
    """Returns the outermost project that has `folder` as a workspace, or else its own."""
    _, *parents = _folders_up_to_repository(folder)
    for parent in reversed(parents):
        try:
            project = _read_project(parent)
        except FileError:
            continue  # A broken project further up may have nothing to do with this folder.
        if any(parent / workspace.path == folder for workspace in project.workspaces):
            return project
    return _read_project(folder)


def _folders_up_to_repository(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if os.path.lexists(folder / ".git"):
            return


def _read_project(root: Path) -> Project:
    pnpm = yaml.read(root / "pnpm-workspace.yaml")
    top = _read_workspace(root, ".")
    listed = pnpm.get("packages") or top.manifest.get("workspaces")
    # Only Yarn lets a workspace have workspaces of its own.
    can_nest = os.path.exists(root / "yarn.lock")

    found = {".": top}
    pending = [(".", _patterns(listed))]
    while pending:
        parent, patterns = pending.pop()
        for member in _matching_packages(root / parent, patterns):
            path = posixpath.normpath(f"{parent}/{member}")
            if path in found:
                continue
            workspace = _read_workspace(root, path)
            found[path] = workspace
            if can_nest and not os.path.islink(root / path):  # A link could lead in a circle.
                pending.append((path, _patterns(workspace.manifest.get("workspaces"))))

    yarn = yaml.read(root / ".yarnrc.yml")
    return Project(root, list(found.values()), pnpm, yarn)


def _patterns(listed: object) -> list[str]:
    """Workspaces are given as a list of patterns, or as an object with one under `packages`."""
    if isinstance(listed, dict):
        listed = listed.get("packages")
    return [pattern for pattern in parsed.items(listed) if isinstance(pattern, str)]


def _matching_packages(folder: Path, patterns: list[str]) -> list[str]:
    matched: set[str] = set()
    exclusions = []
    for pattern in patterns:
        if pattern.startswith("!"):
            exclusions.append(pattern.removeprefix("!"))
        else:
            matched.update(globs.find(folder, pattern))

    is_excluded = globs.paths(exclusions)
    packages = []
    for path in sorted(matched):
        if os.path.isfile(folder / path / "package.json") and not is_excluded(path):
            packages.append(path)
    return packages


def _read_workspace(root: Path, path: str) -> Workspace:
    file = root / path / "package.json"
    text = files.read_text(file) or ""
    return Workspace(path, jsonc.parse(text, file), jsonc.inner_lines(text))
