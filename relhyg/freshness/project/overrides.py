"""A project's overrides, and which of them is in force for a direct dependency."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from relhyg.formats import parsed
from relhyg.freshness.project import selectors
from relhyg.freshness.project.workspaces import Project
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind, Spec

# An override's key: `name`, `name@range`, and those after `**/`, `parent/` or `parent>`.
_KEY = re.compile(
    rf"(?:\*\*/)?(?:(?P<parent>{spec.NAME})[/>](?:\*\*/)?)??"
    rf"(?P<name>{spec.NAME})(?:@(?P<range>.+))?"
)
_REMOVAL = "-"  # pnpm's override that drops a dependency

# One package's overrides: the new selector, by the range that it replaces. None is any range.
Replacements = Mapping[str | None, str]

# Workspaces repeat the same declarations, and parsing a spec takes several regular expressions.
_resolve = cache(spec.resolve)


class SpecInForce(NamedTuple):
    spec: Spec
    remark: str | None = None  # why it is not the one that was declared


class Overrides:
    """The overrides that the project's package manager reads."""

    def __init__(self, project: Project, manager: str) -> None:
        self._by_parent_and_name: dict[tuple[str | None, str], dict[str | None, str]] = {}
        root_selectors = {each.name: each.written for each in project.workspaces[0].declarations()}
        for key, value in _written_overrides(project, manager).items():
            written = _new_selector(value, root_selectors)
            match = _KEY.fullmatch(key) if written else None
            if written and match:
                self._add(match, selectors.plain_selector(project, match["name"], written))

    def _add(self, key: re.Match[str], selector: str) -> None:
        replaced = None
        if key["range"]:
            replaced = selectors.without_protocol(key["range"])
        replacements = self._by_parent_and_name.setdefault((key["parent"], key["name"]), {})
        replacements[replaced] = selector

    def of(self, name: str, parent: str) -> Replacements:
        """Returns the overrides of `name` as a dependency of the workspace called `parent`."""
        everywhere = self._by_parent_and_name.get((None, name), {})
        under_parent = self._by_parent_and_name.get((parent, name), {})
        return everywhere | under_parent


def spec_in_force(
    name: str, selector: str, replacements: Replacements, locked: str | None
) -> SpecInForce:
    """Returns the spec that the package manager obeyed.

    Managers differ in which overrides reach a direct dependency, so the locked version is
    the evidence wherever there is one.
    """
    declared = _resolve(name, selector)
    for replaced in _most_specific_first(replacements, selector):
        forced = _resolve(name, replacements[replaced])
        names_selector = replaced in (selector, None)
        if locked:
            covers_locked = names_selector or versions.satisfies(locked, replaced or "")
            applies = _explains_locked(declared, forced, locked, covers_locked)
        elif forced.selector == _REMOVAL:
            return SpecInForce(declared._replace(package=None), "removed by an override")
        else:
            applies = names_selector
        if applies and forced != declared:
            return SpecInForce(forced, f"overridden to {replacements[replaced]}")

    if selector.startswith(selectors.CATALOG):
        return SpecInForce(_resolve(name, locked or "*"), "its catalog does not list it")
    return SpecInForce(declared)


def admits(wanted: Spec, version: str) -> bool:
    """Whether installing the spec could have given this version."""
    if wanted.kind is Kind.TAG:  # A tag may have pointed anywhere.
        return True
    if wanted.kind is Kind.VERSION:
        return versions.same(wanted.selector, version)
    return versions.satisfies(version, wanted.selector)


def _most_specific_first(replacements: Replacements, selector: str) -> list[str | None]:
    """Orders the replaced ranges: the declared selector itself, any range, then the others."""
    return sorted(replacements, key=lambda replaced: (replaced != selector, replaced is not None))


def _explains_locked(declared: Spec, forced: Spec, locked: str, covers_locked: bool) -> bool:
    """Whether the locked version came from the override, and not from the declaration."""
    if forced.package and not admits(forced, locked):
        return False
    if forced.package and covers_locked:
        return True
    return not admits(declared, locked)


def _written_overrides(project: Project, manager: str) -> dict[str, Any]:
    overrides = parsed.table(project.manifest, "overrides")
    resolutions = parsed.table(project.manifest, "resolutions")
    if manager == "pnpm":
        in_manifest = parsed.table(project.manifest, "pnpm", "overrides")
        in_settings = parsed.table(project.pnpm, "overrides")
        return resolutions | in_manifest | in_settings
    if manager == "bun":
        return resolutions | overrides
    if manager == "yarn":
        return resolutions
    return overrides


def _new_selector(value: object, root_selectors: Mapping[str, str]) -> str | None:
    # In npm's nested form, the key `.` holds the override of the package itself.
    selector = value if isinstance(value, str) else parsed.text_at(value, ".")
    if selector and selector.startswith("$"):
        # `$name` stands for what the root declares for that name.
        return root_selectors.get(selector.removeprefix("$"))
    return selector
