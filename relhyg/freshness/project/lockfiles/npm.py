"""Reads package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

from functools import partial
from typing import Any

from relhyg.formats import globs, jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import LOCAL, Locked, Lockfile, Query, from_reference
from relhyg.freshness.project.manifests import KINDS
from relhyg.npm.resolution import candidates


def read(text: str, source: object) -> Lockfile:
    lock = jsonc.parse(text, source)
    packages = parsed.table(lock, "packages")
    find = partial(_find_in_version_1, lock)
    if packages:
        find = partial(_find_by_place, packages)
    return Lockfile(find, partial(_workspaces_besides, packages))


def _workspaces_besides(packages: dict[str, Any], known: set[str]) -> set[str]:
    """npm locks a workspace as it does a `file:` folder: as a link to a path."""
    patterns = parsed.table(packages, "").get("workspaces")
    if not patterns:
        return set()
    if isinstance(patterns, dict):
        patterns = patterns.get("packages")
    is_listed = globs.paths(map(str, parsed.items(patterns)))

    others = set()
    for place, record in packages.items():
        if not isinstance(record, dict) or not record.get("link"):
            continue
        path = str(record.get("resolved"))
        if path in known or not place.startswith("node_modules/"):
            continue
        is_explained = _is_depended_on(place.removeprefix("node_modules/"), packages)
        if not is_explained or (is_listed(path) and not _lies_inside(path, known)):
            others.add(path)
    return others


def _is_depended_on(name: str, packages: dict[str, Any]) -> bool:
    return any(name in parsed.table(record, kind) for record in packages.values() for kind in KINDS)


def _lies_inside(path: str, folders: set[str]) -> bool:
    return any(path.startswith(f"{folder}/") for folder in folders)


def _find_by_place(packages: dict[str, Any], query: Query) -> Locked | None:
    for place in candidates(query.name, query.workspace):
        if place in packages:
            return _from_record(packages[place])
    return None


def _from_record(record: object) -> Locked | None:
    if not isinstance(record, dict):
        return None
    is_from_git = str(record.get("resolved")).startswith("git")
    if record.get("link") or is_from_git:
        return LOCAL
    return Locked(parsed.text_at(record, "version"), parsed.text_at(record, "name"))


def _find_in_version_1(lock: dict[str, Any], query: Query) -> Locked | None:
    reference = parsed.text_at(lock, "dependencies", query.name, "version")
    if not reference:
        return None
    return from_reference(reference)
