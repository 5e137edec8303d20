"""Gathers all that a project depends on, before any registry is asked."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs, parsed
from relhyg.freshness.project import pins, workspaces
from relhyg.freshness.project.declared import ENGINE, Dependency, Resolver
from relhyg.freshness.project.ignore_list import ignored_by_manager
from relhyg.freshness.project.lockfiles import choice
from relhyg.freshness.project.lockfiles.choice import ProjectLock
from relhyg.freshness.project.manifests import KINDS, Workspace
from relhyg.freshness.project.workspaces import Project
from relhyg.npm import spec
from relhyg.repo.checkout import Checkout

HOST_PACKAGES = ("opencode-ai", "@opencode/cli")  # OpenCode 1 and 2


class Inventory(NamedTuple):
    project: Project
    lock: ProjectLock
    dependencies: Sequence[Dependency]
    notices: Sequence[Finding]
    ignored: Mapping[str, str]  # why the package manager leaves a name alone

    @property
    def named_registries(self) -> dict[str, set[str]]:
        """Gives each package the names of its registries. The usual one has the empty name."""
        names: dict[str, set[str]] = {}
        for each in self.dependencies:
            if each.spec.package:
                names.setdefault(each.spec.package, set()).add(each.registry_name)
        return names


def take_inventory(checkout: Checkout, folder: Path, only: Sequence[str]) -> Inventory:
    """Reads the project or workspace in `folder`, and keeps the names that `only` matches."""
    project = workspaces.load(folder, checkout.machine)
    for path, error in project.unreadable.items():
        if _is_reported(project, path, folder):
            raise error
    lock = choice.read(project)
    notices = []
    if lock.remark:
        notices.append(Finding("lockfile", Severity.NOTICE, lock.remark))
    if folder == project.root:
        notices += _stray_workspaces(lock, checkout.relative(project.root))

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
    ignored = ignored_by_manager(
        project, {each.name for each in dependencies if each.kind in KINDS}
    )
    return Inventory(project, lock, dependencies, notices, ignored)


def _is_reported(project: Project, workspace: str, folder: Path) -> bool:
    return folder in (project.root, project.root / workspace)


def _stray_workspaces(lock: ProjectLock, root_in_checkout: str) -> list[Finding]:
    lockfile = posixpath.normpath(f"{root_in_checkout}/{lock.source}")
    findings = []
    for path in lock.stray_workspaces:
        message = (
            f"{lock.source} has the workspace {path}, which was not found and so not checked;"
            f" restore it, or run {lock.manager} install if it was removed"
        )
        findings.append(Finding("workspace", Severity.NOTICE, message, lockfile))
    return findings


def _from_manifests(
    project: Project, lock: ProjectLock, folder: Path, root_in_checkout: str
) -> list[Dependency]:
    resolver = Resolver(project, lock)
    dependencies: list[Dependency] = []
    for workspace in project.workspaces:
        if _is_reported(project, workspace.path, folder):
            path = posixpath.normpath(f"{root_in_checkout}/{workspace.path}/{workspace.file}")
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
