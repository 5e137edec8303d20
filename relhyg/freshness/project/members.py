"""Which folders a list of workspace patterns stands for. Each manager has rules of its own."""

import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import extglob, globs
from relhyg.npm.manager_version import Manager

_BARE_GROUP = re.compile(r"(?<![?*+@!])\((?=[^()]*\|)")


class _Pattern(NamedTuple):
    text: str  # without the `!` of an exclusion
    is_exclusion: bool
    alternatives: list[list[str]]  # the steps of each path that its braces stand for


def matching_folders(root: Path, written: Sequence[str], manager: Manager) -> list[str]:
    """Returns the paths that the patterns select, whether or not they hold a package."""
    patterns = [_parse(text, manager) for text in written]
    if manager.name == "npm":
        patterns = _left_by_npm(patterns)
    exclusions = _exclusions(patterns, manager)
    closed = _closed_to_yarn(patterns, manager)

    folders = set()
    for pattern in patterns:
        if pattern.is_exclusion:
            continue
        # Bun excludes no path that is written out in full.
        is_plain_path = extglob.is_literal(pattern.text) and "{" not in pattern.text
        is_exempt = manager.name == "bun" and is_plain_path
        for steps in pattern.alternatives:
            for path in globs.walk(root, steps, partial(_matching_names, manager)):
                names = path.split("/")
                is_excluded = any(extglob.path_matches(each, names) for each in exclusions)
                if is_exempt or not (is_excluded or _passes_through(names, steps, closed)):
                    folders.add(path)
    return sorted(folders)


def _parse(written: str, manager: Manager) -> _Pattern:
    text = written.lstrip("!")
    is_exclusion = (len(written) - len(text)) % 2 == 1
    if _uses_micromatch(manager):
        text = _BARE_GROUP.sub("@(", text)
    return _Pattern(text, is_exclusion, extglob.expand(text))


def _exclusions(patterns: Sequence[_Pattern], manager: Manager) -> list[list[str]]:
    if manager.name == "yarn" and manager.is_below(2):
        return []
    exclusions = []
    for pattern in patterns:
        if pattern.is_exclusion:
            exclusions += pattern.alternatives
    if manager.name in ("npm", "pnpm"):
        exclusions.append(["**", "node_modules", "**"])
    if manager.name == "pnpm":
        exclusions.append(["**", "bower_components", "**"])
    return exclusions


def _uses_micromatch(manager: Manager) -> bool:
    """That library takes `(a|b)` for a group, `[id]` for a name too, and `.a` for `!(b)`."""
    if manager.name == "yarn":
        return not manager.is_below(2)
    return manager.name == "pnpm" and not manager.is_at_least(12)


def _matching_names(manager: Manager, folder: Path, step: str) -> list[str]:
    if extglob.is_literal(step):
        return [step] if os.path.isdir(folder / step) else []
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []

    is_micromatch = _uses_micromatch(manager)
    sees_hidden = step.startswith(".") or (is_micromatch and step.startswith("!("))
    matching = []
    for name in names:
        if name == "node_modules" or (name.startswith(".") and not sees_hidden):
            continue
        if extglob.name_matches(step, name) or (is_micromatch and name == step):
            matching.append(name)
    return matching


def _left_by_npm(patterns: Sequence[_Pattern]) -> list[_Pattern]:
    """npm matches each exclusion against the text of the other patterns, and drops the earlier."""
    inclusions = []
    exclusions: list[_Pattern] = []
    for pattern in patterns:
        if pattern.is_exclusion:
            exclusions.append(pattern)
            continue
        inclusions.append(pattern)
        index = 0
        while index < len(exclusions):
            if _matches_text(exclusions[index], pattern):
                del exclusions[index]  # npm then passes over the one that moves into its place.
            index += 1
    for exclusion in exclusions:
        inclusions = [each for each in inclusions if not _matches_text(exclusion, each)]
    return [*inclusions, *exclusions]


def _matches_text(exclusion: _Pattern, other: _Pattern) -> bool:
    names = globs.split_steps(other.text)
    ends_in_slash = other.text.endswith("/")
    if exclusion.text.endswith("/") and not ends_in_slash:
        return False
    for steps in exclusion.alternatives:
        if any(name.startswith(".") and name not in steps for name in names):
            continue
        needs_more = steps[-1:] == ["**"] and not ends_in_slash  # `a/**` matches `a/`, not `a`.
        if extglob.path_matches([*steps, "*"] if needs_more else steps, names):
            return True
    return False


def _closed_to_yarn(patterns: Sequence[_Pattern], manager: Manager) -> list[list[str]]:
    """While it follows wildcards, Yarn enters no folder that an exclusion ends in by name."""
    if manager.name != "yarn" or manager.is_below(2):
        return []
    closed = []
    for pattern in patterns:
        if pattern.is_exclusion and not pattern.text.endswith("/"):
            closed += [
                each for each in pattern.alternatives if each and extglob.is_literal(each[-1])
            ]
    return closed


def _passes_through(names: list[str], found_by: list[str], closed: Sequence[list[str]]) -> bool:
    """Whether a path enters a closed folder after the first wildcard of its pattern."""
    start = len(list(takewhile(extglob.is_literal, found_by)))
    for depth in range(start + 1, len(names)):
        if any(extglob.path_matches(each, names[:depth]) for each in closed):
            return True
    return False
