"""Chooses a project's lockfile, and answers which version a declaration is locked at."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relhyg.freshness.project.lockfiles import formats, installed
from relhyg.freshness.project.lockfiles.formats import SHRINKWRAP, LockfileFormat, LockfileReader
from relhyg.freshness.project.lockfiles.locked import Finder, Locked, Lockfile, Query
from relhyg.freshness.project.workspaces import Project
from relhyg.npm import manager_version
from relhyg.system import files

SIZE_LIMIT = 128 * files.MIB


class ProjectLock(NamedTuple):
    """Where a project's locked versions come from, and which package manager it uses."""

    source: str | None  # a lockfile's name, node_modules, or None if there is neither
    find: Finder
    manager: str
    manager_version: str | None
    remark: str | None  # why this source was used, where that is not obvious
    stray_workspaces: tuple[str, ...] = ()  # those that only the lockfile has


def read(project: Project) -> ProjectLock:
    root = project.root
    manager = project.manager
    present = formats.present_in(root)
    usable = [each for each in present if each.manager == manager.name]
    if not usable:
        return _without_lockfile(project, "there is no lockfile")
    if usable[0].file == SHRINKWRAP and manager.is_at_least(12):
        del usable[0]
    if not usable:
        return _without_lockfile(project, f"npm {manager.version} ignores {SHRINKWRAP}")
    chosen = usable[0]
    if chosen.read is None:
        return _without_lockfile(project, f"{chosen.file} is binary")

    lockfile = _read_lockfile(root / chosen.file, chosen.read)
    find = lockfile.find
    if chosen.per_workspace:
        find = _with_workspace_lockfiles(find, root, chosen.file, chosen.read)
    remark = _why_chosen(project, chosen, present)
    strays = tuple(sorted(lockfile.workspaces_besides(set(project.paths))))
    return ProjectLock(chosen.file, find, manager.name, manager.version, remark, strays)


def _why_chosen(
    project: Project, chosen: LockfileFormat, present: list[LockfileFormat]
) -> str | None:
    others = [each for each in present if each != chosen]
    if not others:
        return None
    declared = manager_version.declared(project.manifest)
    if all(each.manager == chosen.manager for each in others):
        why = f"so does {chosen.manager} {project.manager.version or ''}".rstrip()
    elif declared and declared.name == chosen.manager:
        why = "as packageManager says"
    else:
        why = "set packageManager to choose"
    return f"read {chosen.file} and not {', '.join(each.file for each in others)}; {why}"


def _without_lockfile(project: Project, cause: str) -> ProjectLock:
    name, version = project.manager
    if os.path.isdir(project.root / "node_modules"):
        remark = f"{cause}, so the versions are those in node_modules"
        return ProjectLock("node_modules", installed.read(project.root), name, version, remark)
    consequence = "the declared ranges are compared with the latest releases"
    if formats.present_in(project.root):
        consequence = "no locked version is known; install first"
    remark = f"{cause} and nothing is installed, so {consequence}"
    return ProjectLock(None, _find_nothing, name, version, remark)


def _find_nothing(_query: Query) -> None:
    return None


def _read_lockfile(path: Path, reader: LockfileReader) -> Lockfile:
    text = files.with_line_feeds(files.read_text(path, SIZE_LIMIT) or "")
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
        return _read_lockfile(path, reader).find

    def find(query: Query) -> Locked | None:
        locked = find_shared(query)
        if locked is not None:
            return locked
        find_own = finder_of(query.workspace)
        return find_own(query._replace(workspace="."))

    return find
