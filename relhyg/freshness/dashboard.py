"""Keeps the report up to date on GitHub: in a comment on the pull request, or else in an issue."""

from typing import Any
from urllib.parse import quote

from relhyg.formats import parsed
from relhyg.repo import event, github
from relhyg.repo.checkout import Checkout
from relhyg.repo.github import GitHub

TITLE = "Dependency freshness"
_TITLE_LIMIT = 250
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_END_OF_FOLD = "\n\n</details>"
_CUT_NOTICE = "\n\nThe rest does not fit here; run `relhyg freshness` for all of it."


def publish(checkout: Checkout, folder: str, page: str) -> str:
    """Creates or updates the report of the project in `folder`, and says which it did."""
    api = GitHub(checkout, writes=True)
    marker = _marker(folder)
    body = _cut_to_fit(f"{marker}\n{page}".strip())

    pull_number = parsed.table(event.read(checkout.machine), "pull_request").get("number")
    is_comment = isinstance(pull_number, int)
    if is_comment:
        what = f"the comment on PR #{pull_number}"
        collection = f"issues/{pull_number}/comments"
        new_item = {"body": body}
    else:
        what = "the dashboard issue"
        collection = "issues"
        new_item = {"body": body, "title": _title(folder)}

    existing = _find_report(api, collection, marker)
    if existing is None:
        api.write("POST", collection, new_item)
        return f"Created {what}."
    if github.is_same(existing["body"], body):
        return f"No change to {what}."
    if is_comment:
        api.write("PATCH", f"issues/comments/{existing.get('id')}", {"body": body})
    else:
        api.write("PATCH", f"issues/{existing.get('number')}", {"body": body})
    return f"Updated {what}."


def _marker(folder: str) -> str:
    """Returns the hidden first line by which a later run finds this folder's report."""
    # Two hyphens in a row could end the HTML comment.
    escaped = quote(folder, errors="replace").replace("-", "%2D")
    return f"<!-- relhyg:freshness {escaped} -->"


def _title(folder: str) -> str:
    if folder == ".":
        return TITLE
    return f"{TITLE}: {folder}"[:_TITLE_LIMIT]


def _cut_to_fit(body: str) -> str:
    """Drops whole lines from the end until GitHub accepts the length."""
    while github.length(body) > github.ISSUE_LIMIT:
        excess = github.length(body) - github.ISSUE_LIMIT
        # A character can count as two, so dropping all of the excess could drop too much.
        surplus = excess // 2 + 1 + len(_END_OF_FOLD) + len(_CUT_NOTICE)
        whole_lines = body[:-surplus].rpartition("\n")[0]
        # The notice must not be hidden in a folded section.
        if whole_lines.count("<details>") > whole_lines.count("</details>"):
            whole_lines += _END_OF_FOLD
        body = whole_lines + _CUT_NOTICE
    return body


def _find_report(api: GitHub, collection: str, marker: str) -> dict[str, Any] | None:
    for item in api.pages(collection):
        if "pull_request" in item:  # GitHub lists pull requests among the issues.
            continue
        body = parsed.text_at(item, "body") or ""
        if body.startswith(marker) and _has_trusted_author(item, api):
            return item
    return None


def _has_trusted_author(item: dict[str, Any], api: GitHub) -> bool:
    """Anyone can copy the marker, and could then edit a report that was written there."""
    is_bot = parsed.text_at(item, "user", "type") != "User"
    if is_bot:
        return True
    own_login = api.login
    if own_login:
        return parsed.text_at(item, "user", "login") == own_login
    return item.get("author_association") in _INSIDERS
