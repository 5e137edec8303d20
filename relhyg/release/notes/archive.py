"""Moves released fragments into a folder per release."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from relhyg.errors import describe
from relhyg.release.notes.fragments import fragment, places
from relhyg.release.notes.gather import Project
from relhyg.release.notes.history.additions import Additions
from relhyg.release.notes.history.lineage import Lineage
from relhyg.release.notes.history.releases import History
from relhyg.release.notes.history.tags import Release
from relhyg.repo.git import Git, ShallowClone
from relhyg.repo.release_please import Package


class Move(NamedTuple):
    path: str
    to: str
    action: str = "planned"  # or moved, kept, failed
    reason: str | None = None


def plan(project: Project) -> list[Move]:
    git, checkout = project.git, project.checkout
    if git.is_shallow:
        raise ShallowClone("which release first held each fragment")
    if not git.head:
        return []
    history = History(git, project.config)
    owners = places.owners(project.config)
    changed = git.locally_changed(owner.file(places.PENDING) for owner in owners)
    moves = []
    for owner in owners:
        pending = owner.file(places.PENDING)
        present = places.on_disk(checkout, pending)
        if not present:
            continue
        if owner is places.ROOT:
            released = dict(_released_by_all(project, history, present))
        else:
            released = _first_held(git, history.all(owner, git.head), owner)
        for path in filter(released.__contains__, present):
            to = owner.file(f"{places.RELEASES}/{released[path].tag}{path[len(pending) :]}")
            moves.append(_checked(project, Move(path, to), changed))
    return moves


def _first_held(git: Git, releases: list[Release], owner: Package) -> dict[str, Release]:
    if not releases or not git.head:
        return {}
    folders = [owner.file(places.RELEASES)]
    lineage = Lineage(git.tree(releases[0].commit, folders), releases[0].tag)
    steps = git.steps([*(release.commit for release in releases), git.head], folders)
    for changes, tag in zip(steps, [*(r.tag for r in releases[1:]), ""], strict=True):
        lineage.apply(changes, tag)
        # A name that was archived and is still pending has been used again.
        archived = (c.path for c in changes if not c.old and places.is_archived(c.path))
        twins = {owner.file(f"{places.PENDING}/{path.rpartition('/')[2]}") for path in archived}
        lineage.origins |= dict.fromkeys(twins & lineage.origins.keys(), tag)
    unreleased = Additions(git, releases[-1].commit, git.head, folders).new()
    by_tag = {release.tag: release for release in releases}
    return {
        path: by_tag[tag]
        for path, tag in lineage.origins.items()
        if isinstance(tag, str) and tag and path not in unreleased
    }


def _released_by_all(
    project: Project, history: History, paths: list[str]
) -> Iterator[tuple[str, Release]]:
    """A shared fragment waits for every component that it goes to."""
    git, head = project.git, project.commit("HEAD")
    held = [
        (p, _first_held(git, history.all(p, head), places.ROOT)) for p in project.config.packages
    ]
    age = history.ages(head)
    for path in paths:
        shared = fragment.from_disk(project.checkout, path).addressed(project.config)
        firsts = [own.get(path) for package, own in held if shared.is_for(package)]
        if all(firsts):
            yield path, max(filter(None, firsts), key=lambda r: age.get(r.commit, -1))


def _checked(project: Project, move: Move, changed: set[str]) -> Move:
    checkout = project.checkout
    if move.path in changed:
        return move._replace(action="kept", reason="it has uncommitted changes")
    if os.path.lexists(checkout.root / move.to):
        return move._replace(action="kept", reason=f"{move.to} exists")
    if not places.is_archived(move.to) or checkout.is_behind_link(move.to):
        return move._replace(action="kept", reason=f"{move.to} leads out of the archive")
    return move


def apply(project: Project, move: Move) -> Move:
    if move.action != "planned":
        return move
    source, target = (project.checkout.root / path for path in (move.path, move.to))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
    except OSError as error:
        return move._replace(action="failed", reason=describe(error))
    return move._replace(action="moved")
