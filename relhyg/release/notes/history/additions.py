"""Which fragments were added between two commits, and by which commit and pull request."""

import re
from collections.abc import Callable

from relhyg.release.notes.fragments import places
from relhyg.release.notes.history.lineage import Lineage
from relhyg.repo.git import Blob, Commit, Git, ShallowClone
from relhyg.system import parallel

_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)\s*$")
_DENSE = 200


def pull_request(commit: Commit) -> int | None:
    match = _PULL_REQUEST.search(commit.subject)
    return int(match[1] or match[2]) if match else None


class Additions:
    """Git walks the history from the start, so that the caller can read `likely` meanwhile."""

    def __init__(self, git: Git, start: str | None, end: str, folders: list[str]) -> None:
        self._git, self._span = git, (start, end, folders)
        self._before = _followed(git.tree(start, folders)) if start else {}
        self.blobs = _followed(git.tree(end, folders))  # pending and archived
        self.likely = [p for p in self.blobs if p not in self._before and places.is_pending(p)]
        self._log: Callable[[], list[Commit]] = parallel.begin(
            lambda: git.log(*self._span, dense=len(self.likely) > _DENSE)
        )

    def new(self) -> dict[str, Commit | None]:
        """In merge order."""
        commits = self._log()
        if commits and self._git.is_cut_off(commits[0]):
            raise ShallowClone("when the fragments were added")
        lineage = Lineage(self._before, "released")
        lineage.remember(self._from_before_a_move(), "released")
        for commit in commits:
            changes = [c for c in commit.changes if c.path in self.blobs or _is_followed(c.path)]
            lineage.apply(changes, commit)
            for path, _, _ in changes:  # Old notes that are put straight into the archive.
                if lineage.origins.get(path) is commit and not places.is_pending(path):
                    lineage.origins[path] = "released"
        position = {commit.id: number for number, commit in enumerate(commits)}
        origins = ((path, lineage.origins.get(path)) for path in self.blobs)
        fresh = [(path, origin) for path, origin in origins if not isinstance(origin, str)]
        ordered = dict(sorted(fresh, key=lambda pair: position[pair[1].id] if pair[1] else -1))
        return ordered | self._behind_merges(ordered)

    def _from_before_a_move(self) -> list[str]:
        """If the package was in another folder at the start, so were its released fragments."""
        start, _, (folder, *_) = self._span
        package = folder.removesuffix(places.RELEASES)
        if (
            not start
            or not package
            or not self.likely
            or any(p.startswith(package) for p in self._before)
        ):
            return []
        has_moved = not self._git.tree(start, [package])
        return (
            [blob.id for blob in _followed(self._git.tree(start, [])).values()] if has_moved else []
        )

    def _behind_merges(self, new: dict[str, Commit | None]) -> dict[str, Commit]:
        """A merge that is no pull request, such as `git pull` makes, hides the real origin."""
        hidden = {p for p, c in new.items() if c and len(c.parents) > 1 and not pull_request(c)}
        found: dict[str, Commit] = {}
        for commit in self._git.log(*self._span, mainline=False) if hidden else ():
            if len(commit.parents) < 2 or pull_request(commit):
                found |= {c.path: commit for c in commit.changes if c.path in hidden and not c.old}
        return found


def _followed(blobs: dict[str, Blob]) -> dict[str, Blob]:
    return {path: blob for path, blob in blobs.items() if _is_followed(path)}


def _is_followed(path: str) -> bool:
    return places.is_fragment(path) and (places.is_pending(path) or places.is_archived(path))
