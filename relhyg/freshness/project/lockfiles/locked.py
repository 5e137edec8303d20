"""The question that every lockfile's reader answers, and its answer."""

from collections.abc import Callable
from typing import NamedTuple

from relhyg.npm import spec, versions


class Query(NamedTuple):
    workspace: str
    name: str
    selector: str
    override: str | None


class Locked(NamedTuple):
    version: str | None
    package: str | None = None  # where the lockfile names an alias's target
    is_local: bool = False


LOCAL = Locked(None, is_local=True)
Finder = Callable[[Query], Locked | None]


def from_reference(reference: str) -> Locked:
    """From `1.2.3` or `name@1.2.3`, with or without `npm:`. All else is not from a registry."""
    reference = reference.removeprefix("npm:")
    if versions.parse(reference):
        return Locked(reference)
    package, version = spec.split(reference)
    version = version.removeprefix("npm:")
    return Locked(version, package) if spec.is_name(package) and versions.parse(version) else LOCAL
