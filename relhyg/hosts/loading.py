"""Which cached copy a host loads for a plugin in its configs."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from relhyg.hosts.config import Request
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm.tree import place_of


def copy_for(request: Request, own: Site, copies: Sequence[Copy]) -> Copy | None:
    """`own` is the site in which the user's version of the host installs."""
    requested = [copy for copy in copies if request in copy.requests]
    in_own_site = [copy for copy in requested if copy.site == own]
    if in_own_site:
        # OpenCode 1 may have both `name` and `name@latest`, and loads the second.
        return max(in_own_site, key=lambda copy: len(copy.key))
    if own.kind.traits.looks_above:
        for copy in requested:
            if copy.install_root == own.root.real:
                return copy
    return None


def is_loaded(copy: Copy, own: Site, copies: Sequence[Copy]) -> bool:
    """Tells whether the host that installs in `own` would use this copy."""
    if copy.site == own:
        return True
    return any(copy_for(request, own, copies) == copy for request in copy.requests)


def covering(copy: Copy, copies: Sequence[Copy]) -> list[Copy]:
    """Returns the copies that a host which looks above its entries prefers to this one."""
    found = []
    for other in copies:
        is_below = other.site.root.real == copy.install_root and other.name == copy.name
        if is_below and other.site.kind.traits.looks_above:
            found.append(other)
    return found


def found_above(site: Site, key: str, name: str) -> Path | None:
    """Returns the package that the host takes if it has no entry, and then installs nothing."""
    if not site.kind.traits.looks_above:
        return None
    for folder in _folders_above(site.folder, key.rpartition("/")[0]):
        package = os.path.join(folder, place_of(name))
        if os.path.isdir(package):
            return Path(package)
    return None


@functools.cache
def _folders_above(site_folder: Path, nesting: str) -> list[str]:
    """Most entries lie directly in the site's folder, and so share this list."""
    nearest = site_folder / nesting
    return [str(folder) for folder in (nearest, *nearest.parents)]
