"""Which fragments were added between two points of the history, and by whom."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relhyg.errors import FileError
from relhyg.release import fragment, places
from relhyg.release.fragment import Fragment
from relhyg.release.lineage import Lineage
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Blob, Commit, Git, ShallowClone
from relhyg.repo.release_please import Config, Package

_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)\s*$")


class Note(NamedTuple):
    fragment: Fragment
    commit: str | None
    pr: int | None
    components: tuple[str, ...] = ()


class Span(NamedTuple):
    package: Package
    start: str | None  # the previous release's commit
    end: str | None  # None before the first commit, and outside git


class Additions(NamedTuple):
    """The pending and archived files at the end of a span."""

    new: dict[str, Commit | None]  # in merge order
    blobs: dict[str, Blob]


def select(
    checkout: Checkout, config: Config, spans: Sequence[Span], *, on_disk: bool
) -> list[Note]:
    """With `on_disk`, the working tree stands in for each span's end."""
    notes: dict[str, Note] = {}
    for span in spans:
        owners = [span.package, places.ROOT] if places.has_shared_folder(config) else [span.package]
        for note in _notes(checkout, owners, span, on_disk):
            if note.fragment.path.startswith(places.PENDING) and len(owners) > 1:
                note = note._replace(fragment=addressed(note.fragment, config))
                if not is_for(note.fragment, span.package):
                    continue
            earlier = notes.get(note.fragment.path, note).components
            notes[note.fragment.path] = note._replace(components=(*earlier, span.package.label))
    return list(notes.values())


def addressed(shared: Fragment, config: Config) -> Fragment:
    """One that names an unknown package goes to all, so that it is not lost."""
    for name in shared.packages:
        if not any(package.is_called(name) for package in config.packages):
            known = ", ".join(package.label for package in config.packages)
            cause = f"there is no package {name}; use {known}"
            problem = FileError(shared.path, cause, shared.line_of("packages?"))
            return shared._replace(packages=(), problem=problem)
    return shared


def is_for(shared: Fragment, package: Package) -> bool:
    return not shared.packages or any(map(package.is_called, shared.packages))


def _notes(checkout: Checkout, owners: list[Package], span: Span, on_disk: bool) -> Iterator[Note]:
    git = checkout.git
    added = Additions({}, {})
    if git and span.end:
        added = additions(git, span.start, span.end, [o.file(places.RELEASES) for o in owners])
    if on_disk:
        found = _from_disk(checkout, [owner.file(places.PENDING) for owner in owners], added)
    else:
        found = (
            fragment.from_git(git, {path: added.blobs[path] for path in added.new}) if git else []
        )
    for each in found:
        commit = added.new.get(each.path)
        yield Note(each, commit.id if commit else None, _pull_request(commit) if commit else None)


def additions(git: Git, start: str | None, end: str, folders: list[str]) -> Additions:
    blobs = {path: blob for path, blob in git.tree(end, folders).items() if _is_followed(path)}
    lineage = Lineage(filter(_is_followed, git.tree(start, folders)) if start else (), "released")
    commits = git.log(start, end, folders)
    if commits and git.is_cut_off(commits[0]):
        raise ShallowClone("when the fragments were added")
    for commit in commits:
        changes = [change for change in commit.changes if _is_followed(change.path)]
        lineage.apply(changes, commit)
        for path, old, new in changes:  # Old notes that are put straight into the archive.
            if new and not old and lineage.origins[path] is commit and not places.is_pending(path):
                lineage.origins[path] = "released"
    position = {commit.id: number for number, commit in enumerate(commits)}
    origins = {path: lineage.origins.get(path) for path in blobs}
    fresh = {path: origin for path, origin in origins.items() if not isinstance(origin, str)}
    ordered = dict(sorted(fresh.items(), key=lambda pair: position[pair[1].id] if pair[1] else -1))
    return Additions(ordered | _behind_merges(git, start, end, folders, ordered), blobs)


def _is_followed(path: str) -> bool:
    return places.is_fragment(path) and (places.is_pending(path) or places.is_archived(path))


def _behind_merges(
    git: Git, start: str | None, end: str, folders: list[str], new: dict[str, Commit | None]
) -> dict[str, Commit]:
    """A merge that is no pull request, such as `git pull` makes, hides the real origin."""
    hidden = {p for p, c in new.items() if c and len(c.parents) > 1 and not _pull_request(c)}
    found: dict[str, Commit] = {}
    for commit in git.log(start, end, folders, mainline=False) if hidden else ():
        if len(commit.parents) < 2 or _pull_request(commit):
            found |= {c.path: commit for c in commit.changes if c.path in hidden and not c.old}
    return found


def _pull_request(commit: Commit) -> int | None:
    match = _PULL_REQUEST.search(commit.subject)
    return int(match[1] or match[2]) if match else None


def _from_disk(checkout: Checkout, folders: list[str], added: Additions) -> list[Fragment]:
    present = dict.fromkeys(path for folder in folders for path in places.on_disk(checkout, folder))
    committed = [
        fragment.from_disk(checkout, path)
        for path in added.new
        if path in present or (places.is_archived(path) and (checkout.root / path).exists())
    ]
    uncommitted = [fragment.from_disk(checkout, p) for p in present if p not in added.blobs]
    if uncommitted and checkout.git:
        released = added.blobs.keys() - added.new.keys() - present.keys()
        gone = {path: added.blobs[path] for path in released if places.is_pending(path)}
        renamed = {each.text for each in fragment.from_git(checkout.git, gone)} - {""}
        uncommitted = [each for each in uncommitted if each.text not in renamed]
    return committed + uncommitted
