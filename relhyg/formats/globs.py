"""Patterns for paths and package names: `*`, `?`, `[ab]`, `{a,b}` and, for any folders, `**`."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from relhyg.errors import UsageError

MAX_LENGTH = MAX_ALTERNATIVES = 1000
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def _alternatives(pattern: str) -> list[str]:
    if len(pattern) > MAX_LENGTH:
        raise UsageError(f"a pattern is longer than the limit of {MAX_LENGTH} characters")
    found, pending = [], [pattern]
    while pending:
        each = pending.pop()
        if braces := _BRACES.search(each):
            pending += [
                each[: braces.start()] + w + each[braces.end() :] for w in braces[1].split(",")
            ]
        else:
            found.append(each)
        if len(found) + len(pending) > MAX_ALTERNATIVES:
            raise UsageError(
                f"a pattern has more than the limit of {MAX_ALTERNATIVES} alternatives"
            )
    return found


def _steps(pattern: str) -> list[str]:
    return [step for step in pattern.replace("\\", "/").split("/") if step not in ("", ".")]


def names(patterns: Iterable[str]) -> Callable[[str], bool]:
    """In a package's name `*` also crosses the slash."""
    shapes = [fnmatch.translate(each) for pattern in patterns for each in _alternatives(pattern)]
    compiled = re.compile("|".join(shapes) or "(?!)", re.I)
    return lambda name: compiled.match(name) is not None


def paths(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A pattern also covers all below what it matches. The last to match decides; `!` negates."""
    rules = [
        (not pattern.startswith("!"), _steps(each))
        for pattern in patterns
        for each in _alternatives(pattern.removeprefix("!"))
    ][::-1]

    def matches(path: str) -> bool:
        parts = path.split("/")
        return next((verdict for verdict, steps in rules if _covers(steps, parts)), False)

    return matches


def _covers(steps: list[str], parts: list[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                i + 1 for i in reached if i < len(parts) and fnmatch.fnmatchcase(parts[i], step)
            }
        if not reached:
            return False
    return True


def find(root: Path, pattern: str) -> set[str]:
    """Relative paths. Wildcards pass over dot folders and node_modules, and `**` over links."""
    found = set()
    for each in _alternatives(pattern):
        reached = {""}
        for step in _steps(each):
            reached = {path for start in reached for path in _next(root, start, step)}
        found |= {path.rstrip("/") or "." for path in reached}
    return found


def _next(root: Path, start: str, step: str) -> Iterator[str]:
    if os.path.lexists(root / start / step):
        yield f"{start}{step}/"
    elif step == "**":
        pending = [start]
        while pending:
            yield (folder := pending.pop())
            inside = _visible(root / folder)
            pending += [f"{folder}{i.name}/" for i in inside if i.is_dir(follow_symlinks=False)]
    else:
        inside = _visible(root / start)
        yield from (f"{start}{i.name}/" for i in inside if fnmatch.fnmatchcase(i.name, step))


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return [i for i in listing if not i.name.startswith(".") and i.name != "node_modules"]
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []
