"""GitHub's REST API for one repository."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from relhyg.errors import RelhygError, UsageError
from relhyg.formats import parsed
from relhyg.repo.checkout import GITHUB_COM, Checkout
from relhyg.system import http
from relhyg.system.http.client import Client

DEADLINE = 100  # seconds for one request with its retries
TIMEOUT = 20
MAX_PAGES = 100
WRITE_GAP = 1.0  # GitHub asks for a second between writes.
# The longest bodies that GitHub accepts, as `length` counts them.
ISSUE_LIMIT = 65_536
RELEASE_LIMIT = 125_000

_HEADERS = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
_REPOSITORY_NAME = re.compile(r"[\w.-]+/[\w.-]+")
_NEXT_PAGE = re.compile(r'<([^<>]+)>;\s*rel="next"')
# The token's permission that an API path needs, by the path's first part.
_PERMISSIONS = {
    "pulls": "pull-requests",
    "releases": "contents",
    "git": "contents",
    "issues": "issues",
}
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")


def length(body: str) -> int:
    """Counts UTF-16 units, which is the strictest reading of GitHub's limits."""
    return len(body.encode("utf-16-le", "surrogatepass")) // 2


def is_same(one: str, other: str) -> bool:
    """Compares two bodies. GitHub's editor saves CRLF, and may drop trailing spaces."""
    return _trimmed_lines(one) == _trimmed_lines(other)


def _trimmed_lines(body: str) -> list[str]:
    return [line.rstrip() for line in body.strip().split("\n")]


def labels_of(pull: dict[str, Any]) -> frozenset[str]:
    names = [parsed.text_at(label, "name") for label in parsed.items(pull.get("labels"))]
    return frozenset(name for name in names if name is not None)


def commit_of_release(release: dict[str, Any]) -> str | None:
    """Its target may also be a branch's name, which does not say where the release was made."""
    target = str(release.get("target_commitish"))
    return target if _COMMIT_ID.fullmatch(target) else None


