"""Finds a project's lockfile, and answers which version a declaration is locked at."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.freshness.project.lockfiles import bun, installed, npm, pnpm, yarn
from relhyg.freshness.project.lockfiles.locked import Finder
from relhyg.freshness.project.workspaces import Project
from relhyg.system import files

SIZE_LIMIT = 128 * files.MIB
# With no packageManager the first counts: a package-lock.json is the likeliest stray.
FORMATS = {
    "pnpm-lock.yaml": ("pnpm", pnpm.read),
    "bun.lock": ("bun", bun.read),
    "yarn.lock": ("yarn", yarn.read),
    "npm-shrinkwrap.json": ("npm", npm.read),
    "package-lock.json": ("npm", npm.read),
    "bun.lockb": ("bun", None),
}
_SETTINGS = {
    "pnpm-workspace.yaml": "pnpm",
    "bunfig.toml": "bun",
    ".yarnrc.yml": "yarn",
    ".yarnrc": "yarn",
}


class Lock(NamedTuple):
    source: str | None  # a lockfile's name, node_modules, or None if there is neither
    find: Finder
    manager: str
    manager_version: str | None
    remark: str | None  # why this source, where that is not obvious


def read(project: Project) -> Lock:
    root = project.root
    declared, version = _declared_manager(project)
    present = [name for name in FORMATS if os.path.lexists(root / name)]
    chosen = min(present, key=lambda name: FORMATS[name][0] != declared, default=None)
    implied = (manager for name, manager in _SETTINGS.items() if os.path.lexists(root / name))
    manager, reader = FORMATS[chosen] if chosen else (declared or next(implied, "npm"), None)
    version = version if manager == declared else None
    if chosen and reader:
        find = _finder(root / chosen, reader)
        why = "as packageManager says" if manager == declared else "set packageManager to choose"
        others = ", ".join(name for name in present if name != chosen)
        remark = f"read {chosen} and not {others}; {why}" if others else None
        return Lock(
            chosen, _or_its_own(find, root) if manager == "pnpm" else find, manager, version, remark
        )
    cause = f"{chosen} is binary" if chosen else "there is no lockfile"
    if os.path.isdir(root / "node_modules"):
        remark = f"{cause}, so the versions are those in node_modules"
        return Lock("node_modules", installed.read(root), manager, version, remark)
    remark = f"{cause} and nothing is installed, so no locked version is known; install first"
    return Lock(None, lambda _: None, manager, version, remark)


def _finder(path: Path, reader: Callable[[str, object], Finder]) -> Finder:
    text = (files.read_text(path, SIZE_LIMIT) or "").replace("\r\n", "\n")
    files.refuse_conflict(text, path)
    return reader(text, path)


def _or_its_own(shared: Finder, root: Path) -> Finder:
    """With sharedWorkspaceLockfile off, each of pnpm's workspaces has a lockfile."""

    @cache
    def own(workspace: str) -> Finder:
        path = root / workspace / "pnpm-lock.yaml"
        return _finder(path, pnpm.read) if path.exists() else lambda _: None

    return lambda query: shared(query) or own(query.workspace)(query._replace(workspace="."))


def _declared_manager(project: Project) -> tuple[str | None, str | None]:
    engine = parsed.table(project.manifest, "devEngines", "packageManager")
    written = parsed.text_at(project.manifest, "packageManager")
    name, _, rest = (written or f"{engine.get('name')}@{engine.get('version')}").partition("@")
    version = re.search(r"\d+\.\d+\.\d+", rest)
    known = name in {manager for manager, _ in FORMATS.values()}
    return name if known else None, version[0] if version else None
