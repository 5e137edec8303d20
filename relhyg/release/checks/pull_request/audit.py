"""The rule `invariant-audit`: the description says which of the project's invariants it touches.

The audit is a section with an item for each invariant in the settings:

    - 1 (paths): not touched
    - 2 (subprocesses): touched — test_kill passes
"""

import re
from collections.abc import Iterable

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.release.checks.pull_request import description
from relhyg.release.checks.pull_request.facts import PullFacts, skipped
from relhyg.settings import Invariant

RULE = "invariant-audit"

_ITEM_START = re.compile(
    r"(?:\d+[.)] +(?=\d))?"  # an ordered list's own number, if the invariant's follows it
    r"[\s*+|_-]*+"  # a bullet, a table's bar or emphasis
    r"(?:\[[ xX]\][\s*_]*)?"  # a checkbox
    r"(?:invariant )?#?(?P<number>\d{1,9})\b",
    re.I,
)
_ANSWER = re.compile(r"(?<![a-z])(?P<negation>not[\s*_-]++|un)?touched(?![a-z])", re.I)
# The rest of a template's "touched / not touched", where the author has not picked one.
_SECOND_ANSWER = re.compile(r"[\W_]*+(?:or[\W_]++)?(?:not[\W_]++|un)?touched(?![a-z])", re.I)
_UNTICKED_ANSWER = re.compile(r"\[ \][\s*_]*+(?:not[\s*_-]++|un)?touched", re.I)
_NOT_EVIDENCE = {
    "",
    "evidence",
    "looks fine",
    "looks good",
    "fine",
    "ok",
    "lgtm",
    "n a",
    "none",
    "tbd",
    "todo",
}


def check(facts: PullFacts) -> list[Finding]:
    invariants = facts.settings.check_pr.invariants
    if not invariants or facts.has_exempt_author:
        return []
    if facts.pull.body is None:
        return [skipped(RULE, description.NO_BODY)]

    section = description.sections(facts.pull.body).get("invariant audit")
    if section is None:
        fix = "add it, with a line such as `- 1 (name): touched — evidence` for each invariant"
        return [_error(f"the description has no section `## Invariant audit`; {fix}")]

    items = _items_by_number(section)
    findings = []
    for invariant in invariants:
        findings += _check_item(invariant, items.get(invariant.number, ""), facts.changes)
    return findings


def _check_item(invariant: Invariant, item: str, changed_paths: Iterable[str]) -> list[Finding]:
    label = f"{invariant.number} ({invariant.name})"
    item = _UNTICKED_ANSWER.sub("", item)
    answer = _ANSWER.search(item)
    if answer is None or _SECOND_ANSWER.match(item, answer.end()):
        fix = f"write `- {label}: touched — evidence` or `- {label}: not touched`"
        return [_error(f"the audit does not mark invariant {label}; {fix}")]

    is_touched = answer["negation"] is None
    if is_touched:
        evidence = description.plain_words(item[answer.end() :])
        if evidence in _NOT_EVIDENCE:
            fix = "name the test or output"
            return [_error(f"invariant {label} is touched with no evidence; {fix}")]
        return []

    is_covered = globs.paths(invariant.paths)
    for path in changed_paths:
        if is_covered(path):
            problem = f"invariant {label} is marked as not touched, but covers this file"
            return [_error(f"{problem}; mark it as touched, and give evidence", path)]
    return []


def _items_by_number(section: str) -> dict[int, str]:
    """Returns each line that starts with an invariant's number, with the lines that continue it."""
    lines_by_number: dict[int, list[str]] = {}
    number = None  # of the item that is being read
    item_indent = len(section)
    follows_blank_line = False
    for line in section.split("\n"):
        indent = len(line) - len(line.lstrip())
        start = _ITEM_START.match(line)
        # A number that is indented further, as in "12 tests pass", belongs to the item above.
        if start and indent <= item_indent:
            number = int(start["number"])
            item_indent = indent
        elif follows_blank_line and _is_unindented_prose(line):
            number = None  # A paragraph after the list, such as "Closes #1", is no evidence.

        if number is not None:
            lines_by_number.setdefault(number, []).append(line)
        follows_blank_line = not line.strip()
    return {number: "\n".join(lines) for number, lines in lines_by_number.items()}


def _is_unindented_prose(line: str) -> bool:
    if not line or line[0].isspace():
        return False
    return not line.startswith(description.CODE_MARK)


def _error(message: str, path: str | None = None) -> Finding:
    return Finding(RULE, Severity.ERROR, message, path)
