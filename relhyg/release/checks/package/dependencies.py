"""What a packed manifest's dependencies mean for those who install it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.npm import spec, versions
from relhyg.npm.tree import Manifest
from relhyg.release.checks.package import pointers

_KINDS = ("dependencies", "optionalDependencies", "peerDependencies")
_PROJECT_PROTOCOLS = ("workspace:", "catalog:", "link:", "portal:", "patch:")


class Requirement(NamedTuple):
    kind: str
    name: str
    selector: str


def declared(manifest: Manifest) -> Iterator[Requirement]:
    for kind in _KINDS:
        for name, selector in parsed.table(manifest, kind).items():
            if isinstance(selector, str):
                yield Requirement(kind, name, selector.strip())


def is_optional_peer(manifest: Manifest, name: str) -> bool:
    return bool(parsed.table(manifest, "peerDependenciesMeta", name).get("optional"))


def local_only(manifest: Manifest) -> list[Requirement]:
    """Returns those that mean something only in the author's project.

    An install cannot be trusted to show them: npm links to a folder without looking at it.
    """
    found = []
    for requirement in declared(manifest):
        if _is_bundled(manifest, requirement.name):
            continue
        selector = requirement.selector
        if selector.startswith(_PROJECT_PROTOCOLS) or _is_path_outside(selector):
            found.append(requirement)
    return found


def siblings(manifest: Manifest, released: Mapping[str, Manifest]) -> list[str]:
    """Returns the dependencies that a package of the same repository satisfies."""
    names = []
    for _, name, selector in declared(manifest):
        if name not in released or is_optional_peer(manifest, name):
            continue
        version = parsed.text_at(released[name], "version") or ""
        is_range = spec.resolve(name, selector).kind in (spec.Kind.VERSION, spec.Kind.RANGE)
        if is_range and versions.satisfies(version, selector):
            names.append(name)
    return names


def _is_bundled(manifest: Manifest, name: str) -> bool:
    bundled = manifest.get("bundleDependencies") or manifest.get("bundledDependencies")
    return bundled is True or name in parsed.items(bundled)


def _is_path_outside(selector: str) -> bool:
    if not selector.startswith(("file:", ".", "/", "~/")):
        return False
    path = pointers.normalised(selector.removeprefix("file:"))
    has_drive = path[1:2] == ":"
    return has_drive or path.startswith(("..", "/", "~/"))
