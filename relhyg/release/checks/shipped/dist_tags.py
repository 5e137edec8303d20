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
    tag = publication.dist_tag
    if tag != LATEST and _lags(packument, tag, version):
        return _misplaced(publication, tag, packument.tagged(tag), version)
    return _complaint_about_latest(publication, packument, version)


def _complaint_about_latest(
    publication: Publication, packument: Packument, version: str
) -> MisplacedTag | None:
    """`latest` can be wrong in three ways."""
    is_published_as_latest = publication.dist_tag == LATEST
    tagged = packument.tagged(LATEST)
    stable = [text for parsed, text in packument.newest_first if parsed.is_release]
    newest_usable = _newest_usable(packument, stable)

    # It should have moved up to this version, and did not.
    should_have_moved = is_published_as_latest and _is_meant_for_latest(packument, version, stable)
    if should_have_moved and _lags(packument, LATEST, version):
        if newest_usable and versions.is_above(newest_usable, version):
            return _misplaced(publication, LATEST, tagged, newest_usable)
        return _misplaced(publication, LATEST, tagged, version)

    # It is on a prerelease, although there are stable versions.
    if tagged and stable and not versions.is_release(tagged):
        target = newest_usable or stable[0]
        return _misplaced(publication, LATEST, f"the prerelease {tagged}", target)

    # It moved down: publishing a fix for an older line takes it away from the newer one.
    if is_published_as_latest and newest_usable and versions.is_above(newest_usable, tagged):
        message, command = _misplaced(publication, LATEST, tagged, newest_usable)
        message += f" If {newest_usable} was withdrawn on purpose, deprecate it."
        return MisplacedTag(message, command)
    return None


def _lags(packument: Packument, tag: str, version: str) -> bool:
    """Whether the dist-tag is missing, or points below a `version` that was not withdrawn."""
    tagged = packument.tagged(tag)
    if tagged is None:
        return True
    # If both are deprecated, that is more likely about the whole package.
    is_withdrawn = _is_deprecated(packument, version) and not _is_deprecated(packument, tagged)
    return versions.is_above(version, tagged) and not is_withdrawn


def _is_deprecated(packument: Packument, version: str) -> bool:
    release = packument.versions.get(version)
    return bool(release and release.deprecated)


def _is_meant_for_latest(packument: Packument, version: str, stable: list[str]) -> bool:
    """A prerelease is not, unless the package has only those and uses no other dist-tag."""
    if versions.is_release(version):
        return True
    return not stable and packument.tags.keys() == {LATEST}


def _newest_usable(packument: Packument, stable: list[str]) -> str | None:
    """The highest version that is neither deprecated nor held back under another dist-tag."""
    held_back = {packument.tagged(tag) for tag in packument.tags} - {packument.tagged(LATEST)}
    for version in stable:
        if version not in held_back and not _is_deprecated(packument, version):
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
