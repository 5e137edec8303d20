"""A package's metadata, and the version that npm picks from it."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from relhyg import jsonc
from relhyg.npm import versions
from relhyg.npm.spec import Kind


class Release(msgspec.Struct, gc=False, omit_defaults=True):
    # Registries vary in what they put here.
    deprecated: Any = None
    engines: Any = None

    def engine(self, name: str) -> str | None:
        return jsonc.text_at(self.engines, name)

    def runs_on(self, node: str | None) -> bool:
        wanted = self.engine("node")
        return not node or not wanted or versions.satisfies(node, wanted, prereleases=True)


class Packument(msgspec.Struct, gc=False):
    tags: dict[str, Any] = msgspec.field(name="dist-tags", default_factory=dict)
    versions: dict[str, Release] = {}
    time: Any = None

    def tagged(self, tag: str) -> str | None:
        version = jsonc.text_at(self.tags, tag)
        return version if version in self.versions else None

    def published(self, version: str | None) -> datetime | None:
        return parse_date(jsonc.text_at(self.time, version or "") or "")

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


def pick(packument: Packument, kind: Kind, selector: str, rules: Rules) -> str | None:
    """The version that a fresh install gives, or None if it would fail."""
    if kind is Kind.RANGE:
        return _pick_in_range(packument, selector, rules)
    if kind is Kind.TAG:
        version = packument.tagged(selector)
    else:
        version = next(
            (v for v in reversed(packument.versions) if versions.same(v, selector)), None
        )
    if version is None or packument.existed(version, rules.before):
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
        and packument.existed(default, rules.before)
        and all(merit(default))
    ):
        return default
    ordered = [(key, v) for v in packument.versions if (key := versions.parse(v))]
    best = None
    for _, version in sorted(ordered, reverse=True):
        if versions.satisfies(version, wanted) and packument.existed(version, rules.before):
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
