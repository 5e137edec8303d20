"""npm's version order and ranges."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

MAX_LENGTH = 256
MAX_RANGE = 2048
_OPERATORS = {
    "": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_VERSION = re.compile(
    r"[\s=v]*(\d{1,16})\.(\d{1,16})\.(\d{1,16})(?!\d)"
    r"(?:-?([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z.-]+)?\s*",
    re.ASCII,
)


class Version(NamedTuple):
    """Compares in npm's order."""

    major: int
    minor: int
    patch: int
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


Bound = tuple[Callable[[Version, Version], bool], Version]


def parse(text: str | None) -> Version | None:
    match = _VERSION.fullmatch(text) if text and len(text) <= MAX_LENGTH else None
    if not match:
        return None
    major, minor, patch, label = match.groups()
    parts = label and tuple(
        (False, int(part), "") if part.isdigit() else (True, 0, part) for part in label.split(".")
    )
    return Version(int(major), int(minor), int(patch), not label, parts or ())


def same(one: str | None, other: str | None) -> bool:
    """Whether both are one version, however each is written."""
    return one is not None and (parse(one) or one) == (parse(other) or other)


def is_above(one: str | None, other: str | None) -> bool:
    first, second = parse(one), parse(other)
    return first is not None and second is not None and first > second


def is_range(text: str) -> bool:
    # The usual ranges and dist-tags need no library, which can then load during a request.
    if text.startswith(("^", "~")) and parse(text[1:]):
        return True
    if re.fullmatch(r"[a-uwyzA-WYZ][\w.-]*", text):
        return False
    return _range(text) is not None


def satisfies(version: str, wanted: str, *, prereleases: bool = False) -> bool:
    parsed = parse(version)
    return parsed is not None and is_within(parsed, wanted, prereleases=prereleases)


def is_within(version: Version, wanted: str, *, prereleases: bool = False) -> bool:
    # The library's own test parses the version again for each bound.
    for bounds in _range(wanted) or ():
        if all(compare(version, bound) for compare, bound in bounds) and (
            version.is_release
            or prereleases
            or any(bound.prerelease and bound[:3] == version[:3] for _, bound in bounds)
        ):
            return True
    return False


@lru_cache(maxsize=16384)
def _range(text: str) -> list[list[Bound]] | None:
    """Its alternatives, each with the bounds that must all hold."""
    if text.strip() in ("", "*"):
        return [[]]
    import nodesemver

    try:
        found = nodesemver.make_range(text.strip(), loose=True) if len(text) <= MAX_RANGE else None
    except (ValueError, TypeError):
        return None
    if found is None:
        return None
    written = (re.findall(r"<[\sv]*(\d+\.\d+\.\d+)(?![\d-])", part) for part in text.split("||"))
    alternatives = list(map(_bounds, found.set, written))
    return [[]] if [] in alternatives else alternatives


def _bounds(comparators: list[Any], written_limits: list[str]) -> list[Bound]:
    """The library follows semver 5; this makes up the difference to semver 7."""
    bounds: list[Bound] = []
    for each in comparators:
        version = getattr(each.semver, "version", "")
        if each.operator == "<" and "-" not in version and version not in written_limits:
            version += "-0"  # ^1 stops short of 2's prereleases too.
        if (bound := parse(version)) and (each.operator, version) != (">=", "0.0.0"):
            bounds.append((_OPERATORS[each.operator], bound))
    return bounds
