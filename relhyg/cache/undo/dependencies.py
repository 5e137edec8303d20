"""A copy from the flat layout needs dependencies that stayed behind, or were pruned with it."""

from collections.abc import Sequence
from pathlib import Path

from relhyg.cache.safety import trash
from relhyg.cache.undo.trashed import Trashed
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind
from relhyg.npm.tree import Tree, place_of, read_manifest


def pruned_with(chosen: Sequence[Trashed], copies: Sequence[Trashed]) -> list[Trashed]:
    """Returns the copies of dependencies that the chosen ones need, and that their tree lacks."""
    available: dict[Path, Trashed] = {}
    for copy in copies:  # The latest copy of each comes last, and wins.
        if copy.is_bare_package and not copy.path.exists():
            available[copy.path] = copy
    for copy in chosen:
        available.pop(copy.path, None)

    found = []
    pending = [copy for copy in chosen if copy.is_bare_package]
    while pending:
        copy = pending.pop()
        for name in sorted(Tree(copy.slot.path).unmet(trash.ENTRY)):
            if needed := available.pop(copy.site.path(name), None):
                found.append(needed)
                pending.append(needed)
    return found


def check(copy: Trashed, restored: Sequence[Trashed]) -> None:
    """Raises if a copy would not load, because an update replaced a dependency that it needs."""
    site, record = copy.site, copy.record
    if not copy.is_bare_package or record.is_leftover:
        return
    if not copy.is_sound and not copy.path.exists():
        return  # It did not load before either, and displaces nothing.
    coming = {each.path: each.folder for each in restored}
    for name, selector in parsed.table(read_manifest(copy.folder), "dependencies").items():
        needed = spec.resolve(name, str(selector))
        if needed.kind not in (Kind.RANGE, Kind.VERSION) or (copy.folder / place_of(name)).exists():
            continue
        folder = coming.get(site.path(name), site.folder / name)
        version = parsed.text_at(read_manifest(folder), "version")
        if not versions.satisfies(version or "", needed.selector):
            advice = f"pin {copy.name_and_version} in your config instead"
            raise RelhygError(f"it would not load, as {needed.raw} is no longer installed", advice)
