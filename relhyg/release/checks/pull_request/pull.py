"""A pull request as the flags and the GitHub Actions event describe it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import parsed
from relhyg.repo import event
from relhyg.repo.release_please import Config
from relhyg.system import files
from relhyg.system.machine import Machine

BODY_LIMIT = files.MIB
_STANDARD_INPUT = 0
# GitHub's `Revert "..."`, or the Conventional Commit `revert(scope): ...`.
_REVERT_TITLE = re.compile(r'revert(?: "|(?:\(.*\))?!?:)', re.I)


class PullFlags(NamedTuple):
    """What the command line says. Labels add to the event's, and the rest replace its values."""

    base: str | None
    title: str | None
    body_file: Path | None
    author: str | None
    labels: list[str]


class Pull(NamedTuple):
    title: str | None = None  # None if it is not known
    body: str | None = None  # None if it is not known
    author: str = ""
    labels: tuple[str, ...] = ()
    chosen_base: str | None = None  # from --base
    event_bases: tuple[str, ...] = ()  # the refs by which the event names the base, best first
    head: str | None = None  # its last commit
    branch: str | None = None
    is_fork: bool = False
    is_queued: bool = False  # in a merge queue
    runs_on_base: bool = False  # The workflow has checked out the base, not the pull request.
    # Whether the merge can put the description, and the commits' messages, on the base branch.
    keeps_body: bool = True
    keeps_commits: bool = True

    @property
    def is_revert(self) -> bool:
        return _REVERT_TITLE.match(self.title or "") is not None

    def is_release(self, config: Config) -> bool:
        """Whether release-please opened it."""
        branch = self.branch or ""
        return config.is_release_pull_request(self.labels, branch, is_from_fork=self.is_fork)


def read(machine: Machine, flags: PullFlags) -> Pull:
    pull = _from_event(event.read(machine), machine.env)
    pull = pull._replace(chosen_base=flags.base, labels=(*flags.labels, *pull.labels))
    if flags.title is not None:
        pull = pull._replace(title=flags.title)
    if flags.body_file is not None:
        pull = pull._replace(body=_read_body(flags.body_file))
    if flags.author:
        pull = pull._replace(author=flags.author)
    return pull


def _from_event(payload: dict[str, Any], env: Mapping[str, str]) -> Pull:
    fields = parsed.table(payload, "pull_request")
    event_name = env.get("GITHUB_EVENT_NAME")
    kept = _kept_by_merging(parsed.table(fields, "base", "repo"))
    return Pull(
        title=parsed.text_at(fields, "title"),
        body=_event_body(fields),
        author=parsed.text_at(fields, "user", "login") or "",
        labels=_event_labels(fields),
        event_bases=_event_bases(fields, env),
        head=parsed.text_at(fields, "head", "sha"),
        branch=parsed.text_at(fields, "head", "ref") or env.get("GITHUB_HEAD_REF") or None,
        is_fork=_is_from_fork(fields, env),
        is_queued="merge_group" in payload or event_name == "merge_group",
        runs_on_base=event_name == "pull_request_target",
        keeps_body="PR_BODY" in kept,
        keeps_commits="COMMIT_MESSAGES" in kept,
    )


def _kept_by_merging(repository: dict[str, Any]) -> set[str | None]:
    """Returns what the allowed ways to merge put in a commit's message, in GitHub's words."""
    squash_message = parsed.text_at(repository, "squash_merge_commit_message")
    if squash_message is None:
        return {"PR_BODY", "COMMIT_MESSAGES"}  # The event does not say.
    kept: set[str | None] = set()
    if repository.get("allow_squash_merge", True):
        kept.add(squash_message)
    if repository.get("allow_merge_commit"):
        kept |= {"COMMIT_MESSAGES", parsed.text_at(repository, "merge_commit_message")}
    if repository.get("allow_rebase_merge"):
        kept.add("COMMIT_MESSAGES")
    return kept


def _event_body(fields: dict[str, Any]) -> str | None:
    if "body" not in fields:
        return None
    # GitHub sends null for an empty description.
    return parsed.text_at(fields, "body") or ""


def _event_labels(fields: dict[str, Any]) -> tuple[str, ...]:
    labels = parsed.items(fields.get("labels"))
    return tuple(parsed.text_at(label, "name") or "" for label in labels)


def _event_bases(fields: dict[str, Any], env: Mapping[str, str]) -> tuple[str, ...]:
    refs = []
    branch = parsed.text_at(fields, "base", "ref") or env.get("GITHUB_BASE_REF")
    if branch:
        refs += [f"refs/remotes/origin/{branch}", branch]
    # The event's commit comes last, because the base may have moved on since.
    commit = parsed.text_at(fields, "base", "sha")
    if commit:
        refs.append(commit)
    return tuple(refs)


def _is_from_fork(fields: dict[str, Any], env: Mapping[str, str]) -> bool:
    head_repository = parsed.text_at(fields, "head", "repo", "full_name")
    base_repository = parsed.text_at(fields, "base", "repo", "full_name")
    if base_repository:
        return head_repository != base_repository
    if head_repository and "GITHUB_REPOSITORY" in env:
        return head_repository != env["GITHUB_REPOSITORY"]
    return False


def _read_body(path: Path) -> str:
    """Reads a file, a pipe as in `--body-file <(gh pr view ...)`, or standard input for `-`."""
    is_standard_input = str(path) == "-"
    source = _STANDARD_INPUT if is_standard_input else path
    try:
        with open(source, "rb", closefd=not is_standard_input) as file:
            data = file.read(BODY_LIMIT + 1)
    except OSError as error:
        problem = FileError(path, error.strerror or "cannot be read")
        raise UsageError(str(problem)) from None
    if len(data) > BODY_LIMIT:
        raise UsageError(str(files.too_large(path, BODY_LIMIT)))
    return files.decode(data)
