"""A project's workspaces, and what their manifests declare."""

import contextlib
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import globs, jsonc, parsed, yaml
from relhyg.system import files

KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
PEER = KINDS[-1]


class Workspace(NamedTuple):
    path: str  # from the project's root
    manifest: dict[str, Any]
    lines: dict[tuple[str, str], int]

    @property
    def name(self) -> str:
        return parsed.text_at(self.manifest, "name") or ""

    def declarations(self) -> Iterator[tuple[str, str, str]]:
        """Kind, name and selector."""
        for kind in KINDS:
            for name, selector in parsed.table(self.manifest, kind).items():
                if not name.startswith("//"):  # a comment, by convention
                    yield kind, name, selector if isinstance(selector, str) else str(selector)


class Project(NamedTuple):
    root: Path
    workspaces: list[Workspace]  # the root first
    pnpm: dict[str, Any]  # pnpm-workspace.yaml
    yarn: dict[str, Any]  # .yarnrc.yml

    @property
    def manifest(self) -> dict[str, Any]:
        return self.workspaces[0].manifest


def locate(path: Path) -> Path:
    """The nearest folder with a package.json."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    for folder in _up_to_repository(path if path.is_dir() else path.parent):
        if (folder / "package.json").is_file() or (folder / "pnpm-workspace.yaml").is_file():
            return folder
    raise UsageError(f"there is no package.json in {path}", "name the project's folder")


def load(folder: Path) -> Project:
    """The project that `folder` is the root, or a workspace, of."""
    for above in list(_up_to_repository(folder))[:0:-1]:
        with contextlib.suppress(FileError):  # It may be nothing to do with this folder.
            around = _project(above)
            if any(above / workspace.path == folder for workspace in around.workspaces):
                return around
    return _project(folder)


def _up_to_repository(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if os.path.lexists(each / ".git"):
            return


def _project(root: Path) -> Project:
    pnpm = yaml.read(root / "pnpm-workspace.yaml")
    found = {".": _workspace(root, ".")}
    pending = [(".", pnpm.get("packages") or found["."].manifest.get("workspaces"))]
    can_nest = os.path.exists(root / "yarn.lock")
    while pending:
        parent, listed = pending.pop()
        for member in _members(root / parent, parsed.table(listed).get("packages") or listed):
            path = posixpath.normpath(f"{parent}/{member}")
            if path not in found:
                found[path] = _workspace(root, path)
                if can_nest and not os.path.islink(root / path):
                    pending.append((path, found[path].manifest.get("workspaces")))
    return Project(root, list(found.values()), pnpm, yaml.read(root / ".yarnrc.yml"))


def _members(folder: Path, listed: object) -> list[str]:
    patterns = [each for each in parsed.items(listed) if isinstance(each, str)]
    found = {
        path for each in patterns if not each.startswith("!") for path in globs.find(folder, each)
    }
    is_excluded = globs.paths(each[1:] for each in patterns if each.startswith("!"))
    packages = (path for path in sorted(found) if os.path.isfile(folder / path / "package.json"))
    return [path for path in packages if not is_excluded(path)]


def _workspace(root: Path, path: str) -> Workspace:
    file = root / path / "package.json"
    text = files.read_text(file) or ""
    return Workspace(path, jsonc.parse(text, file), jsonc.inner_lines(text))
