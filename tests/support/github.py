"""One repository of GitHub's REST API on loopback, with its limits and quirks."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support.server import Reply, Server

NAME = "team/demo"
TOKEN = "ghs_0123456789secret"
HEADER = ":robot: I have created a release *beep* *boop*"
FOOTER = "This PR was generated with Release Please."
LIMITS = {"pulls": 65_536, "issues": 65_536, "comments": 65_536, "releases": 125_000}


def changelog(version):
    return (
        f"## [{version}](https://example.invalid/compare) (2026-01-31)\n\n\n### Features\n\n* thing"
    )


def release_pr_body(version="1.1.0", components=None):
    folded = (
        f"<details><summary>{name}: {version}</summary>\n\n{changelog(version)}\n</details>"
        for name in components or ()
    )
    middle = "\n\n".join(folded) or changelog(version)
    return f"{HEADER}\n---\n\n\n{middle}\n\n---\n{FOOTER}"


class GitHub(Server):
    def __init__(self, prefix=""):
        super().__init__()
        self.prefix = prefix
        self.stores = {kind: [] for kind in LIMITS}
        self.tags = set()  # those without a published release
        self.can_write = True
        self.page_size = 100
        self.after_write = lambda item: None
        self._last_id = 0

    @property
    def env(self):
        api = self.url.rstrip("/") + self.prefix
        return {"GITHUB_API_URL": api, "GITHUB_REPOSITORY": NAME, "GH_TOKEN": TOKEN}

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def add(self, kind, **fields):
        self._last_id += 1
        user = {"login": "github-actions[bot]", "type": "Bot"}
        item = {
            "id": self._last_id,
            "number": self._last_id,
            "state": "open",
            "user": user,
        } | fields
        self.stores[kind].append(item)
        return item

    def open_pr(self, body=None, base="main", component=None, label="autorelease: pending", **head):
        branch = f"release-please--branches--{base}" + f"--components--{component}" * bool(
            component
        )
        return self.add(
            "pulls",
            body=release_pr_body() if body is None else body,
            labels=[{"name": label}] if label else [],
            base={"ref": base, "repo": {"full_name": NAME}},
            head={"ref": branch, "repo": {"full_name": NAME}} | head,
        )

    def merge_pr(self, pull, label="autorelease: tagged"):
        """Merges a release pull request. release-please then changes its label."""
        pull.update(state="closed", merged_at="2026-01-31T00:00:00Z", labels=[{"name": label}])
        pull["base"]["repo"]["default_branch"] = "main"
        return pull

    def add_release(self, tag, commit, body="## Changelog", draft=False):
        return self.add("releases", tag_name=tag, target_commitish=commit, body=body, draft=draft)

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        if request.method != "GET" and not self.can_write:
            return Reply(403, {"message": "Resource not accessible by integration"})
        address = urlsplit(request.path)
        route = unquote(address.path).removeprefix(f"{self.prefix}/repos/{NAME}/")
        if route.startswith("git/ref/tags/") and route.removeprefix("git/ref/tags/") in self.tags:
            return Reply(200, {"ref": route.replace("git/ref/", "refs/")})
        fields = json.loads(request.body or "{}")
        one = re.fullmatch(r"(?:issues/)?(\w+)/(?:(\d+)|tags/(.+))", route)
        many = re.fullmatch(r"(?:issues/(\d+)/)?(\w+)", route)
        kind = one[1] if one else many and many[2]
        if kind not in self.stores:
            return Reply(404, {"message": "Not Found"})
        if len((fields.get("body") or "").encode("utf-16-le")) // 2 > LIMITS[kind]:
            errors = [{"message": f"body is too long (maximum is {LIMITS[kind]} characters)"}]
            return Reply(422, {"message": "Validation Failed", "errors": errors})
        if one:
            return self._item(kind, one[2], one[3], request.method, fields)
        if request.method == "POST":
            return Reply(201, self.add(kind, **fields, issue=many[1]))
        return self._page(kind, many[1], address)

    def _item(self, kind, number, tag, method, fields):
        for item in self.stores[kind]:
            if str(item["id"]) == number or (tag and item["tag_name"] == tag and not item["draft"]):
                if method == "PATCH":
                    item.update({"tag_name": "untagged-1"} if item.get("draft") else {}, **fields)
                    written = dict(item)
                    self.after_write(item)
                    return Reply(200, written)
                return Reply(200, item)
        return Reply(404, {"message": "Not Found"})

    def _page(self, kind, issue, address):
        query = dict(parse_qsl(address.query))
        items = [item for item in self.stores[kind] if item.get("issue") == issue]
        if kind == "issues":  # GitHub lists pull requests as issues too.
            items += [pull | {"pull_request": {}} for pull in self.stores["pulls"]]
        if kind != "comments":
            items = [
                i for i in reversed(items) if query.get("state", "open") in (i["state"], "all")
            ]
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        following = f"{self.url[:-1]}{address.path}?{urlencode(query | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return Reply(200, items[(page - 1) * size : page * size], headers)
