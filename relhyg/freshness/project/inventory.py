"""Gathers all that a project depends on, before any registry is asked."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs, parsed
from relhyg.freshness.project import lockfiles, pins, workspaces
from relhyg.freshness.project.declared import ENGINE, Dependency, Resolver
from relhyg.freshness.project.lockfiles import ProjectLock
from relhyg.freshness.project.workspaces import Project, Workspace
from relhyg.npm import spec
from relhyg.repo.checkout import Checkout

HOST_PACKAGES = ("opencode-ai", "@opencode/cli")  # OpenCode 1 and 2


class Inventory(NamedTuple):
    project: Project
    lock: ProjectLock
    dependencies: Sequence[Dependency]
    notices: Sequence[Finding]


def take_inventory(checkout: Checkout, folder: Path, only: Sequence[str]) -> Inventory:
    """Reads the project or workspace in `folder`, and keeps the names that `only` matches."""
    project = workspaces.load(folder)
    lock = lockfiles.read(project)
    notices = []
    if lock.remark:
        notices.append(Finding("lockfile", Severity.NOTICE, lock.remark))

    dependencies = _from_manifests(project, lock, folder, checkout.relative(project.root))
    pinned, missing_pins = pins.find_all(checkout, folder)
    dependencies += pinned
    notices += missing_pins

    if only:
        matches = globs.names(only)
        dependencies = [each for each in dependencies if each.is_matched_by(matches)]
        if not dependencies:
            message = f"no dependency matches {', '.join(only)}"
            notices.append(Finding("only", Severity.NOTICE, message))
    return Inventory(project, lock, dependencies, notices)


def _from_manifests(
    project: Project, lock: ProjectLock, folder: Path, root_in_checkout: str
) -> list[Dependency]:
    resolver = Resolver(project, lock)
    dependencies: list[Dependency] = []
    for workspace in project.workspaces:
        if folder == project.root or folder == project.root / workspace.path:
            path = posixpath.normpath(f"{root_in_checkout}/{workspace.path}/package.json")
            dependencies += resolver.dependencies(workspace, path)
            dependencies += _supported_hosts(workspace, path)
    return dependencies


def _supported_hosts(workspace: Workspace, path: str) -> list[Dependency]:
    """Treats `engines.opencode` as a dependency on the latest release of each host."""
    written = parsed.text_at(workspace.manifest, "engines", "opencode")
    if not written:
        return []
    return [
        Dependency(
            name=package,
            workspace=workspace.path,
            kind=ENGINE,
            written=written,
            spec=spec.resolve(package, "latest"),
            locked=None,
            path=path,
            line=workspace.lines.get(("engines", "opencode")),
        )
        for package in HOST_PACKAGES
    ]
