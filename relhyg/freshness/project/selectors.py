"""Turns what a manifest says after a name into a plain selector, such as `^1.2.0`."""

import re
from urllib.parse import unquote

from relhyg.formats import parsed
from relhyg.freshness.project.workspaces import Project
from relhyg.npm import spec

CATALOG = "catalog:"
_PATCH = "patch:"
_RANGE_WITH_PROTOCOL = re.compile(r"npm:(?:[\^~<>=*]|\d+(?:\.|$))[^@]*")


def plain_selector(project: Project, name: str, written: str) -> str:
    """Follows a catalog and unwraps Yarn's protocols. What no catalog lists stays as written."""
    selector = written
    if selector.startswith(CATALOG):
        catalog = selector.removeprefix(CATALOG).strip() or "default"
        selector = _from_catalog(project, catalog, name) or selector
    if selector.startswith(_PATCH):
        # Yarn writes a patched release as `patch:name@npm%3A1.2.3#the.patch`.
        patched = selector.removeprefix(_PATCH).partition("#")[0]
        _, selector = spec.split(unquote(patched))
    return without_protocol(selector)


def without_protocol(selector: str) -> str:
    """Yarn 2 and later may write a plain range as `npm:^1`, which is not an alias."""
    if _RANGE_WITH_PROTOCOL.fullmatch(selector):
        return selector.removeprefix("npm:")
    return selector


def _from_catalog(project: Project, catalog: str, name: str) -> str | None:
    # pnpm and Yarn keep catalogs in their settings, and Bun in either of two places.
    bun_workspaces = parsed.table(project.manifest, "workspaces")
    for holder in (project.pnpm, project.yarn, bun_workspaces, project.manifest):
        selector = parsed.text_at(holder, "catalogs", catalog, name)
        if not selector and catalog == "default":
            selector = parsed.text_at(holder, "catalog", name)
        if selector:
            return selector
    return None
