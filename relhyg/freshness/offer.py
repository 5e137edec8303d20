"""Decides which versions a registry offers to a project, under its minimum release age."""

from typing import NamedTuple

from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.spec import Kind, Spec


class Offer(NamedTuple):
    wanted: str | None  # the best version that the spec allows
    latest: str | None


def offer(packument: Packument, spec: Spec, locked: str | None, rules: Rules) -> Offer:
    wanted = _allowed(packument, spec.kind, spec.selector, locked, rules)
    if packument.tagged("latest"):
        return Offer(wanted, _allowed(packument, Kind.TAG, "latest", locked, rules))
    picked = pick(packument, Kind.RANGE, "*", rules)
    return Offer(wanted, _below_gate(packument, _newest(packument), picked, locked, rules))


def _newest(packument: Packument) -> str | None:
    """Returns the latest release, whatever its age. Some old packages have no tag for it."""
    newest = packument.tagged("latest") or pick(packument, Kind.RANGE, "*", Rules())
    if newest is None and packument.newest_first:
        _, newest = packument.newest_first[0]
    return newest


def _allowed(
    packument: Packument, kind: Kind, selector: str, locked: str | None, rules: Rules
) -> str | None:
    """Returns the version that a selector leads to under the minimum release age."""
    picked = pick(packument, kind, selector, rules)
    if rules.before is None:
        return picked
    target = pick(packument, kind, selector, Rules())
    if kind is Kind.TAG:
        return _below_gate(packument, target, picked, locked, rules)
    is_in_range = locked is not None and versions.satisfies(locked, selector)
    if is_in_range and target != picked and not versions.is_above(picked, locked):
        return locked
    return picked


def _below_gate(
    packument: Packument, target: str | None, picked: str | None, locked: str | None, rules: Rules
) -> str | None:
    """Returns what stands in for a tag's `target` while that is too young.

    npm's choice, `picked`, skips most prereleases and pays no heed to what is installed. So it
    can miss an update, or be a step back.
    """
    if target is None or rules.admit(packument, target):
        return target
    best = picked
    if locked and not versions.is_above(picked, locked):
        # Never step back from what is installed, unless the tag itself is lower.
        is_tag_lower = versions.is_above(locked, target)
        best = target if is_tag_lower else locked

    if versions.is_release(target):
        return best
    if versions.is_release(locked or best):
        return best  # A project on a release is not led to a prerelease that no tag names.
    return _newest_admitted(packument, rules, above=best, up_to=target) or best


def _newest_admitted(
    packument: Packument, rules: Rules, *, above: str | None, up_to: str
) -> str | None:
    floor = versions.parse(above)
    ceiling = versions.parse(up_to)
    if ceiling is None:
        return None
    for version, text in packument.newest_first:
        if floor is not None and version <= floor:
            break
        if version <= ceiling and rules.admit(packument, text):
            return text
    return None


def held_back(packument: Packument, spec: Spec, in_use: str, rules: Rules) -> str | None:
    """Returns the update that is too young: the latest, or else the best in the range."""
    if rules.before is None:
        return None
    for version in (_newest(packument), pick(packument, spec.kind, spec.selector, Rules())):
        if version and versions.is_above(version, in_use) and not rules.admit(packument, version):
            return version
    return None
