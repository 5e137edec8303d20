"""Each declared dependency with its locked version, after catalogs and overrides."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.freshness.project import named_registries
from relhyg.freshness.project.lockfiles.choice import ProjectLock
from relhyg.freshness.project.lockfiles.locked import LOCAL, Locked, Query
from relhyg.freshness.project.manifests import PEER, Workspace
from relhyg.freshness.project.overrides import Overrides, Replacements, admits, spec_in_force
from relhyg.freshness.project.selectors import plain_selector
from relhyg.freshness.project.workspaces import Project
from relhyg.npm.spec import Spec

# The kinds of dependency besides the sections of a package.json.
ENGINE = "engines.opencode"
PIN = "pin"


class Dependency(NamedTuple):
    name: str
    workspace: str
    kind: str
    written: str  # the selector as it stands in the file
    spec: Spec  # the one in force; it has no package unless it comes from a registry
    locked: str | None
    path: str
    line: int | None
    remark: str | None = None
    registry_name: str = ""  # pnpm's name for its registry, if it is not the usual one

    @property
    def package(self) -> str:
        """The name in the registry, which for an alias is not the declared name."""
        return self.spec.package or self.name

    def is_matched_by(self, matches: Callable[[str], bool]) -> bool:
        return matches(self.name) or matches(self.package)


class Resolver:
    """Joins a project's declarations with its overrides and its lockfile."""

    def __init__(self, project: Project, lock: ProjectLock) -> None:
        self._project = project
        self._lock = lock
        self._overrides = Overrides(project, lock.manager)
        self._workspace_versions = {
            workspace.name: parsed.text_at(workspace.manifest, "version") or ""
            for workspace in project.workspaces[1:]
        }

    def dependencies(self, workspace: Workspace, path: str) -> Iterator[Dependency]:
        """Yields what a workspace declares. `path` is its manifest's, as the report shows it."""
        locked_by_name: dict[str, Locked] = {}
        for kind, name, written in workspace.declarations():
            selector = plain_selector(self._project, name, written)
            replacements: Replacements = {}
            if kind != PEER:
                replacements = self._overrides.of(name, workspace.name)

            # Peers come last, and use the copy that another declaration has installed.
            if kind == PEER and name in locked_by_name:
                locked: Locked | None = locked_by_name[name]
            else:
                override = replacements.get(selector) or replacements.get(None)
                locked = self._lock.find(Query(workspace.path, name, selector, override))
            version = None
            if locked is not None:
                locked_by_name[name] = locked
                version = locked.version

            wanted, remark = spec_in_force(name, selector, replacements, version)
            registry_name = ""
            if self._project.manager.name == "pnpm":
                registry_name, wanted = named_registries.unwrap(wanted)
            wanted = self._with_real_package(wanted, locked)
            yield Dependency(
                name=name,
                workspace=workspace.path,
                kind=kind,
                written=written,
                spec=wanted,
                locked=version if wanted.package else None,
                path=path,
                line=workspace.lines.get((kind, name)),
                remark=remark,
                registry_name=registry_name,
            )

    def _with_real_package(self, wanted: Spec, locked: Locked | None) -> Spec:
        """Corrects a spec's package where the lockfile shows another one, or a local copy."""
        if not wanted.package:
            return wanted
        if locked is None and self._is_workspace(wanted):
            locked = LOCAL  # Yarn 1 leaves workspaces out of its lockfile.
        if locked is None:
            return wanted
        if locked.is_local:
            return wanted._replace(package=None)
        if locked.package:
            return wanted._replace(package=locked.package)
        return wanted

    def _is_workspace(self, wanted: Spec) -> bool:
        if wanted.package not in self._workspace_versions:
            return False
        return wanted.selector == "*" or admits(wanted, self._workspace_versions[wanted.package])
