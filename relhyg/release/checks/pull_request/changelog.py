"""What becomes of a change in release-please's changelog, and in its release pull request.

release-please reads its own pull request back with an HTML parser, to learn what to release. It
escapes angle brackets in a subject, but not in a code span, a scope or a breaking change's note.
"""

import re
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.release.checks.pull_request.commits import CommitEntry
from relhyg.release.checks.pull_request.owned import release_types
from relhyg.repo.release_please import Config, Package

_LISTED_TYPES = ("feat", "feature", "fix", "perf", "revert")
# By the first word of the release type.
_ALSO_LISTED = {
    "python": ("deps", "docs"),
    "java": ("deps", "docs"),
    "maven": ("deps", "docs"),
    "r": ("deps", "docs"),
    "php": ("chore",),
}
# release-please takes a body with this sentence for a link to the real body.
_OVERFLOW_SENTENCE = (
    "This release is too large to preview in the pull request body. "
    "View the full release notes here: "
)
_CODE_SPAN_OR_BRACKET = r"``[^`].*[^`]``|`[^`]*`|([<>])"
_TAG = r"<(?P<slash>/?)(?P<name>[a-zA-Z][-.:0-9_a-zA-Z]*+)(?:\s[^>]*+(?:>|\Z)|/?>)"
_VOID_TAG = "(?i)area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
# All that follows one of these is text, up to its closing tag.
_RAW_TEXT_TAGS = ("script", "noscript", "style", "pre")


class Damage(NamedTuple):
    text: str  # what does it
    effect: str  # It completes "release-please ...".
    is_fatal: bool  # A release is lost, and not only some of its text.


def is_listed(entry: CommitEntry, package: Package) -> bool:
    """Whether a change is in the changelog. One that is not causes no release by itself."""
    if entry.breaking_note is not None or entry.sets_version:
        return True
    if package.options.get("changelog-type") == "github":
        return True
    for section in parsed.items(package.options.get("changelog-sections")):
        is_for_scope = parsed.text_at(section, "scope") in (None, entry.scope)
        if parsed.text_at(section, "type") == entry.type.lower() and is_for_scope:
            return not section.get("hidden")
    if "changelog-sections" in package.options:
        return False
    family = package.options["release-type"].partition("-")[0]
    return entry.type.lower() in _LISTED_TYPES + _ALSO_LISTED.get(family, ())


def damage(entries: list[CommitEntry], packages: list[Package], config: Config) -> Damage | None:
    """Returns the worst that these changes do to the release pull requests of these packages."""
    grouped = [package for package in packages if _shares_pull_request(package, config)]
    worst = None
    for entry in dict.fromkeys(entries):
        # Nearly all text is harmless even in a group, and then no package need be asked.
        at_most = _damage_by(_as_written(entry, is_grouped=True), is_grouped=True)
        if at_most is None:
            continue
        found: Damage | None = None
        if any(is_listed(entry, package) for package in grouped):
            found = at_most
        elif any(is_listed(entry, package) for package in packages):
            found = _damage_by(_as_written(entry, is_grouped=False), is_grouped=False)
        if found and found.is_fatal:
            return found
        worst = worst or found
    return worst


def _shares_pull_request(package: Package, config: Config) -> bool:
    if len(config.packages) == 1:
        return False
    for name, options in release_types.plugins(package).items():
        is_linked = package.component in parsed.items(options.get("components"))
        if options.get("merge", name == "linked-versions" and is_linked):
            return True
    return not package.options.get("separate-pull-requests")


def _as_written(entry: CommitEntry, is_grouped: bool) -> str:
    """Returns the text of a change, with the angle brackets that the HTML parser will meet."""
    subject = entry.subject
    # A grouped pull request is parsed twice, and the first time undoes the escapes.
    if not is_grouped:
        subject = re.sub(_CODE_SPAN_OR_BRACKET, lambda match: "" if match[1] else match[0], subject)
    return f"{entry.breaking_note or ''}\n**{entry.scope}:** {subject} "


def _damage_by(text: str, is_grouped: bool) -> Damage | None:
    if _OVERFLOW_SENTENCE in text:
        return Damage(_OVERFLOW_SENTENCE, "then fails to make the release", True)
    tags = list(re.finditer(_TAG, text))
    for tag in tags:
        if tag["name"].lower() == "details" and not tag["slash"]:
            return Damage("<details>", "reads it as HTML, and then fails to make the release", True)
    if not is_grouped:
        return None

    unclosed = _unclosed(tags)
    if unclosed:
        return Damage(unclosed, "reads it as HTML, and can then lose or garble a release", True)
    stripped = "reads it as HTML, and leaves it out of the release's text"
    if tags:
        return Damage(tags[0][0], stripped, False)
    if "-->" in text.partition("<!--")[2]:
        return Damage("<!--", stripped, False)
    return None


def _unclosed(tags: list[re.Match[str]]) -> str | None:
    """Returns a tag that is left open. It takes the next package's part of the body for its own."""
    still_open: list[re.Match[str]] = []
    for tag in tags:
        name = tag["name"]
        innermost = still_open[-1]["name"] if still_open else ""
        if not tag[0].endswith(">"):
            return f"<{tag['slash']}{name}"  # It runs on, through the next real tag.
        if tag["slash"]:
            if name == innermost:
                still_open.pop()
        elif innermost.lower() not in _RAW_TEXT_TAGS:
            closes_itself = tag[0].endswith("/>") or re.fullmatch(_VOID_TAG, name) is not None
            if name.lower() in _RAW_TEXT_TAGS or not closes_itself:
                still_open.append(tag)
    return still_open[0][0] if still_open else None
