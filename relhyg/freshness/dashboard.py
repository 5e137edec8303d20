"""Keeps one pull request comment, or else one issue, up to date with the report."""

from typing import Any
from urllib.parse import quote

from relhyg.formats import parsed
from relhyg.repo import event, github
from relhyg.repo.checkout import Checkout
from relhyg.repo.github import GitHub

TITLE = "Dependency freshness"
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_CUT = "\n\nThe rest does not fit here; run `relhyg freshness` for all of it."


def publish(checkout: Checkout, folder: str, page: str) -> str:
    """Each project `folder` has its own. Returns what was done."""
    api = GitHub(checkout, writes=True)
    marker = f"<!-- relhyg:freshness {quote(folder, errors='replace').replace('-', '%2D')} -->"
    body = f"{marker}\n{page}".strip()
    while (excess := github.length(body) - github.ISSUE_LIMIT) > 0:
        body = body[: -(excess // 2 + 1) - len(_CUT)].rpartition("\n")[0] + _CUT
    number = parsed.table(event.read(checkout.machine), "pull_request").get("number")
    if isinstance(number, int):
        what, path, extra = f"the comment on PR #{number}", f"issues/{number}/comments", {}
    else:
        title = TITLE if folder == "." else f"{TITLE}: {folder}"
        what, path, extra = "the dashboard issue", "issues", {"title": title[:250]}
    old = next((item for item in api.pages(path) if _is_ours(item, marker, api)), None)
    if old is None:
        api.write("POST", path, {"body": body, **extra})
        return f"Created {what}."
    if github.is_same(old["body"], body):
        return f"No change to {what}."
    place = f"issues/{old.get('number')}" if extra else f"issues/comments/{old.get('id')}"
    api.write("PATCH", place, {"body": body})
    return f"Updated {what}."


def _is_ours(item: dict[str, Any], marker: str, api: GitHub) -> bool:
    """Anyone can copy the marker, and would then control the report."""
    if "pull_request" in item or not (parsed.text_at(item, "body") or "").startswith(marker):
        return False
    if parsed.text_at(item, "user", "type") != "User":
        return True
    login = api.login
    return (
        parsed.text_at(item, "user", "login") == login
        if login
        else item.get("author_association") in _INSIDERS
    )
