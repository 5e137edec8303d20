"""npm's version order and ranges."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

MAX_LENGTH = 256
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
    # Spares the import of the range library for the usual dist-tags.
    if re.fullmatch(r"[a-uwyzA-WYZ][\w.-]*", text):
        return False
    return text in ("", "*") or _range(text) is not None


def satisfies(version: str, wanted: str, *, prereleases: bool = False) -> bool:
    parsed = parse(version)
    if parsed is None:
        return False
    if wanted.strip() in ("", "*"):
        return parsed.is_release or prereleases
    found = _range(wanted)
    try:
        return found is not None and bool(found.test(version, include_prerelease=prereleases))
    except ValueError:
        return False


@lru_cache(maxsize=4096)
def _range(text: str) -> Any:
    import nodesemver

    try:
        return nodesemver.make_range(text.strip(), loose=True) if len(text) <= MAX_LENGTH else None
    except (ValueError, TypeError):
        return None
