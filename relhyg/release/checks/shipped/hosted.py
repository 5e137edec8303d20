"""Reads what GitHub knows: releases, tags and merged pull requests."""

import itertools
from typing import Any
from urllib.parse import quote

from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.release.checks.shipped.facts import GitHubRelease, MergedPull, Unread
from relhyg.repo import github
from relhyg.repo.github import GitHub
from relhyg.system import http

NEWEST_RELEASES = 100
# release-please looks at this many merged pull requests, so an older one blocks nothing.
MERGED_PULLS = 200
CLOSED_PULLS = 1000


class HostedReleases:
    """One request lists the newest releases, which are the ones asked for most of the time.

    It also shows drafts, and it proves that the repository can be read. Without that proof,
    GitHub's "not found" for a release could mean that the token may not see it.
    """

    def __init__(self, api: GitHub) -> None:
        self._api = api
        self._failure: Unread | None = None
        self.newest: dict[str, GitHubRelease] = {}
        try:
            answers = list(itertools.islice(api.pages("releases"), NEWEST_RELEASES))
        except RelhygError as error:
            self._failure = Unread(str(error))
            answers = []
        self._has_more = len(answers) == NEWEST_RELEASES
        # Several drafts can name the tag of a published release, which must win over them.
        for answer in sorted(answers, key=lambda answer: not answer.get("draft")):
            self.newest[str(answer.get("tag_name"))] = _read_release(answer)

    def commits(self) -> dict[str, str]:
        """The commits of the newest releases by tag, as far as GitHub states them."""
        return {tag: release.commit for tag, release in self.newest.items() if release.commit}

    def release(self, tag: str) -> GitHubRelease | Unread | None:
        if self._failure:
            return self._failure
        if tag in self.newest or not self._has_more:
            return self.newest.get(tag)
        try:
            return _read_release(self._api.get(f"releases/tags/{_quoted(tag)}"))
        except http.Missing:
            return None
        except RelhygError as error:
            return Unread(str(error))

    def has_tag(self, tag: str) -> bool | Unread:
        if self._failure:
            return self._failure
        try:
            return self._api.exists(f"git/ref/tags/{_quoted(tag)}")
        except RelhygError as error:
            return Unread(str(error))


def _quoted(tag: str) -> str:
    return quote(tag, safe="", errors="replace")


def _read_release(answer: dict[str, Any]) -> GitHubRelease:
    return GitHubRelease(
        is_draft=bool(answer.get("draft")),
        body=parsed.text_at(answer, "body") or "",
        commit=github.commit_of_release(answer),
    )


def merged_pulls(api: GitHub) -> tuple[MergedPull, ...] | Unread:
    """The most recently updated of the merged pull requests."""
    closed = api.pages("pulls?state=closed&sort=updated&direction=desc")
    merged = (each for each in itertools.islice(closed, CLOSED_PULLS) if each.get("merged_at"))
    try:
        return tuple(_read_pull(answer) for answer in itertools.islice(merged, MERGED_PULLS))
    except RelhygError as error:
        return Unread(str(error))


def _read_pull(answer: dict[str, Any]) -> MergedPull:
    base = parsed.text_at(answer, "base", "ref") or ""
    return MergedPull(
        number=answer.get("number"),
        base=base,
        targets_default_branch=base == parsed.text_at(answer, "base", "repo", "default_branch"),
        labels=github.labels_of(answer),
    )
