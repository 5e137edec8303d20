"""The rule `invariant-audit`: the description says which of the project's invariants it touches.

The audit is a section with an item for each invariant in the settings:

    - 1 (paths): not touched
    - 2 (subprocesses): touched — test_kill passes
    - 3-5, 8: not touched
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.release.checks.pull_request import description
from relhyg.release.checks.pull_request.facts import PullFacts, skipped
from relhyg.settings import Invariant

RULE = "invariant-audit"

_RANGE = r"#?(\d{1,9})\b(?: ?(?:[-\u2013\u2014]|\.\.|to|through) ?#?(\d{1,9})\b)?"
# What stands between two numbers or ranges of one item, as in `1 (paths), 3 and 5`.
_AND = r"(?: ?\([^()]*\))?(?:,? and |, ?| ?[&/] ?)"
_ITEM_START = re.compile(
    r"(?:\d+[.)] +(?=\d))?"  # an ordered list's own number, if the invariant's follows it
    r"[\s*+|_-]*+"  # a bullet, a table's bar or emphasis
    r"(?:\[[ xX]\][\s*_]*)?"  # a checkbox
    rf"(?:invariants? )?(?P<numbers>{_RANGE}(?:{_AND}{_RANGE})*)",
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


class _AuditItem(NamedTuple):
    ranges: list[range]  # the invariants that it answers for
    lines: list[str]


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

    items = _items(section)
    findings = []
    for invariant in invariants:
        findings += _check_item(invariant, _text_for(invariant.number, items), facts.changes)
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


def _text_for(number: int, items: list[_AuditItem]) -> str:
    """Returns what the audit says of an invariant. A narrower item is an exception to a wider."""
    lines_by_width: dict[int, list[str]] = {}
    for item in items:
        if any(number in each for each in item.ranges):
            width = sum(len(each) for each in item.ranges)
            lines_by_width.setdefault(width, []).extend(item.lines)
    if not lines_by_width:
        return ""
    return "\n".join(lines_by_width[min(lines_by_width)])


def _items(section: str) -> list[_AuditItem]:
    """Returns each line that starts with invariants' numbers, with the lines that continue it."""
    items = []
    item = None  # the one that is being read
    item_indent = len(section)
    follows_blank_line = False
    for line in section.split("\n"):
        indent = len(line) - len(line.lstrip())
        start = _ITEM_START.match(line)
        # A number that is indented further, as in "12 tests pass", belongs to the item above.
        if start and indent <= item_indent:
            item = _AuditItem(_ranges(start["numbers"]), lines=[])
            items.append(item)
            item_indent = indent
        elif follows_blank_line and _is_unindented_prose(line):
            item = None  # A paragraph after the list, such as "Closes #1", is no evidence.

        if item is not None:
            item.lines.append(line)
        follows_blank_line = not line.strip()
    return items


def _ranges(numbers: str) -> list[range]:
    without_names = re.sub(r"\([^()]*\)", "", numbers)
    ends = re.findall(_RANGE, without_names, re.I)
    return [range(int(first), int(last or first) + 1) for first, last in ends]


def _is_unindented_prose(line: str) -> bool:
    if not line or line[0].isspace():
        return False
    return not line.startswith(description.CODE_MARK)


def _error(message: str, path: str | None = None) -> Finding:
    return Finding(RULE, Severity.ERROR, message, path)