class GitHub:
    """A client whose paths are relative to the repository, such as `pulls/12`."""

    def __init__(self, checkout: Checkout, *, writes: bool) -> None:
        env = checkout.machine.env
        home = checkout.home
        if home is None or not _REPOSITORY_NAME.fullmatch(home.name):
            raise UsageError("the repository is not known", "set GITHUB_REPOSITORY to owner/name")
        self.name = home.name
        self._api_url = _api_url(env, home.server)
        self._repository_url = f"{self._api_url}/repos/{self.name}/"

        self._token = (env.get("GH_TOKEN") or env.get("GITHUB_TOKEN") or "").strip()
        if writes and not self._token:
            raise UsageError("there is no GitHub token", "set GH_TOKEN or GITHUB_TOKEN")

        self._client = Client(http.Network.from_env(env), 0, TIMEOUT)
        self._next_write_at = 0.0

    @cached_property
    def login(self) -> str | None:
        """The user who owns the token. An app's token has none."""
        try:
            user, _ = self._request("GET", "user", f"{self._api_url}/user")
        except (http.Denied, http.Missing):
            return None
        return parsed.text_at(user, "login")

    def get(self, path: str) -> dict[str, Any]:
        """Returns one pull request, issue or release."""
        answer, _ = self._request("GET", path, self._repository_url + path)
        if not isinstance(answer, dict) or "body" not in answer:
            raise _unexpected_answer(path)
        return answer

    def exists(self, path: str) -> bool:
        try:
            self._request("GET", path, self._repository_url + path)
        except http.Missing:
            return False
        return True

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        """Yields the items of a list, and requests each page only when it is reached."""
        separator = "&" if "?" in path else "?"
        url = f"{self._repository_url}{path}{separator}per_page=100"
        for _ in range(MAX_PAGES):
            items, link_header = self._request("GET", path, url)
            if not isinstance(items, list):
                raise _unexpected_answer(path)
            for item in items:
                yield parsed.table(item)

            next_page = _NEXT_PAGE.search(link_header)
            if next_page is None:
                return
            url = next_page[1]
            # The request would carry the token there.
            if not self._is_on_api_host(url):
                raise RelhygError(f"GitHub's next page of {path} is on another host")
        raise RelhygError(f"GitHub has more than the limit of {MAX_PAGES} pages of {path}")

    def first_page(self, path: str, seconds: float) -> list[dict[str, Any]]:
        """Returns the start of a list, for an answer that is worth only so many seconds."""
        items, _ = self._request("GET", path, self._repository_url + path, seconds=seconds)
        if not isinstance(items, list):
            raise _unexpected_answer(path)
        return [parsed.table(item) for item in items]

    def write(self, method: str, path: str, fields: dict[str, Any]) -> None:
        wait = self._next_write_at - time.monotonic()
        time.sleep(max(wait, 0))
        self._request(method, path, self._repository_url + path, json.dumps(fields).encode())
        self._next_write_at = time.monotonic() + WRITE_GAP

    def _is_on_api_host(self, url: str) -> bool:
        return http.is_address(url) and http.origin(url) == http.origin(self._api_url)

    def _request(
        self, method: str, path: str, url: str, body: bytes | None = None, seconds: float = DEADLINE
    ) -> tuple[object, str]:
        """Returns the parsed answer and its Link header. `path` names the request in errors."""
        credential = http.Credential(f"Bearer {self._token}" if self._token else None)
        self._client.deadline = time.monotonic() + min(seconds, DEADLINE)
        try:
            response = self._client.request(url, _HEADERS, credential, method, body)
        except http.HttpError as error:
            self._explain(error, method, path)
            raise error from None
        try:
            answer = json.loads(response.body)
        except (ValueError, RecursionError):
            raise _unexpected_answer(path) from None
        return answer, response.headers.get("link", "")

    def _explain(self, error: http.HttpError, method: str, path: str) -> None:
        """Adds to an error what was tried, what GitHub said, and what to do next."""
        access = "read" if method == "GET" else "write"
        resource, _, _ = path.partition("?")
        cause = _stated_cause(error.body)
        if self._token:
            cause = cause.replace(self._token, "***")

        error.message = f"cannot {access} {self.name}/{resource}: {error.message}"
        if cause:
            error.message += f": {cause[:300]}"

        if isinstance(error, http.RateLimited) or "rate limit" in cause.lower():
            error.hint = "try again later"
        elif error.status == 401:
            error.hint = "check GH_TOKEN or GITHUB_TOKEN"
        elif isinstance(error, http.Denied | http.Missing):
            # GitHub also answers 404 for what the token may not see.
            error.hint = _permission_hint(resource, access)


def _api_url(env: Mapping[str, str], server: str) -> str:
    url = env.get("GITHUB_API_URL", "")
    if not url and server == GITHUB_COM:
        url = "https://api.github.com"
    if not http.is_address(url):
        raise UsageError("the API's address is not known", "set GITHUB_API_URL to its URL")
    return url.rstrip("/")


def _permission_hint(resource: str, access: str) -> str:
    area, _, _ = resource.partition("/")
    if "/comments" in resource:
        area = "pulls"  # The API files a pull request's comments under `issues`.
    permission = _PERMISSIONS.get(area)
    hint = f"the token needs `{permission}: {access}`"
    if permission == "contents" and access == "write":
        hint += ", and `workflows` if the release's commit changes a workflow"
    return hint


def _stated_cause(body: bytes) -> str:
    """Returns the messages in the body of GitHub's error response."""
    answer = parsed.table(parsed.json_or_none(body))
    messages = []
    for part in (answer, *parsed.items(answer.get("errors"))):
        message = parsed.text_at(part, "message")
        if message:
            messages.append(message)
    return ", ".join(messages)


def _unexpected_answer(path: str) -> RelhygError:
    return RelhygError(
        f"the answer for {path} is not GitHub's", "check GITHUB_API_URL and any proxy"
    )
