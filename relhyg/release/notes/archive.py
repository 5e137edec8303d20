"""Moves released fragments into a folder per release: observe, decide, then apply."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from relhyg.errors import describe
from relhyg.release.notes.fragments import fragment, places, reach
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.gather import NotesProject
from relhyg.release.notes.history.first_release import first_releases
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import PackageRelease
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import ShallowClone
from relhyg.repo.release_please import Package

KEEP_FILE = ".gitkeep"


class ReleasedFragment(NamedTuple):
    """What was observed of a pending fragment that a release holds."""

    path: str
    destination: str
    has_local_changes: bool = False
    destination_exists: bool = False
    destination_is_behind_link: bool = False


class Move(NamedTuple):
    """The verdict on a released fragment."""

    path: str
    destination: str
    reason_to_keep: str | None = None


class MoveOutcome(NamedTuple):
    move: Move
    action: Literal["planned", "moved", "kept", "failed"]
    reason: str | None = None  # why it was kept, or failed


def observe(project: NotesProject) -> list[ReleasedFragment]:
    git = project.git
    checkout = project.checkout
    if git.is_shallow:
        raise ShallowClone("which release first held each fragment")
    if not git.head:
        return []
    history = History(git, project.config)
    owners = places.owners(project.config)
    locally_changed = git.locally_changed([owner.file(places.PENDING) for owner in owners])

    observed = []
    for owner in owners:
        for path, destination in _destinations(project, history, owner, git.head).items():
            released = ReleasedFragment(
                path,
                destination,
                has_local_changes=path in locally_changed,
                destination_exists=os.path.lexists(checkout.root / destination),
                destination_is_behind_link=checkout.is_behind_link(destination),
            )
            observed.append(released)
    return observed


def _destinations(
    project: NotesProject, history: History, owner: Package, head: str
) -> dict[str, str]:
    """Maps each released fragment in one pending folder to its path in the archive."""
    pending_folder = owner.file(places.PENDING)
    paths = places.on_disk(project.checkout, pending_folder)
    if not paths:
        return {}
    if owner is places.ROOT:
        releases = _releases_of_shared(project, history, paths, head)
    else:
        releaser = reach.carrier(owner, project.config) or owner
        releases = first_releases(project.git, owner, history.releases(releaser, head), head)

    destinations = {}
    for path in paths:
        if path in releases:
            below_pending = path.removeprefix(pending_folder)
            tag = releases[path].tag
            destinations[path] = owner.file(f"{places.RELEASES}/{tag}{below_pending}")
    return destinations


def _releases_of_shared(
    project: NotesProject, history: History, paths: list[str], head: str
) -> dict[str, PackageRelease]:
    held_by_package = []
    for package in project.config.packages:
        held = first_releases(project.git, places.ROOT, history.releases(package, head), head)
        held_by_package.append((package, held))

    releases = {}
    for path in paths:
        shared = fragment.from_disk(project.checkout, path).with_packages_checked(project.config)
        release = release_of_shared(shared, held_by_package, history.ages(head))
        if release:
            releases[path] = release
    return releases


def release_of_shared(
    shared: Fragment,
    held_by_package: Sequence[tuple[Package, Mapping[str, PackageRelease]]],
    ages: Mapping[str, int],
) -> PackageRelease | None:
    """A shared fragment waits until every package that it is for has released it.

    It is then filed under the oldest of those releases.
    """
    releases = []
    for package, held in held_by_package:
        if not shared.is_for(package):
            continue
        if shared.path not in held:
            return None
        releases.append(held[shared.path])
    return max(releases, key=lambda release: ages.get(release.commit, -1))


def decide(released: ReleasedFragment) -> Move:
    reason = None
    if released.has_local_changes:
        reason = "it has uncommitted changes"
    elif released.destination_exists:
        reason = f"{released.destination} exists"
    elif released.destination_is_behind_link or not places.is_archived(released.destination):
        reason = f"{released.destination} leads out of the archive"
    return Move(released.path, released.destination, reason)


def missing_keep_files(checkout: Checkout, moves: Sequence[Move]) -> list[str]:
    """Returns a file to create in each pending folder that the moves would empty.

    Git takes an emptied folder for a renamed one. Merging a branch that adds a fragment would
    then conflict, or file the new note under the old release.
    """
    leaving = {move.path for move in moves if not move.reason_to_keep}
    folders = sorted({posixpath.dirname(path) for path in leaving})
    if not folders:
        return []
    # What is not committed, or is ignored, does not keep the folder in git.
    committed = checkout.repository.tree("HEAD", folders)
    staying = [path for path in committed.keys() - leaving if os.path.lexists(checkout.root / path)]
    kept_folders = {posixpath.dirname(path) for path in staying}
    wanted = [f"{folder}/{KEEP_FILE}" for folder in folders if folder not in kept_folders]
    return [path for path in wanted if not os.path.lexists(checkout.root / path)]


def create_keep_files(checkout: Checkout, paths: Sequence[str]) -> None:
    for path in paths:
        (checkout.root / path).touch(exist_ok=False)


def apply(checkout: Checkout, move: Move, *, dry_run: bool) -> MoveOutcome:
    if move.reason_to_keep:
        return MoveOutcome(move, "kept", move.reason_to_keep)
    if dry_run:
        return MoveOutcome(move, "planned")
    source = checkout.root / move.path
    destination = checkout.root / move.destination
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
    except OSError as error:
        return MoveOutcome(move, "failed", describe(error))
    return MoveOutcome(move, "moved")
