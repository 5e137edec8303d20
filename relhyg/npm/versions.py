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
# A version as npm's loose mode reads it, which allows `=v1.2.3` and `1.2.3beta`.
_VERSION = re.compile(
    r"[\s=v]*(\d{1,16})\.(\d{1,16})\.(\d{1,16})(?!\d)"
    r"(?:-?([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?"  # the prerelease
    r"(?:\+[0-9A-Za-z.-]+)?\s*",  # the build, which does not affect the order
    re.ASCII,
)
# A word cannot be a range unless it starts with `v` (as in v1) or with the wildcard `x`.
_PLAIN_WORD = re.compile(r"[a-uwyzA-WYZ][\w.-]*")
# One operator and a whole release, as in ^1.2.3 or <4.5.6.
_PLAIN_RANGE = re.compile(r"([~^]|<=?)((?:0|[1-9]\d{0,9})(?:\.(?:0|[1-9]\d{0,9})){2})", re.ASCII)
_UPPER_LIMIT = re.compile(r"<[\sv]*(\d+\.\d+\.\d+)(?![\d-])")

# One part of a prerelease, as (is a word, number, word), so that numbers sort before words.
_Identifier = tuple[bool, int, str]


class Version(NamedTuple):
    """A parsed version. The order of its fields makes it compare as npm's versions do."""

    major: int
    minor: int
    patch: int
    is_release: bool
    prerelease: tuple[_Identifier, ...]


class Bound(NamedTuple):
    """One comparison in a range, such as `>=1.2.3`."""

    compare: Callable[[Version, Version], bool]
    limit: Version


@lru_cache(maxsize=16384)  # Packages have most of their version numbers in common.
def parse(text: str | None) -> Version | None:
    """Returns None for anything that is not one exact version."""
    if not text or len(text) > MAX_LENGTH:
        return None
    match = _VERSION.fullmatch(text)
    if match is None:
        return None
    major, minor, patch, label = match.groups()
    prerelease = _parse_prerelease(label) if label else ()
    return Version(int(major), int(minor), int(patch), not prerelease, prerelease)


def _parse_prerelease(label: str) -> tuple[_Identifier, ...]:
    identifiers = []
    for part in label.split("."):
        if part.isdigit():
            identifiers.append((False, int(part), ""))
        else:
            identifiers.append((True, 0, part))
    return tuple(identifiers)


def same(one: str | None, other: str | None) -> bool:
    """Whether both are the same version, however each is written."""
    if one is None:
        return False
    version = parse(one)
    if version is None:
        return one == other
    return version == parse(other)


def is_above(one: str | None, other: str | None) -> bool:
    """Whether both are versions, and the first is the higher."""
    first = parse(one)
    second = parse(other)
    if first is None or second is None:
        return False
    return first > second


def is_release(text: str | None) -> bool:
    """Whether it is a version, and no prerelease."""
    version = parse(text)
    return version is not None and version.is_release


def is_range(text: str) -> bool:
    # The usual ranges and dist-tags are told apart without node-semver, which is slow to import.
    if text.startswith(("^", "~")) and parse(text[1:]):
        return True
    if _PLAIN_WORD.fullmatch(text):
        return False
    return _parse_range(text) is not None


def satisfies(version: str, wanted: str, *, prereleases: bool = False) -> bool:
    """Whether a version is in a range. It is not if either one is invalid."""
    parsed = parse(version)
    return parsed is not None and is_within(parsed, wanted, prereleases=prereleases)


def is_within(version: Version, wanted: str, *, prereleases: bool = False) -> bool:
    """The same as `satisfies`, for a version that is already parsed.

    node-semver's own test is not used, because it parses the version again for each bound.
    """
    for bounds in _parse_range(wanted) or []:
        if not all(compare(version, limit) for compare, limit in bounds):
            continue
        if version.is_release or prereleases or _allows_prerelease(bounds, version):
            return True
    return False


def lowest_within(wanted: str, floor: Version) -> Version | None:
    """Returns the lowest stable version from `floor` on that a range allows, released or not."""
    candidates = [floor]
    for bounds in _parse_range(wanted) or []:
        for _, limit in bounds:
            for patch in (limit.patch, limit.patch + 1):
                candidates.append(Version(limit.major, limit.minor, patch, True, ()))
    return min((v for v in candidates if v >= floor and is_within(v, wanted)), default=None)


def _allows_prerelease(bounds: list[Bound], version: Version) -> bool:
    """A range takes a prerelease only if it names one with the same major, minor and patch."""
    return any(limit.prerelease and limit[:3] == version[:3] for _, limit in bounds)


@lru_cache(maxsize=16384)
def _parse_range(text: str) -> list[list[Bound]] | None:
    """Returns the alternatives around each `||`, or None if this is no range.

    A version matches an alternative when it meets all of its bounds.
    """
    any_version: list[list[Bound]] = [[]]
    if text.strip() in ("", "*"):
        return any_version
    if len(text) > MAX_RANGE:
        return None
    plain = _plain_bounds(text)
    if plain is not None:
        return [plain]

    import nodesemver

    try:
        expanded = nodesemver.make_range(text.strip(), loose=True)
    except (ValueError, TypeError):
        return None
    if expanded is None:
        return None

    alternatives = []
    for comparators, written in zip(expanded.set, text.split("||"), strict=False):
        bounds = _to_bounds(comparators, written)
        if not bounds:
            return any_version
        alternatives.append(bounds)
    return alternatives


def _plain_bounds(text: str) -> list[Bound] | None:
    """Reads the commonest ranges without node-semver, which is slow to import and to run."""
    match = _PLAIN_RANGE.fullmatch(text)
    if match is None:
        return None
    sign, written = match.groups()
    major, minor, patch = map(int, written.split("."))
    version = Version(major, minor, patch, True, ())
    if sign in _OPERATORS:
        return [Bound(_OPERATORS[sign], version)]

    if sign == "^" and major:
        end = (major + 1, 0, 0)
    elif sign == "~" or minor:
        end = (major, minor + 1, 0)
    else:
        end = (0, 0, patch + 1)
    below_end = Bound(operator.lt, Version(*end, False, _parse_prerelease("0")))
    if written == "0.0.0":
        return [below_end]  # semver 7 reads `>=0.0.0` as `*`.
    return [Bound(operator.ge, version), below_end]


def _to_bounds(comparators: list[Any], written: str) -> list[Bound]:
    """Converts node-semver's comparators, which follow semver 5, to the bounds of semver 7."""
    written_limits = _UPPER_LIMIT.findall(written)
    bounds = []
    for comparator in comparators:
        text = getattr(comparator.semver, "version", "")  # The comparator for `*` has none.
        if comparator.operator == ">=" and text == "0.0.0":
            continue  # semver 7 reads this as `*`.
        if comparator.operator == "<" and "-" not in text and text not in written_limits:
            text += "-0"  # An implied limit excludes its prereleases: ^1 means <2.0.0-0.
        limit = parse(text)
        if limit is not None:
            bounds.append(Bound(_OPERATORS[comparator.operator], limit))
    return bounds
