"""Chooses the commands with which the project's own package manager takes the updates."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from relhyg.freshness.assess import AssessedDependency
from relhyg.freshness.project.declared import PIN, Dependency
from relhyg.freshness.project.manifests import PEER
from relhyg.freshness.project.overrides import admits
from relhyg.npm import versions
from relhyg.npm.spec import Kind

YARN_CLASSIC = "yarn classic"
_WITHIN_RANGE = {
    "npm": "npm update",
    "pnpm": "pnpm update --recursive",
    "bun": "bun update --recursive",
    "yarn": 'yarn up --recursive "*" "@*/*"',
    YARN_CLASSIC: "yarn upgrade",
}
_SAFE_IN_DOUBLE_QUOTES = re.compile(r"[\w@/.^~=+ -]+")
_YARN_SECTION_FLAGS = {"devDependencies": ["--dev"], "optionalDependencies": ["--optional"]}


class UpdateCommands(NamedTuple):
    """Each is run in the project's root, and is None if it would have nothing to do."""

    within_range: str | None = None  # takes every update that the declared ranges allow
    beyond_range: str | None = None  # takes the most urgent update that its range excludes
    after_editing: str | None = None  # stands in for it where the range must be raised by hand


def commands(manager: str, worst_first: Sequence[AssessedDependency]) -> UpdateCommands:
    managed = [each for each in worst_first if each.dependency.kind != PIN]
    within_range = None
    if any(versions.is_above(each.standing.wanted, each.dependency.locked) for each in managed):
        within_range = _WITHIN_RANGE[manager]

    excluded = [each for each in managed if _range_excludes_update(each)]
    for each in excluded:
        if each.standing.latest and _is_plainly_declared(each.dependency):
            words = _taking(manager, each.dependency, each.standing.latest)
            return UpdateCommands(within_range, " ".join(_quoted(word) for word in words))
    if excluded:
        program = "yarn" if manager == YARN_CLASSIC else manager
        return UpdateCommands(within_range, after_editing=f"{program} install")
    return UpdateCommands(within_range)


def _range_excludes_update(assessed: AssessedDependency) -> bool:
    """A peer's range is a promise to users, which no install should widen."""
    dependency = assessed.dependency
    latest = assessed.standing.latest
    if latest is None or dependency.kind == PEER:
        return False
    is_update = versions.is_above(latest, dependency.locked or assessed.standing.wanted)
    return is_update and not admits(dependency.spec, latest)


def _quoted(word: str) -> str:
    """Double quotes protect a caret or a tilde in every shell, Windows' own too."""
    quoted = shlex.quote(word)
    if quoted != word and _SAFE_IN_DOUBLE_QUOTES.fullmatch(word):
        return f'"{word}"'
    return quoted


def _is_plainly_declared(dependency: Dependency) -> bool:
    """A command would replace a catalog entry, a patch or an alias, and lose to an override."""
    if dependency.name.startswith("-") or dependency.workspace.startswith("-"):
        return False  # It would be read as a flag.
    return dependency.written.strip() == dependency.spec.selector and not dependency.remark


def _taking(manager: str, dependency: Dependency, version: str) -> list[str]:
    """Returns a command that keeps the dependency in its section, and an exact version exact."""
    prefix = ""
    if dependency.spec.kind is Kind.RANGE:
        prefix = "~" if dependency.spec.selector.startswith("~") else "^"
    wanted = f"{dependency.name}@{prefix}{version}"
    workspace = dependency.workspace

    if manager == "yarn":
        return ["yarn", "up", wanted]
    if manager == "pnpm":
        return ["pnpm", "update", "--recursive", wanted]
    if manager == "npm":
        command = ["npm", "install", wanted]
        if not prefix:
            command.append("--save-exact")
        elif prefix == "~":
            command.append("--save-prefix=~")
        if workspace != ".":
            command += ["--workspace", workspace]
        return command

    if manager == "bun":
        command = ["bun", "add", wanted]
    else:
        command = ["yarn", "add", wanted, *_YARN_SECTION_FLAGS.get(dependency.kind, [])]
        if workspace == ".":
            command.append("-W")  # Without it, Yarn refuses to add to the root of workspaces.
    if workspace != ".":
        command += ["--cwd", workspace]
    return command
