"""Reads yarn.lock: Yarn 1's own format, and the YAML of later versions, laid out the same way."""

import re
from collections.abc import Iterator

from relhyg.freshness.project.lockfiles.locked import Locked, Lockfile, Query, from_reference

_ENTRY = re.compile(
    r"^(?:\? (.+)\n:\n?"  # YAML writes a very long key as `? key`, with the colon on the next line.
    r"|([^\s#].*):[ \t]*\n)"  # Any other key is an unindented line.
    r"((?:[ \t].*\n?)*+)",  # The body is the indented lines below it.
    re.MULTILINE,
)
_FIELD = re.compile(r'^ {1,2}(version|resolution):? ++"?([^"\s]*)', re.MULTILINE)
_WORKSPACE = re.compile(r'\n  resolution: "@?[^@\n]+@workspace:([^"\n]+)"')


def read(text: str, _source: object) -> Lockfile:
    bodies = _bodies_by_descriptor(text)
    is_yarn_1 = "__metadata" not in bodies

    def find(query: Query) -> Locked | None:
        for descriptor in _possible_descriptors(query, is_yarn_1):
            if descriptor in bodies:
                return _from_body(bodies[descriptor])
        return None

    # Yarn 1 does not lock workspaces.
    workspaces = set() if is_yarn_1 else set(_WORKSPACE.findall(text))
    return Lockfile(find, workspaces.difference)


def _bodies_by_descriptor(text: str) -> dict[str, str]:
    """An entry's key lists the descriptors, such as `a@^1`, that resolve to it."""
    bodies = {}
    for long_key, key, body in _ENTRY.findall(text):
        for quoted in (long_key or key).split(","):
            descriptor = _without_parameters(quoted.strip(' "'))
            bodies[descriptor] = body
    return bodies


def _possible_descriptors(query: Query, is_yarn_1: bool) -> Iterator[str]:
    # Yarn 1 locks both the declaration and its override; later versions lock only the override.
    selectors = [query.override, query.selector]
    if is_yarn_1:
        selectors.reverse()
    for selector in selectors:
        if selector is not None:
            yield f"{query.name}@{selector}"
            yield f"{query.name}@npm:{selector}"


def _from_body(body: str) -> Locked | None:
    fields = dict(_FIELD.findall(body))
    reference = fields.get("resolution") or fields.get("version")
    if not reference:
        return None
    return from_reference(_without_parameters(reference))


def _without_parameters(reference: str) -> str:
    """Drops a suffix such as `::__archiveUrl=...`."""
    return reference.partition("::")[0]
