"""Judges a package's dist-tags: the names, such as `latest`, that choose what users install."""

import shlex
from typing import NamedTuple

from relhyg.npm import versions
from relhyg.npm.packument import Packument
from relhyg.release.checks.shipped.facts import Publication

LATEST = "latest"


class MisplacedTag(NamedTuple):
    message: str
    command: str  # that moves it to the right version


def has_version(publication: Publication, version: str) -> bool:
    packument = publication.packument
    if packument is None:
        return False
    if version in packument.versions:
        return True
    # npm drops a version's `+build` when it publishes.
    return any(versions.same(each, version) for each in packument.versions)


def complaint(publication: Publication, version: str) -> MisplacedTag | None:
    """Says which dist-tag is wrong once `version` is published, and how to move it."""
    packument = publication.packument
    if packument is None:
        return None
    own_tag = publication.dist_tag
    stable = [text for parsed, text in packument.newest_first if parsed.is_release]
    moves_own_tag = own_tag != LATEST or _is_meant_for_latest(packument, version, stable)
    current = packument.tagged(own_tag)
    is_behind = moves_own_tag and (current is None or versions.is_above(version, current))
    if is_behind and own_tag != LATEST:
        return _misplaced(publication, own_tag, current, version)

    latest = packument.tagged(LATEST)
    best = _best_for_latest(packument, stable)
    if is_behind:
        wanted = best if best and versions.is_above(best, version) else version
        return _misplaced(publication, LATEST, latest, wanted)
    if latest and stable and not _is_stable(latest):
        return _misplaced(publication, LATEST, f"the prerelease {latest}", best or stable[0])
    if own_tag == LATEST and best and versions.is_above(best, latest):
        # Publishing a fix for an older line takes `latest` away from the newer one.
        message, command = _misplaced(publication, LATEST, latest, best)
        return MisplacedTag(f"{message} If {best} was withdrawn on purpose, deprecate it.", command)
    return None


def _is_stable(version: str) -> bool:
    parsed = versions.parse(version)
    return parsed is not None and parsed.is_release


def _is_meant_for_latest(packument: Packument, version: str, stable: list[str]) -> bool:
    """A prerelease is not, unless the package has only those and uses no other dist-tag."""
    if _is_stable(version):
        return True
    return not stable and packument.tags.keys() == {LATEST}


def _best_for_latest(packument: Packument, stable: list[str]) -> str | None:
    """The highest version that is neither deprecated nor held back under another dist-tag."""
    held_back = {packument.tagged(tag) for tag in packument.tags} - {packument.tagged(LATEST)}
    for version in stable:
        if version not in held_back and not packument.versions[version].deprecated:
            return version
    return None


def _misplaced(
    publication: Publication, tag: str, current: str | None, wanted: str
) -> MisplacedTag:
    words = ["npm", "dist-tag", "add", f"{publication.name}@{wanted}", tag]
    if publication.own_registry:  # `npm dist-tag` does not read publishConfig.
        words += ["--registry", publication.own_registry]
    command = shlex.join(words)
    message = (
        f"On {publication.host}, `{tag}` of {publication.name} points at {current or 'nothing'}, "
        f"so users do not get {wanted}. Run `{command}`."
    )
    return MisplacedTag(message, command)
