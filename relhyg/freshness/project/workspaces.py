"""Finds a project's root, its package manager and its workspaces."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import parsed, yaml
from relhyg.freshness.project import manifests, members
from relhyg.freshness.project.lockfiles import formats
from relhyg.freshness.project.manifests import PACKAGE_JSON, PNPM_MANIFESTS, Workspace
from relhyg.freshness.project.manifests import PEER as PEER
from relhyg.npm import manager_version, managers
from relhyg.npm.manager_version import Manager
from relhyg.system.machine import Machine

PNPM_WORKSPACE = "pnpm-workspace.yaml"


class Project(NamedTuple):
    root: Path
    manager: Manager
    workspaces: list[Workspace]  # the root first
    unreadable: dict[str, FileError]  # the other workspaces, by path
    pnpm: dict[str, Any]  # pnpm-workspace.yaml
    yarn: dict[str, Any]  # .yarnrc.yml

    @property
    def manifest(self) -> dict[str, Any]:
        return self.workspaces[0].manifest

    @property
    def paths(self) -> list[str]:
        return [*(workspace.path for workspace in self.workspaces), *self.unreadable]


def locate(path: Path) -> Path:
    """Returns the nearest folder, at or above `path`, that is a package or a pnpm workspace."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    start = path if path.is_dir() else path.parent
    for folder in _folders_up_to_repository(start):
        if _may_be_root(folder):
            return folder
    raise UsageError(f"there is no package.json in {path}", "name the project's folder")


def load(folder: Path, machine: Machine) -> Project:
    """Returns the project that has `folder` as a workspace, or else its own."""
    if os.path.isfile(folder / PNPM_WORKSPACE):
        return _read_project(folder, machine)
    owner = None
    _, *parents = _folders_up_to_repository(folder)
    for parent in filter(_may_be_root, parents):
        try:
            project = _read_project(parent, machine)
        except FileError:
            # If the folder has no lockfile and that project has one, its settings may count too.
            if _is_surely_root(parent) and not formats.present_in(folder):
                raise
            continue
        if any(parent / path == folder for path in project.paths):
            owner = project
            if _is_surely_root(parent):
                break
    return owner or _read_project(folder, machine)


def _may_be_root(folder: Path) -> bool:
    return manifests.manifest_in(folder, (*PNPM_MANIFESTS, PNPM_WORKSPACE)) is not None


def _is_surely_root(folder: Path) -> bool:
    return bool(formats.present_in(folder)) or os.path.isfile(folder / PNPM_WORKSPACE)


def _folders_up_to_repository(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if os.path.lexists(folder / ".git"):
            return


def _read_project(root: Path, machine: Machine) -> Project:
    top = manifests.read_workspace(root, ".", manifests.manifest_in(root) or PACKAGE_JSON)
    manager = manager_version.identify(_manager_name(root, top), root, top.manifest, machine)
    pnpm = yaml.read(root / PNPM_WORKSPACE)
    yarn = yaml.read(root / ".yarnrc.yml")
    patterns = _root_patterns(root, top, pnpm, manager)
    workspaces, unreadable = _read_workspaces(root, top, patterns, manager)
    return Project(root, manager, workspaces, unreadable, pnpm, yarn)


def _manager_name(root: Path, top: Workspace) -> str:
    """A lockfile shows who really installs, so it outranks a manager that has none here."""
    declared = manager_version.declared(top.manifest)
    with_lockfile = [each.manager for each in formats.present_in(root)]
    if declared and (declared.name in with_lockfile or not with_lockfile):
        return declared.name
    if with_lockfile:
        return with_lockfile[0]
    if top.file != PACKAGE_JSON:
        return "pnpm"
    return managers.shown_by_files(root) or "npm"


def _root_patterns(root: Path, top: Workspace, pnpm: dict[str, Any], manager: Manager) -> list[str]:
    """pnpm 12 and Bun each take over the other's list where their own is missing."""
    if manager.name == "pnpm" and (manager.is_below(12) or os.path.exists(root / PNPM_WORKSPACE)):
        return _patterns(pnpm, root / PNPM_WORKSPACE)
    in_manifest = _patterns(top.manifest.get("workspaces"), root / top.file)
    if manager.name == "bun":
        return in_manifest or _patterns(pnpm, root / PNPM_WORKSPACE)
    return in_manifest


def _patterns(listed: object, source: Path) -> list[str]:
    """Workspaces are given as a list of patterns, or as an object with one under `packages`."""
    if isinstance(listed, dict):
        listed = listed.get("packages")
    if listed and not isinstance(listed, list):
        raise FileError(source, "does not give its workspaces as a list")
    return [pattern for pattern in parsed.items(listed) if isinstance(pattern, str)]


def _read_workspaces(
    root: Path, top: Workspace, root_patterns: list[str], manager: Manager
) -> tuple[list[Workspace], dict[str, FileError]]:
    accepted = PNPM_MANIFESTS if manager.name == "pnpm" else (PACKAGE_JSON,)
    is_yarn_1 = manager.name == "yarn" and manager.is_below(2)
    can_nest = manager.name == "yarn" and not is_yarn_1

    found = {".": top}
    unreadable = {}
    pending = [(".", root_patterns)]
    while pending:
        parent, patterns = pending.pop()
        for member in members.matching_folders(root / parent, patterns, manager):
            path = posixpath.normpath(f"{parent}/{member}")
            file = manifests.manifest_in(root / path, accepted)
            if file is None or path in found:
                continue
            try:
                workspace = manifests.read_workspace(root, path, file)
                nested = _nested_patterns(root, workspace) if can_nest else []
            except FileError as error:
                unreadable[path] = error
                continue
            if is_yarn_1 and not (workspace.name and workspace.manifest.get("version")):
                continue  # Yarn 1 warns of such a package, and installs nothing for it.
            found[path] = workspace
            if nested:
                pending.append((path, nested))
    return list(found.values()), unreadable


def _nested_patterns(root: Path, workspace: Workspace) -> list[str]:
    folder = root / workspace.path
    if os.path.islink(folder):
        return []  # A link could lead in a circle.
    return _patterns(workspace.manifest.get("workspaces"), folder / workspace.file)
