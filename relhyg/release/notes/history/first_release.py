"""Finds the release that first held each fragment."""

import posixpath
from collections.abc import Sequence

from relhyg.release.notes.fragments import places
from relhyg.release.notes.history.additions import Additions
from relhyg.release.notes.history.lineage import Lineage
from relhyg.release.notes.history.tags import PackageRelease
from relhyg.repo.git import Change, Git
from relhyg.repo.release_please import Package

# Stands in for a tag in the step from the last release to HEAD.
_NO_TAG = ""


def first_releases(
    git: Git, owner: Package, releases: Sequence[PackageRelease], head: str
) -> dict[str, PackageRelease]:
    """Maps each released file of `owner`, by its path at `head`, to one of the releases.

    The releases are given oldest first.
    """
    if not releases:
        return {}
    folders = [owner.file(places.RELEASES)]
    commits = [release.commit for release in releases] + [head]
    tags = [release.tag for release in releases] + [_NO_TAG]

    lineage = Lineage(dict.fromkeys(git.tree(commits[0], folders), tags[0]))
    for changes, tag in zip(git.steps(commits, folders), tags[1:], strict=True):
        lineage.apply(changes, tag)
        # A name that was archived in this step and is still pending has been used again.
        for path in _pending_paths_of_archived(changes, owner):
            if path in lineage.origins:
                lineage.origins[path] = tag

    # Comparing releases misses a file that was deleted and then written anew since the last.
    unreleased = Additions(git, releases[-1].commit, head, folders).new()
    by_tag = {release.tag: release for release in releases}
    found = {}
    for path, origin in lineage.origins.items():
        if isinstance(origin, str) and origin != _NO_TAG and path not in unreleased:
            found[path] = by_tag[origin]
    return found


def _pending_paths_of_archived(changes: Sequence[Change], owner: Package) -> list[str]:
    """For each file that the changes add to the archive, its name in the pending folder."""
    paths = []
    for change in changes:
        if not change.old and places.is_archived(change.path):
            name = posixpath.basename(change.path)
            paths.append(owner.file(f"{places.PENDING}/{name}"))
    return paths
