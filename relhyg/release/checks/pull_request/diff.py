"""Finds the commits at the two ends of a pull request, and the files that it changes."""

import posixpath
from collections.abc import Sequence

from relhyg.errors import RelhygError, UsageError
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.repo.git import Change, Git, ShallowClone
from relhyg.repo.release_please import Config

_USUAL_BASES = ("upstream/HEAD", "origin/HEAD", "origin/main", "origin/master", "main", "master")


def find_base_and_head(git: Git, pull: Pull) -> tuple[str, str]:
    """Returns the tip of the base branch, and the commit to check."""
    refs = ["HEAD", "HEAD^1", "HEAD^2", pull.head or "HEAD", *_base_refs(pull)]
    checked_out, first_parent, second_parent, pull_head, *bases = git.resolve_all(refs)

    head = pull_head if pull.runs_on_base else checked_out
    if head is None:
        hint = "commit, or fetch the pull request's head"
        raise RelhygError("the commit to check is not here", hint)

    # Actions checks out a merge of the pull request into the newest base, its first parent.
    is_test_merge = pull_head is not None and second_parent == pull_head and head != pull_head
    if is_test_merge and first_parent and not pull.chosen_base:
        return first_parent, head

    for base in bases:
        if base is not None:
            return base, head
    raise _no_base_error(git, pull)


def _base_refs(pull: Pull) -> Sequence[str]:
    """Returns the refs that may name the base, best first."""
    if pull.chosen_base:
        return (pull.chosen_base, f"origin/{pull.chosen_base}")
    return pull.event_bases or _USUAL_BASES


def _no_base_error(git: Git, pull: Pull) -> RelhygError:
    if git.is_shallow:
        return ShallowClone("the base branch")
    hint = "pass --base with a branch that this clone has"
    if pull.chosen_base:
        return UsageError(f"git does not know {pull.chosen_base}", hint)
    return UsageError("the base branch is not known", hint)


def read_changes(git: Git, base: str, head: str, config: Config) -> dict[str, Change]:
    """Returns what the head has changed since it left the base, by path."""
    merge_base = git.merge_base(base, head)
    if merge_base is None:
        if git.is_shallow:
            raise ShallowClone("where this branch left its base")
        raise UsageError("the base shares no history with this branch", "pass another --base")
    (changes,) = git.steps([merge_base, head])
    return _with_moves_as_edits(changes, config.own_files)


def _with_moves_as_edits(changes: list[Change], movable: list[str]) -> dict[str, Change]:
    """Gives a file that moved to one of these paths its old content, so it does not count as new.

    Otherwise, moving release-please's files to another folder would pass for adopting it.
    """
    deleted_by_name = {}
    for change in changes:
        if change.new is None:
            deleted_by_name[posixpath.basename(change.path)] = change.old

    by_path = {}
    for change in changes:
        if change.old is None and change.path in movable:
            old = deleted_by_name.get(posixpath.basename(change.path))
            change = change._replace(old=old)
        by_path[change.path] = change
    return by_path
