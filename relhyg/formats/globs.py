"""Patterns for paths and package names: `*`, `?`, `[ab]`, `{a,b}` and, for any folders, `**`.

wcmatch does the matching. It is slow to import, so it is loaded only when a match is due.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from relhyg.errors import UsageError

MAX_LENGTH = 1000
MAX_ALTERNATIVES = 1000
_INNERMOST_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
# These are ordinary characters in our patterns. wcmatch would read them as an escape, as the
# negation in `[^a]`, and as the class in `[[:alpha:]]`.
_SPECIAL_TO_WCMATCH = re.compile(r"[\\^:]")
# wcmatch lets no wildcard match the steps `.` and `..`, which a workspace's path can hold. With
# this prefix on each step of both the pattern and the path, they are names like any other.
_STEP_PREFIX = "_"


def names(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Returns a test for package names. It ignores case, and `*` also matches a slash."""
    alternatives = []
    for pattern in patterns:
        alternatives.extend(expand_braces(pattern))

    def matches(name: str) -> bool:
        if "*" in alternatives:
            return True  # This is the usual default, and it needs no wcmatch.
        return any(_name_matcher(each, ignore_case=True)(name) for each in alternatives)

    return matches


def paths(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Returns a test for relative paths.

    A pattern also covers everything below what it matches. One that starts with `!` excludes,
    and the last pattern that matches decides.
    """
    rules = []
    for pattern in patterns:
        includes = not pattern.startswith("!")
        for alternative in expand_braces(pattern.removeprefix("!")):
            rules.append((alternative, includes))

    def matches(path: str) -> bool:
        prefixed_path = "".join(f"{_STEP_PREFIX}{step}/" for step in path.split("/"))
        for alternative, includes in reversed(rules):
            if _path_matcher(alternative)(prefixed_path):
                return includes
        return False

    return matches


def find(root: Path, pattern: str) -> set[str]:
    """Returns the paths on disk that match, relative to `root`.

    Wildcards skip node_modules and names that start with a dot, and `**` follows no link.
    """
    found = set()
    for alternative in expand_braces(pattern):
        found |= walk(root, split_steps(alternative), _matching_names)
    return found


def expand_braces(pattern: str) -> list[str]:
    """Returns the patterns that `{a,b}` stands for, and refuses a pattern past the limits.

    wcmatch's own expansion follows Bash, where `{1..3}` is a range and `${a,b}` is not expanded.
    """
    if len(pattern) > MAX_LENGTH:
        raise UsageError(f"a pattern is longer than the limit of {MAX_LENGTH} characters")
    expanded = []
    pending = [pattern]
    while pending:
        current = pending.pop()
        braces = _INNERMOST_BRACES.search(current)
        if braces is None:
            expanded.append(current)
            continue
        before = current[: braces.start()]
        after = current[braces.end() :]
        for choice in braces[1].split(","):
            pending.append(before + choice + after)
        if len(expanded) + len(pending) > MAX_ALTERNATIVES:
            message = f"a pattern has more than the limit of {MAX_ALTERNATIVES} alternatives"
            raise UsageError(message)
    return expanded


def split_steps(pattern: str) -> list[str]:
    """Splits a path pattern at its slashes, which may also be written as backslashes."""
    steps = pattern.replace("\\", "/").split("/")
    return [step for step in steps if step not in ("", ".")]


def _escape_for_wcmatch(pattern: str) -> str:
    return _SPECIAL_TO_WCMATCH.sub(r"\\\g<0>", pattern)


@functools.cache
def _name_matcher(pattern: str, ignore_case: bool) -> Callable[[str], bool]:
    from wcmatch import fnmatch

    flags = fnmatch.FORCEUNIX | fnmatch.DOTMATCH
    if ignore_case:
        flags |= fnmatch.IGNORECASE
    return fnmatch.compile(_escape_for_wcmatch(pattern), flags=flags).match


@functools.cache
def _path_matcher(pattern: str) -> Callable[[str], bool]:
    """The test that it returns takes a path with `_STEP_PREFIX` and `/` around each step."""
    from wcmatch import glob

    steps = []
    for step in split_steps(pattern):
        if step == "**":
            steps.append(step)
        else:
            steps.append(_STEP_PREFIX + _escape_for_wcmatch(step))
    steps.append("**")  # Everything below a match is covered too.
    return glob.compile("/".join(steps), flags=glob.FORCEUNIX | glob.GLOBSTAR).match


def walk(
    root: Path, steps: list[str], matching_names: Callable[[Path, str], Iterable[str]]
) -> set[str]:
    """Returns the paths that the steps lead to. `matching_names` follows any step but `**`."""
    reached = {""}  # Each path ends in a slash, and the root is empty.
    for step in steps:
        further: set[str] = set()
        for folder in reached:
            if step == "**":
                further.update(_folder_and_subfolders(root, folder))
            else:
                further.update(f"{folder}{name}/" for name in matching_names(root / folder, step))
        reached = further
    return {path.rstrip("/") or "." for path in reached}


def _matching_names(folder: Path, step: str) -> list[str]:
    if os.path.lexists(folder / step):
        # A name that exists is taken as it is, even if it looks like a pattern, as `[id]` does.
        return [step]
    matches = _name_matcher(step, ignore_case=False)
    return [entry.name for entry in _visible_entries(folder) if matches(entry.name)]


def _folder_and_subfolders(root: Path, top: str) -> Iterator[str]:
    pending = [top]
    while pending:
        folder = pending.pop()
        yield folder
        for entry in _visible_entries(root / folder):
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}{entry.name}/")


def _visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return [entry for entry in listing if not _is_hidden(entry.name)]
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"
