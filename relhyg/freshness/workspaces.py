"""A project's workspaces, and what their manifests declare."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg import files, globs, jsonc, yaml
from relhyg.errors import UsageError

KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
PEER = KINDS[-1]


class Workspace(NamedTuple):
    path: str  # from the project's root
    manifest: dict[str, Any]
    lines: dict[tuple[str, str], int]

    @property
    def name(self) -> str:
        return jsonc.text_at(self.manifest, "name") or ""

    def declarations(self) -> Iterator[tuple[str, str, str]]:
        """Kind, name and selector."""
        for kind in KINDS:
            for name, selector in jsonc.table(self.manifest, kind).items():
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
    own = _project(folder)
    for above in list(_up_to_repository(folder))[1:] if len(own.workspaces) == 1 else ():
        around = _project(above, only=folder.relative_to(above).as_posix())
        if len(around.workspaces) > 1:
            return around
    return own


def _up_to_repository(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if os.path.lexists(each / ".git"):
            return


def _project(root: Path, only: str | None = None) -> Project:
    """With `only`, it has members only if that is one of them."""
    top, pnpm = _workspace(root, "."), yaml.read(root / "pnpm-workspace.yaml")
    listed = top.manifest.get("workspaces")
    listed = pnpm.get("packages") or jsonc.table(listed).get("packages") or listed
    patterns = (
        [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    )
    found = {
        path for each in patterns if not each.startswith("!") for path in globs.find(root, each)
    }
    is_excluded = globs.paths(each[1:] for each in patterns if each.startswith("!"))
    paths = [p for p in sorted(found - {"."}) if os.path.isfile(root / p / "package.json")]
    paths = [path for path in paths if not is_excluded(path)]
    members = [_workspace(root, path) for path in paths] if only in (None, *paths) else []
    return Project(root, [top, *members], pnpm, yaml.read(root / ".yarnrc.yml"))


def _workspace(root: Path, path: str) -> Workspace:
    file = root / path / "package.json"
    text = files.read_text(file) or ""
    return Workspace(path, jsonc.parse(text, file), jsonc.inner_lines(text))
