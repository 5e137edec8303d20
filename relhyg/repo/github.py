"""GitHub's REST API for one repository."""

import json
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from relhyg.errors import RelhygError, UsageError
from relhyg.formats import parsed
from relhyg.repo.checkout import Checkout
from relhyg.system import http
from relhyg.system.http.client import Client

DEADLINE = 100  # for one request with its retries
TIMEOUT = 20
MAX_PAGES = 100
WRITE_GAP = 1.0  # GitHub asks for a second between writes.
ISSUE_LIMIT = 65_536
RELEASE_LIMIT = 125_000
_HEADERS = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
_PERMISSIONS = {"pulls": "pull-requests", "releases": "contents", "issues": "issues"}


def length(body: str) -> int:
    """In UTF-16 units, the strictest reading of GitHub's limits."""
    return len(body.encode("utf-16-le", "surrogatepass")) // 2


def is_same(one: str, other: str) -> bool:
    """GitHub's editor saves CRLF, and trailing space may not survive."""
    first, second = ([line.rstrip() for line in text.strip().split("\n")] for text in (one, other))
    return first == second


class GitHub:
    def __init__(self, checkout: Checkout, *, writes: bool) -> None:
        env = checkout.machine.env
        server, self.name = checkout.home or ("", "")
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", self.name):
            raise UsageError("the repository is not known", "set GITHUB_REPOSITORY to owner/name")
        api = env.get("GITHUB_API_URL") or (
            server == "https://github.com" and "https://api.github.com"
        )
        if not api or not http.is_address(api):
            raise UsageError("the API's address is not known", "set GITHUB_API_URL to its URL")
        self._token = (env.get("GH_TOKEN") or env.get("GITHUB_TOKEN") or "").strip()
        if writes and not self._token:
            raise UsageError("there is no GitHub token", "set GH_TOKEN or GITHUB_TOKEN")
        self._api = api.rstrip("/")
        self._url = f"{self._api}/repos/{self.name}/"
        self._client = Client(http.Network.from_env(env), 0, TIMEOUT)
        self._next_write = 0.0

    @cached_property
    def login(self) -> str | None:
        """The token's owner, unless it is an app's."""
        try:
            return parsed.text_at(self._request("GET", "user", f"{self._api}/user")[0], "login")
        except (http.Denied, http.Missing):
            return None

    def get(self, path: str) -> dict[str, Any]:
        answer, _ = self._request("GET", path, self._url + path)
        if not isinstance(answer, dict) or "body" not in answer:
            raise _not_the_api(path)
        return answer

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        url = f"{self._url}{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(MAX_PAGES):
            items, links = self._request("GET", path, url)
            if not isinstance(items, list):
                raise _not_the_api(path)
            yield from map(parsed.table, items)
            following = re.search(r'<([^<>]+)>;\s*rel="next"', links)
            if not following:
                return
            url = following[1]
            if not http.is_address(url) or http.origin(url) != http.origin(self._url):
                raise RelhygError(f"GitHub's next page of {path} is on another host")
        raise RelhygError(f"GitHub has more than the limit of {MAX_PAGES} pages of {path}")

    def write(self, method: str, path: str, fields: dict[str, Any]) -> None:
        time.sleep(max(self._next_write - time.monotonic(), 0))
        self._request(method, path, self._url + path, json.dumps(fields).encode())
        self._next_write = time.monotonic() + WRITE_GAP

    def _request(
        self, method: str, path: str, url: str, body: bytes | None = None
    ) -> tuple[object, str]:
        credential = http.Credential(f"Bearer {self._token}" if self._token else None)
        self._client.deadline = time.monotonic() + DEADLINE
        try:
            response = self._client.request(url, _HEADERS, credential, method, body)
        except http.HttpError as error:
            raise self._explained(error, path.partition("?")[0], method != "GET") from None
        try:
            return json.loads(response.body), response.headers.get("link", "")
        except (ValueError, RecursionError):
            raise _not_the_api(path) from None

    def _explained(self, error: http.HttpError, path: str, writing: bool) -> http.HttpError:
        words = _stated_cause(error.body)
        words = words.replace(self._token, "***") if self._token else words
        error.message = (
            f"cannot {'write' if writing else 'read'} {self.name}/{path}: {error.message}"
            + (words and f": {words[:300]}")
        )
        if isinstance(error, http.RateLimited) or "rate limit" in words.lower():
            error.hint = "try again later"
        elif error.status == 401:
            error.hint = "check GH_TOKEN or GITHUB_TOKEN"
        elif isinstance(error, http.Denied | http.Missing):
            area = (
                "pull-requests" if "/comments" in path else _PERMISSIONS.get(path.partition("/")[0])
            )
            error.hint = f"the token needs `{area}: {'write' if writing else 'read'}`"
            if writing and area == "contents":
                error.hint += ", and `workflows` if the release's commit changes a workflow"
        return error


def _stated_cause(body: bytes) -> str:
    try:
        answer = parsed.table(json.loads(body))
    except (ValueError, RecursionError):
        return ""
    details = parsed.items(answer.get("errors"))
    return ", ".join(filter(None, (parsed.text_at(part, "message") for part in (answer, *details))))


def _not_the_api(path: str) -> RelhygError:
    return RelhygError(
        f"the answer for {path} is not GitHub's", "check GITHUB_API_URL and any proxy"
    )
