"""Each declared dependency with its locked version, after catalogs and overrides."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from relhyg.formats import parsed
from relhyg.freshness.project.lockfiles import Lock
from relhyg.freshness.project.lockfiles.locked import LOCAL, Locked, Query
from relhyg.freshness.project.workspaces import PEER, Project, Workspace
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind, Spec

# An override's key: `name`, `name@range`, and those after `**/`, `parent/` or `parent>`.
_OVERRIDDEN = re.compile(rf"(?:\*\*/)?(?:({spec.NAME})[/>](?:\*\*/)?)??({spec.NAME})(?:@(.+))?")


class Dependency(NamedTuple):
    name: str
    workspace: str
    kind: str
    written: str
    spec: Spec  # the one in force; it has no package unless it comes from a registry
    locked: str | None
    path: str
    line: int | None
    remark: str | None = None


class Resolver:
    def __init__(self, project: Project, lock: Lock) -> None:
        self._lock = lock
        self._siblings = {
            w.name: parsed.text_at(w.manifest, "version") for w in project.workspaces[1:]
        }
        root = project.manifest
        self._catalog_holders = (project.pnpm, project.yarn, parsed.table(root, "workspaces"), root)
        self._overrides: dict[tuple[str | None, str], dict[str | None, str]] = {}
        for (parent, name, scope), selector in _overrides(project, lock.manager):
            self._overrides.setdefault((parent, name), {})[scope] = self._selector(name, selector)

    def dependencies(self, workspace: Workspace, path: str) -> Iterator[Dependency]:
        seen: dict[str, Locked] = {}
        for kind, name, written in workspace.declarations():
            selector = self._selector(name, written)
            overrides = {} if kind == PEER else self._overrides_of(name, workspace)
            override = overrides.get(selector) or overrides.get(None)
            locked = seen.get(name) if kind == PEER else None
            locked = locked or self._lock.find(Query(workspace.path, name, selector, override))
            wanted, remark = _in_force(name, selector, overrides, locked)
            if locked:
                seen[name] = locked
            elif self._is_sibling(wanted):
                locked = LOCAL
            if locked and wanted.package and (locked.is_local or locked.package):
                wanted = wanted._replace(package=locked.package)
            version = locked.version if locked and wanted.package else None
            line = workspace.lines.get((kind, name))
            yield Dependency(
                name, workspace.path, kind, written, wanted, version, path, line, remark
            )

    def _overrides_of(self, name: str, workspace: Workspace) -> dict[str | None, str]:
        """By the range that each applies to."""
        return self._overrides.get((None, name), {}) | self._overrides.get(
            (workspace.name, name), {}
        )

    def _selector(self, name: str, written: str) -> str:
        if written.startswith("catalog:"):
            catalog = written.removeprefix("catalog:").strip() or "default"
            keys = [("catalogs", catalog, name), *[("catalog", name)] * (catalog == "default")]
            found = (
                parsed.text_at(holder, *each) for holder in self._catalog_holders for each in keys
            )
            written = next(filter(None, found), written)
        if written.startswith("patch:"):  # Yarn's patch of a published version
            written = spec.split(unquote(written.removeprefix("patch:").partition("#")[0]))[1]
        return _without_protocol(written)

    def _is_sibling(self, wanted: Spec) -> bool:
        """Yarn 1 does not lock a workspace."""
        if wanted.package not in self._siblings:
            return False
        return wanted.selector == "*" or admits(wanted, self._siblings[wanted.package] or "")


def admits(wanted: Spec, version: str) -> bool:
    if wanted.kind is Kind.VERSION:
        return versions.same(wanted.selector, version)
    return wanted.kind is Kind.TAG or versions.satisfies(version, wanted.selector)


def _without_protocol(selector: str) -> str:
    """Berry may write a plain range as `npm:^1`."""
    return (
        selector[4:] if re.fullmatch(r"npm:(?:[\^~<>=*]|\d+(?:\.|$))[^@]*", selector) else selector
    )


_resolve = lru_cache(maxsize=None)(spec.resolve)


def _in_force(
    name: str, selector: str, overrides: dict[str | None, str], locked: Locked | None
) -> tuple[Spec, str | None]:
    """Managers differ in which overrides reach a direct dependency; the lockfile shows it."""
    declared, version = _resolve(name, selector), locked and locked.version
    for scope in sorted(overrides, key=lambda each: (each != selector, each is not None)):
        forced = _resolve(name, overrides[scope])
        if not version:
            if forced.selector == "-":
                return declared._replace(package=None), "removed by an override"
            applies = scope in (selector, None)
        elif not forced.package:
            applies = not admits(declared, version)
        else:
            is_meant = scope in (selector, None) or versions.satisfies(version, scope or "")
            applies = admits(forced, version) and (is_meant or not admits(declared, version))
        if applies and forced != declared:
            return forced, f"overridden to {overrides[scope]}"
    if selector.startswith("catalog:"):
        return _resolve(name, version or "*"), "its catalog does not list it"
    return declared, None


def _overrides(project: Project, manager: str) -> Iterator[tuple[tuple[Any, str, Any], str]]:
    """By parent, name and the range that they apply to."""
    root = project.manifest
    npm, yarn = parsed.table(root, "overrides"), parsed.table(root, "resolutions")
    pnpm = parsed.table(root, "pnpm", "overrides") | parsed.table(project.pnpm, "overrides")
    own = {name: selector for _, name, selector in project.workspaces[0].declarations()}
    for key, value in {"npm": npm, "yarn": yarn, "pnpm": yarn | pnpm, "bun": yarn | npm}[
        manager
    ].items():
        selector = value if isinstance(value, str) else parsed.text_at(value, ".")
        selector = own.get(selector[1:]) if selector and selector.startswith("$") else selector
        if selector and (match := _OVERRIDDEN.fullmatch(key)):
            yield (match[1], match[2], match[3] and _without_protocol(match[3])), selector
