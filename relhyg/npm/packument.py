"""A package's metadata, and the version that npm picks from it."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec

from relhyg.formats import parsed
from relhyg.npm import versions
from relhyg.npm.spec import Kind
from relhyg.npm.versions import Version


class Release(msgspec.Struct, gc=False, omit_defaults=True):
    # Registries vary in what they put here.
    deprecated: Any = None
    engines: Any = None

    def engine(self, name: str) -> str | None:
        return parsed.text_at(self.engines, name)

    def runs_on(self, node: str | None) -> bool:
        wanted = self.engine("node")
        return not node or not wanted or versions.satisfies(node, wanted, prereleases=True)


class Packument(msgspec.Struct, dict=True):
    tags: dict[str, Any] = msgspec.field(name="dist-tags", default_factory=dict)
    versions: dict[str, Release] = {}
    time: Any = None

    @cached_property
    def newest_first(self) -> list[tuple[Version, str]]:
        return sorted(((key, v) for v in self.versions if (key := versions.parse(v))), reverse=True)

    def tagged(self, tag: str) -> str | None:
        version = parsed.text_at(self.tags, tag)
        return version if version in self.versions else None

    def published(self, version: str | None) -> datetime | None:
        return parse_date(parsed.text_at(self.time, version or "") or "")

    def existed(self, version: str, before: datetime | None) -> bool:
        """As in npm, a version with no date is old enough."""
        published = before and self.published(version)
        return not before or not published or published <= before


class Rules(msgspec.Struct, frozen=True):
    """What bears on an installer's choice besides the spec."""

    before: datetime | None = None
    node: str | None = None  # prefer versions whose `engines.node` admits this one
    avoid_deprecated: bool = True
    default_tag: str = "latest"
    exempt: str = ""  # the range of versions that `before` does not apply to

    def admit(self, packument: Packument, version: str) -> bool:
        is_exempt = self.exempt and versions.satisfies(version, self.exempt)
        return bool(is_exempt) or packument.existed(version, self.before)


def pick(packument: Packument, kind: Kind, selector: str, rules: Rules) -> str | None:
    """The version that a fresh install gives, or None if it would fail."""
    if kind is Kind.RANGE:
        return _pick_in_range(packument, selector, rules)
    if kind is Kind.TAG:
        version = packument.tagged(selector)
    elif selector in packument.versions:
        version = selector
    else:
        version = next(
            (v for v in reversed(packument.versions) if versions.same(v, selector)), None
        )
    if version is None or rules.admit(packument, version):
        return version
    return _pick_in_range(packument, f"<={version}", rules) if kind is Kind.TAG else None


def _pick_in_range(packument: Packument, wanted: str, rules: Rules) -> str | None:
    def merit(version: str) -> tuple[bool, bool]:
        release = packument.versions[version]
        return release.runs_on(rules.node), not (rules.avoid_deprecated and release.deprecated)

    default = packument.tagged(rules.default_tag)
    if (
        default
        and (wanted == "*" or versions.satisfies(default, wanted))
        and rules.admit(packument, default)
        and all(merit(default))
    ):
        return default
    best = None
    for key, version in packument.newest_first:
        if versions.is_within(key, wanted) and rules.admit(packument, version):
            if all(merit(version)):
                return version
            if best is None or merit(version) > merit(best):
                best = version
    return best


def parse_date(text: str) -> datetime | None:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
