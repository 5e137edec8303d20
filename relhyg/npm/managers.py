"""Finds the project that a package's folder belongs to, and that project's package manager."""

from pathlib import Path
from typing import NamedTuple

from relhyg.npm import manager_version, tree

_MANAGER_BY_FILE = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "yarn.lock": "yarn",
    ".yarnrc.yml": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "bunfig.toml": "bun",
    ".yarnrc": "yarn",
}


class ManagedFolder(NamedTuple):
    root: Path  # where the manager's settings are
    manager: str


def around(folder: Path, top: Path) -> ManagedFolder:
    """Returns the nearest folder, up to `top`, that declares a manager or has one's files."""
    candidates = [folder, *(each for each in folder.parents if each.is_relative_to(top))]
    for each in candidates:
        manager = _manager_in(each)
        if manager:
            return ManagedFolder(each, manager)
    for each in candidates:
        if "workspaces" in (tree.read_manifest(each) or {}):
            return ManagedFolder(each, "npm")
    for each in candidates:
        if (each / ".npmrc").exists():
            return ManagedFolder(each, "npm")
    return ManagedFolder(folder, "npm")


def _manager_in(folder: Path) -> str | None:
    declared = manager_version.declared(tree.read_manifest(folder) or {})
    if declared:
        return declared.name
    return shown_by_files(folder)


def shown_by_files(folder: Path) -> str | None:
    """Returns the manager whose lockfile or settings are in the folder."""
    for name, manager in _MANAGER_BY_FILE.items():
        if (folder / name).exists():
            return manager
    return None
