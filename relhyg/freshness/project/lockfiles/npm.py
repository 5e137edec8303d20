"""Reads package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

from functools import partial
from typing import Any

from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import LOCAL, Finder, Locked, Query, from_reference
from relhyg.npm.resolution import candidates


def read(text: str, source: object) -> Finder:
    lock = jsonc.parse(text, source)
    packages = parsed.table(lock, "packages")
    if packages:
        return partial(_find_by_place, packages)
    return partial(_find_in_version_1, lock)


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
