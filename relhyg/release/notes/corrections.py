"""Finds where a released fragment lies today, for `update-release --corrected`."""

import os
import posixpath
from collections.abc import Sequence

from relhyg.errors import UsageError
from relhyg.release.notes.fragments import places
from relhyg.release.notes.history.lineage import Lineage
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Commit, Git


def present_paths(
    checkout: Checkout, paths: Sequence[str], commit: str, tag: str, folders: list[str]
) -> dict[str, str]:
    """Maps paths at a release's commit to files in the working tree. Deleted ones are left out."""
    git = checkout.repository
    if not git.head or git.merge_base(commit, git.head) != commit:
        hint = "check out the branch that has the corrections, with its whole history"
        raise UsageError(f"what is checked out does not contain {tag}", hint)

    followed = _followed_by_git(git, paths, commit, git.head, folders)
    archived = _archived_since(checkout, commit, folders)
    present = {}
    for path in paths:
        namesakes = archived.get(_owner_and_name(path), [])
        candidates = _candidates(followed.get(path), namesakes, tag)
        existing = [each for each in candidates if os.path.lexists(checkout.root / each)]
        if existing and not checkout.is_behind_link(posixpath.dirname(existing[0])):
            present[path] = existing[0]
    return present


def _followed_by_git(
    git: Git, paths: Sequence[str], commit: str, head: str, folders: list[str]
) -> dict[str, str]:
    """Maps each path at `commit` to the one that its file has at `head`, if it still exists."""
    # A lineage carries each file's origin along as it moves. Here the origin is the old path.
    lineage = Lineage({path: path for path in paths})
    for later in git.log(commit, head, folders):
        lineage.apply(later.changes, later)

    followed = {}
    for path_at_head, origin in lineage.origins.items():
        if isinstance(origin, Commit):
            continue  # That commit added the file, after the release.
        followed[origin] = path_at_head
    return followed


def _candidates(followed: str | None, namesakes: list[str], tag: str) -> list[str]:
    """The places where a fragment may lie now, the likeliest first.

    Git cannot follow a file that was archived and edited at once, or whose move is not yet
    committed. So the archived files of the same name count too.
    """
    candidates = [path for path in namesakes if f"{places.RELEASES}/{tag}/" in path]
    if followed:
        candidates.append(followed)
    if len(namesakes) == 1:
        candidates.append(namesakes[0])
    return candidates


def _archived_since(
    checkout: Checkout, commit: str, folders: list[str]
) -> dict[tuple[str, str], list[str]]:
    at_release = checkout.repository.tree(commit, folders)
    archived: dict[tuple[str, str], list[str]] = {}
    for folder in folders:
        for path in places.on_disk(checkout, folder):
            if places.is_archived(path) and path not in at_release:
                archived.setdefault(_owner_and_name(path), []).append(path)
    return archived


def _owner_and_name(path: str) -> tuple[str, str]:
    """What archiving leaves as it is: the package's folder, and the file's name."""
    return path.partition(places.RELEASES)[0], posixpath.basename(path)
