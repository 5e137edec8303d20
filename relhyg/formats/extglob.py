"""Patterns as Node's libraries read them, with groups such as `@(a|b)` and `!(old)`.

Libraries turn a group into a regular expression, which can take exponential time, and a pull
request chooses both the pattern and the names. So this follows each reachable position instead.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from relhyg.errors import UsageError
from relhyg.formats import globs

MAX_GROUPS = 10  # in one step of a path
_GROUP = re.compile(r"([?*+@!]\([^()]*\))")
_NESTED_GROUP = re.compile(r"[?*+@!]\([^()]*[?*+@!]\(")
_WILDCARD = re.compile(r"[*?\[(]")
_NUMBER_RANGE = re.compile(r"\{(\d{1,2})\.\.(\d{1,2})\}")


def expand(pattern: str) -> list[list[str]]:
    """Returns the steps of each path that the pattern's braces stand for."""
    if _NESTED_GROUP.search(pattern):
        raise UsageError(f"the pattern {pattern} has a group inside a group", "list its parts")
    with_lists = _NUMBER_RANGE.sub(_as_list, pattern)
    return [globs.split_steps(each) for each in globs.expand_braces(with_lists)]


def _as_list(match: re.Match[str]) -> str:
    """Turns `{1..3}` into `{1,2,3}`."""
    low, high = sorted(map(int, match.groups()))
    width = len(match[1]) if match[1].startswith("0") else 1
    numbers = [str(number).zfill(width) for number in range(low, high + 1)]
    if len(numbers) == 1:
        return numbers[0]
    return "{" + ",".join(numbers) + "}"


def is_literal(text: str) -> bool:
    return _WILDCARD.search(text) is None


def path_matches(steps: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the steps match the whole of a path. `**` stands for any folders, or none."""
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and name_matches(step, names[n])}
        if not reached:
            return False
    return len(names) in reached


def name_matches(step: str, name: str) -> bool:
    pieces = _GROUP.split(step.replace("[^", "[!"))
    if len(pieces) == 1:
        return fnmatchcase(name, pieces[0])
    if len(pieces) // 2 > MAX_GROUPS:
        raise UsageError(f"a pattern has more than the limit of {MAX_GROUPS} groups")

    reached = {0}
    for index, piece in enumerate(pieces):
        if index % 2:  # Splitting puts a group at every second place.
            reached = _after_group(piece, name, reached)
        elif piece:
            reached = _ends([piece], name, reached)
    return len(name) in reached


def _after_group(group: str, name: str, starts: set[int]) -> set[int]:
    """Returns the positions in the name at which the group can end."""
    kind = group[0]
    choices = group[2:-1].split("|")
    if kind == "!":
        unmatched: set[int] = set()
        for start in starts:
            unmatched |= set(range(start, len(name) + 1)) - _ends(choices, name, {start})
        return unmatched

    reached = _ends(choices, name, starts)
    if kind in "*+":
        pending = set(reached)
        while pending:
            pending = _ends(choices, name, pending) - reached
            reached |= pending
    if kind in "*?":
        reached |= starts
    return reached


def _ends(choices: Sequence[str], name: str, starts: set[int]) -> set[int]:
    ends = set()
    for start in starts:
        for end in range(start, len(name) + 1):
            if end not in ends and any(fnmatchcase(name[start:end], each) for each in choices):
                ends.add(end)
    return ends
