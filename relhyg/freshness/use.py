"""Decides whether a dependency ships to users, or serves only development."""

from collections.abc import Sequence
from enum import StrEnum

from relhyg.formats import parsed
from relhyg.freshness.project.declared import PIN, Dependency
from relhyg.freshness.project.manifests import PEER, Workspace

_DEVELOPMENT = "devDependencies"


class Use(StrEnum):
    """What a dependency is for, with what matters most to users first."""

    RUNTIME = "runtime"
    # Needed at run time by a private workspace beside published ones. That may be an example
    # or a deployed application, and nothing in its manifest says which.
    PRIVATE = "private"
    DEVELOPMENT = "development"


class Uses:
    def __init__(self, workspaces: Sequence[Workspace]) -> None:
        self._manifests = {workspace.path: workspace.manifest for workspace in workspaces}
        self._shipped = _shipped_paths(workspaces)

    def of(self, dependency: Dependency) -> Use:
        if dependency.kind == PIN:
            return Use.RUNTIME
        if dependency.kind == _DEVELOPMENT:
            return Use.DEVELOPMENT
        # Users bring their own copy of a peer. The one that is locked is for development.
        for_development = parsed.table(self._manifests.get(dependency.workspace), _DEVELOPMENT)
        if dependency.kind == PEER and dependency.name in for_development:
            return Use.DEVELOPMENT
        if self._shipped and dependency.workspace not in self._shipped:
            return Use.PRIVATE
        return Use.RUNTIME


def _shipped_paths(workspaces: Sequence[Workspace]) -> set[str]:
    """Returns the published workspaces, and the private ones that those need at run time."""
    by_name = {workspace.name: workspace for workspace in workspaces}
    pending = [workspace for workspace in workspaces if _is_published(workspace)]
    shipped = set()
    while pending:
        workspace = pending.pop()
        if workspace.path in shipped:
            continue
        shipped.add(workspace.path)
        for kind, name, _ in workspace.declarations():
            if kind != _DEVELOPMENT and name in by_name:
                pending.append(by_name[name])
    return shipped


def _is_published(workspace: Workspace) -> bool:
    has_version = bool(parsed.text_at(workspace.manifest, "version"))
    return bool(workspace.name) and has_version and not workspace.manifest.get("private")
