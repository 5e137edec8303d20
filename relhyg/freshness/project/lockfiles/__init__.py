"""Finds a project's lockfile, and answers which version a declaration is locked at.

To support another lockfile, write a module with a `read` function and add it to `FORMATS`.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.freshness.project.lockfiles import bun, installed, npm, pnpm, yarn
from relhyg.freshness.project.lockfiles.locked import Finder, Locked, Query
from relhyg.freshness.project.workspaces import Project
from relhyg.system import files

SIZE_LIMIT = 128 * files.MIB

# Takes a lockfile's text, and its path for use in errors.
LockfileReader = Callable[[str, object], Finder]


class LockfileFormat(NamedTuple):
    file: str
    manager: str
    read: LockfileReader | None  # None if the format is binary
    per_workspace: bool = False  # whether a workspace can have such a file of its own


# Without a packageManager the first that exists is read. npm's come late, as a
# package-lock.json is the likeliest to have been left by mistake.
FORMATS = (
    LockfileFormat("pnpm-lock.yaml", "pnpm", pnpm.read, per_workspace=True),
    LockfileFormat("bun.lock", "bun", bun.read),
    LockfileFormat("yarn.lock", "yarn", yarn.read),
    LockfileFormat("npm-shrinkwrap.json", "npm", npm.read),
    LockfileFormat("package-lock.json", "npm", npm.read),
    LockfileFormat("bun.lockb", "bun", None),
)
_MANAGER_BY_SETTINGS_FILE = {
    "pnpm-workspace.yaml": "pnpm",
    "bunfig.toml": "bun",
    ".yarnrc.yml": "yarn",
    ".yarnrc": "yarn",
}


class ProjectLock(NamedTuple):
    """Where a project's locked versions come from, and which package manager it uses."""

    source: str | None  # a lockfile's name, node_modules, or None if there is neither
    find: Finder
    manager: str
    manager_version: str | None
    remark: str | None  # why this source was used, where that is not obvious


def read(project: Project) -> ProjectLock:
    root = project.root
    declared, version = _declared_manager(project)
    present = [each for each in FORMATS if os.path.lexists(root / each.file)]
    if not present:
        manager = declared or _manager_from_settings_files(root)
        return _without_lockfile(root, manager, version, "there is no lockfile")

    of_declared_manager = [each for each in present if each.manager == declared]
    if of_declared_manager:
        chosen = of_declared_manager[0]
        why = "as packageManager says"
    else:
        chosen = present[0]
        why = "set packageManager to choose"
        version = None  # It is the version of some other manager.
    if chosen.read is None:
        return _without_lockfile(root, chosen.manager, version, f"{chosen.file} is binary")

    find = _read_lockfile(root / chosen.file, chosen.read)
    if chosen.per_workspace:
        find = _with_workspace_lockfiles(find, root, chosen.file, chosen.read)
    remark = None
    if len(present) > 1:
        others = ", ".join(each.file for each in present if each != chosen)
        remark = f"read {chosen.file} and not {others}; {why}"
    return ProjectLock(chosen.file, find, chosen.manager, version, remark)


def _without_lockfile(root: Path, manager: str, version: str | None, cause: str) -> ProjectLock:
    if os.path.isdir(root / "node_modules"):
        remark = f"{cause}, so the versions are those in node_modules"
        return ProjectLock("node_modules", installed.read(root), manager, version, remark)
    remark = f"{cause} and nothing is installed, so no locked version is known; install first"
    return ProjectLock(None, _find_nothing, manager, version, remark)


def _find_nothing(_query: Query) -> None:
    return None


def _read_lockfile(path: Path, reader: LockfileReader) -> Finder:
    text = files.read_text(path, SIZE_LIMIT) or ""
    text = text.replace("\r\n", "\n")
    files.refuse_conflict(text, path)
    return reader(text, path)


def _with_workspace_lockfiles(
    find_shared: Finder, root: Path, file: str, reader: LockfileReader
) -> Finder:
    """Falls back on a workspace's own lockfile, as with pnpm's sharedWorkspaceLockfile off."""

    @cache
    def finder_of(workspace: str) -> Finder:
        path = root / workspace / file
        if not path.exists():
            return _find_nothing
        return _read_lockfile(path, reader)

    def find(query: Query) -> Locked | None:
        locked = find_shared(query)
        if locked is not None:
            return locked
        find_own = finder_of(query.workspace)
        return find_own(query._replace(workspace="."))

    return find


def _declared_manager(project: Project) -> tuple[str | None, str | None]:
    """Returns the manager that package.json names, if it is a known one, and its version."""
    written = parsed.text_at(project.manifest, "packageManager")
    if not written:
        engine = parsed.table(project.manifest, "devEngines", "packageManager")
        written = f"{engine.get('name')}@{engine.get('version')}"
    name, _, wanted = written.partition("@")
    if name not in {each.manager for each in FORMATS}:
        return None, None
    version = re.search(r"\d+\.\d+\.\d+", wanted)
    if version is None:
        return name, None
    return name, version[0]


def _manager_from_settings_files(root: Path) -> str:
    for file, manager in _MANAGER_BY_SETTINGS_FILE.items():
        if os.path.lexists(root / file):
            return manager
    return "npm"
