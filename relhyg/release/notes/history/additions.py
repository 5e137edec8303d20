"""Finds the fragments that were added between two commits, and the commit that added each."""

import re
from collections.abc import Callable, Mapping

from relhyg.release.notes.fragments import places
from relhyg.release.notes.history.lineage import Lineage, Origin
from relhyg.repo.git import Blob, Commit, Git, ShallowClone
from relhyg.system import parallel

# The subjects that GitHub gives to a merged and to a squashed pull request.
_PULL_REQUEST = re.compile(
    r"^Merge pull request #(?P<merged>\d{1,9})\b|\(#(?P<squashed>\d{1,9})\)\s*$"
)
# With more new fragments than this, most commits add one, and git has a quicker walk for that.
_MANY_FRAGMENTS = 200
# The origin of whatever was released before the start. Which release it was does not matter.
_RELEASED = "released"


def pull_request(commit: Commit) -> int | None:
    """The number of the pull request that a commit's subject names."""
    match = _PULL_REQUEST.search(commit.subject)
    if not match:
        return None
    return int(match["merged"] or match["squashed"])


class Additions:
    """The fragments added to some `docs/releases` folders after `start`, up to `end`.

    The first folder is the package's own. Git starts its walk through the history at once, in
    the background. Meanwhile the caller can read the fragments that are `probably_new`.
    """

    def __init__(self, git: Git, start: str | None, end: str, folders: list[str]) -> None:
        self._git = git
        self._start = start
        self._end = end
        self._folders = folders
        self._at_start = self._fragments_at(start, folders) if start else {}
        self.blobs = self._fragments_at(end, folders)  # both pending and archived
        self.probably_new = [
            path for path in self.blobs if path not in self._at_start and places.is_pending(path)
        ]
        is_dense = len(self.probably_new) > _MANY_FRAGMENTS
        self._wait_for_log = parallel.begin(lambda: git.log(start, end, folders, dense=is_dense))

    def new(self) -> dict[str, Commit | None]:
        """Each new fragment with the commit that added it, if that is known, in merge order."""
        commits = self._wait_for_log()
        if commits and self._git.is_cut_off(commits[0]):
            raise ShallowClone("when the fragments were added")
        origins = self._origins(commits)

        added: dict[str, Commit | None] = {}
        paths_by_commit: dict[str, list[str]] = {}
        for path in self.blobs:
            origin = origins.get(path)
            if origin is None:
                added[path] = None
            elif isinstance(origin, Commit):
                paths_by_commit.setdefault(origin.id, []).append(path)
        for commit in commits:
            for path in paths_by_commit.get(commit.id, ()):
                added[path] = commit
        return added | self._commits_behind_merges(added)

    def subjects(self, added: Mapping[str, Commit]) -> dict[str, str]:
        """The subject that describes each fragment's change, by the fragment's path.

        A merge's own subject describes nothing. GitHub puts the pull request's title below it,
        and otherwise the commit on the branch serves.
        """
        subjects = {path: each.subject for path, each in added.items() if not _is_merge(each)}
        merged = {path: each for path, each in added.items() if _is_merge(each)}
        if not merged:
            return subjects
        messages = dict(self._git.messages(self._start, self._end, "^Merge pull request #"))
        for path, commit in merged.items():
            _, _, description = messages.get(commit.id, "").partition("\n\n")
            if description.strip():
                subjects[path] = description.strip().partition("\n")[0]
        for path, commit in self._adding_commits(
            merged.keys() - subjects.keys(), _is_merge
        ).items():
            subjects[path] = commit.subject
        return subjects

    def _origins(self, commits: list[Commit]) -> dict[str, Origin]:
        lineage = Lineage(dict.fromkeys(self._at_start, _RELEASED))
        lineage.remember(self._released_before_a_move(), _RELEASED)
        for commit in commits:
            changes = [
                change
                for change in commit.changes
                if change.path in self.blobs or _is_pending_or_archived(change.path)
            ]
            lineage.apply(changes, commit)
            for change in changes:
                is_added_here = lineage.origins.get(change.path) is commit
                if is_added_here and not places.is_pending(change.path):
                    # A note that is put straight into the archive is about an old release.
                    lineage.origins[change.path] = _RELEASED
        return lineage.origins

    def _released_before_a_move(self) -> list[str]:
        """If the package lay in another folder at the start, so did its released fragments.

        That folder is not known, so this returns the blob id of every fragment at the start.
        """
        package_folder = self._folders[0].removesuffix(places.RELEASES)
        if not self._start or not package_folder or not self.probably_new:
            return []
        had_fragments = any(path.startswith(package_folder) for path in self._at_start)
        if had_fragments or self._git.tree(self._start, [package_folder]):
            return []  # It was already here.
        everywhere = self._fragments_at(self._start, [])
        return [blob.id for blob in everywhere.values()]

    def _commits_behind_merges(self, added: dict[str, Commit | None]) -> dict[str, Commit]:
        """Finds the real origin of fragments that came in with a merge such as `git pull` makes."""
        hidden = {path for path, commit in added.items() if commit and _is_plain_merge(commit)}
        return self._adding_commits(hidden, _is_plain_merge)

    def _adding_commits(
        self, hidden: set[str], is_passed_over: Callable[[Commit], bool]
    ) -> dict[str, Commit]:
        """Searches the merged branches too."""
        if not hidden:
            return {}
        origins = {}
        for commit in self._git.log(self._start, self._end, self._folders, mainline=False):
            if is_passed_over(commit):
                continue
            for change in commit.changes:
                if change.path in hidden and not change.old:
                    origins[change.path] = commit
        return origins

    def _fragments_at(self, commit: str, folders: list[str]) -> dict[str, Blob]:
        tree = self._git.tree(commit, folders)
        return {path: blob for path, blob in tree.items() if _is_pending_or_archived(path)}


def _is_merge(commit: Commit) -> bool:
    """Tells whether it is a merge with the subject that git or GitHub gave it."""
    return len(commit.parents) > 1 and commit.subject.startswith("Merge ")


def _is_plain_merge(commit: Commit) -> bool:
    """Tells whether it is a merge, but not that of a pull request."""
    return len(commit.parents) > 1 and not pull_request(commit)


def _is_pending_or_archived(path: str) -> bool:
    if not places.is_fragment(path):
        return False
    return places.is_pending(path) or places.is_archived(path)
