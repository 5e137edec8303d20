"""What a pull request changes, against the merge base."""

import posixpath
from functools import cached_property

from relhyg.errors import RelhygError, UsageError
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments import places
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Git, ShallowClone
from relhyg.repo.release_please import Config

_USUAL_BASES = ["upstream/HEAD", "origin/HEAD", "origin/main", "origin/master", "main", "master"]


class Diff:
    def __init__(self, checkout: Checkout, config: Config, pull: Pull) -> None:
        self.checkout, self.config, self.git = checkout, config, checkout.repository
        self.base, head = _ends(self.git, pull)
        start = self.git.merge_base(self.base, head)
        if start is None:
            if self.git.is_shallow:
                raise ShallowClone("where this branch left its base")
            raise UsageError("the base shares no history with this branch", "pass another --base")
        self.changes = {change.path: change for change in self.git.steps([start, head])[0]}
        removed = {posixpath.basename(p): c.old for p, c in self.changes.items() if not c.new}
        for path in config.own_files:  # Moving these is an edit, and no adoption.
            if (change := self.changes.get(path)) and not change.old:
                self.changes[path] = change._replace(old=removed.get(posixpath.basename(path)))

    @property
    def is_adoption(self) -> bool:
        own = map(self.changes.get, self.config.own_files)
        return all(each and each.new and not each.old for each in own)

    @cached_property
    def unreleased(self) -> set[str]:
        """On the base as it is now, which may have been released since the branch left it."""
        from relhyg.release.notes.history.additions import Additions
        from relhyg.release.notes.history.releases import History

        history, found = History(self.git, self.config), set[str]()
        shared = [places.RELEASES] if places.has_shared_folder(self.config) else []
        edited = [path for path, change in self.changes.items() if change.old]
        for package in self.config.packages:
            folders = [package.file(places.RELEASES), *shared]
            if any(path.startswith(tuple(folders)) for path in edited):
                last = history.last(package, self.base)
                found.update(Additions(self.git, last and last.commit, self.base, folders).new())
        return found


def _ends(git: Git, pull: Pull) -> tuple[str, str]:
    chosen = [pull.chosen_base, f"origin/{pull.chosen_base}"] if pull.chosen_base else None
    bases = chosen or pull.bases or _USUAL_BASES
    found = git.resolve_all(["HEAD", "HEAD^1", "HEAD^2", pull.head or "HEAD", *bases])
    head, first_parent, second_parent, proposed, *candidates = found
    if pull.runs_on_base:
        head = proposed
    if head is None:
        raise RelhygError(
            "the commit to check is not here", "commit, or fetch the pull request's head"
        )
    # Actions checks out a merge of the pull request into the newest base.
    if not chosen and first_parent and second_parent == proposed != head:
        return first_parent, head
    if base := next(filter(None, candidates), None):
        return base, head
    if git.is_shallow:
        raise ShallowClone("the base branch")
    name = f"git does not know {pull.chosen_base}" if chosen else "the base branch is not known"
    raise UsageError(name, "pass --base with a branch that this clone has")
