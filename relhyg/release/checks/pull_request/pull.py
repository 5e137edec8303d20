"""What is known of a pull request, from flags and from the event."""

import re
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import parsed
from relhyg.repo import event, release_please
from relhyg.repo.release_please import Config
from relhyg.settings import CheckPrSettings
from relhyg.system import files
from relhyg.system.machine import Machine

BODY_LIMIT = files.MIB


class Given(NamedTuple):
    base: str | None
    title: str | None
    body_file: Path | None
    author: str | None
    labels: list[str]


class Pull(NamedTuple):
    chosen_base: str | None
    bases: list[str]  # what the event offers, best first
    head: str | None
    branch: str | None
    title: str | None
    body: str | None
    author: str
    labels: list[str]
    is_fork: bool
    is_queued: bool
    runs_on_base: bool

    @property
    def is_revert(self) -> bool:
        return re.match(r'revert(?: "|(?:\(.*\))?!?:)', self.title or "", re.I) is not None

    def is_exempt(self, settings: CheckPrSettings) -> bool:
        exempt = [name.lower() for name in ("Copilot", *settings.exempt_authors)]
        return self.author.endswith("[bot]") or self.author.lower() in exempt

    def is_release(self, config: Config) -> bool:
        """Anyone can name a fork's branch, but a label takes rights."""
        is_named = not self.is_fork and release_please.is_release_branch(self.branch or "")
        return is_named or bool(set(self.labels) & set(config.labels))


def read(machine: Machine, given: Given) -> Pull:
    env, payload = machine.env, event.read(machine)
    pull = parsed.table(payload, "pull_request")
    branch = parsed.text_at(pull, "base", "ref") or env.get("GITHUB_BASE_REF")
    bases = (
        branch and f"refs/remotes/origin/{branch}",
        branch,
        parsed.text_at(pull, "base", "sha"),
    )
    head, base = (parsed.text_at(pull, side, "repo", "full_name") for side in ("head", "base"))
    labels = [parsed.text_at(each, "name") or "" for each in parsed.items(pull.get("labels"))]
    written = (parsed.text_at(pull, "body") or "") if "body" in pull else None
    return Pull(
        chosen_base=given.base,
        bases=list(filter(None, bases)),
        head=parsed.text_at(pull, "head", "sha"),
        branch=parsed.text_at(pull, "head", "ref") or env.get("GITHUB_HEAD_REF") or None,
        title=parsed.text_at(pull, "title") if given.title is None else given.title,
        body=_body(given.body_file) if given.body_file else written,
        author=given.author or parsed.text_at(pull, "user", "login") or "",
        labels=[*given.labels, *labels],
        is_fork=head != (base or (head and env.get("GITHUB_REPOSITORY", head))),
        is_queued="merge_group" in payload or env.get("GITHUB_EVENT_NAME") == "merge_group",
        runs_on_base=env.get("GITHUB_EVENT_NAME") == "pull_request_target",
    )


def _body(path: Path) -> str:
    """The file may be a pipe, as in `--body-file <(gh pr view …)`; `-` is standard input."""
    try:
        with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
            data = file.read(BODY_LIMIT + 1)
    except OSError as error:
        raise UsageError(str(FileError(path, error.strerror or "cannot be read"))) from None
    if len(data) > BODY_LIMIT:
        raise UsageError(str(files.too_large(path, BODY_LIMIT)))
    return files.decode(data)
