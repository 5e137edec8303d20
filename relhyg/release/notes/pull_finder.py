"""Asks GitHub for the pull request of a commit. After a rebase merge, git does not know it."""

import time

from relhyg.errors import RelhygError
from relhyg.repo.github import GitHub
from relhyg.system import http

MAX_REQUESTS = 30
MAX_SECONDS = 15


class PullFinder:
    """The answer is only for a link, so no failure is an error, and the effort is bounded."""

    def __init__(self, api: GitHub) -> None:
        self._api = api
        self._numbers: dict[str, int | None] = {}
        self._seconds_left: float = MAX_SECONDS

    def find(self, commit: str) -> int | None:
        if commit in self._numbers:
            return self._numbers[commit]
        if len(self._numbers) >= MAX_REQUESTS or self._seconds_left <= 0:
            return None
        started = time.monotonic()
        self._numbers[commit] = self._ask(commit)
        self._seconds_left -= time.monotonic() - started
        return self._numbers[commit]

    def _ask(self, commit: str) -> int | None:
        try:
            pulls = self._api.first_page(f"commits/{commit}/pulls", seconds=self._seconds_left)
        except http.Missing:
            return None
        except RelhygError:
            self._seconds_left = 0  # The next request would fail too, and use up the rate limit.
            return None
        # Later pull requests, such as a merge into another branch, hold the commit too.
        merged = []
        for pull in pulls:
            if pull.get("merged_at") and isinstance(pull.get("number"), int):
                merged.append(pull)
        if not merged:
            return None
        earliest = min(merged, key=lambda pull: str(pull["merged_at"]))
        return int(earliest["number"])
