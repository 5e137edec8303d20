"""The question that every lockfile's reader answers, and its answer."""

from collections.abc import Callable
from typing import NamedTuple

from relhyg.npm import spec, versions


class Query(NamedTuple):
    """Asks which version one declaration is locked at."""

    workspace: str  # its path from the project's root
    name: str
    selector: str
    override: str | None  # the selector that an override puts in its place


class Locked(NamedTuple):
    version: str | None
    package: str | None = None  # given where the lockfile names an alias's target
    is_local: bool = False  # true for all that is not from a registry


LOCAL = Locked(None, is_local=True)

# Returns None if the lockfile has no entry for the declaration.
Finder = Callable[[Query], Locked | None]


class Lockfile(NamedTuple):
    find: Finder
    # Takes the paths of the known workspaces, and returns those of any others that are locked.
    workspaces_besides: Callable[[set[str]], set[str]]


def from_reference(reference: str) -> Locked:
    """Reads `1.2.3` or `name@1.2.3`, with or without `npm:`. Anything else counts as local."""
    reference = reference.removeprefix("npm:")
    if versions.parse(reference):
        return Locked(reference)
    package, version = spec.split(reference)
    version = version.removeprefix("npm:")
    if spec.is_name(package) and versions.parse(version):
        return Locked(version, package)
    return LOCAL
