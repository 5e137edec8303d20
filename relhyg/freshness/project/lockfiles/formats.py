"""The known lockfiles. To add one, write a module with a `read` function and list it here."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from relhyg.freshness.project.lockfiles import bun, npm, pnpm, yarn
from relhyg.freshness.project.lockfiles.locked import Lockfile

SHRINKWRAP = "npm-shrinkwrap.json"

# Takes a lockfile's text, and its path for use in errors.
LockfileReader = Callable[[str, object], Lockfile]


class LockfileFormat(NamedTuple):
    file: str
    manager: str
    read: LockfileReader | None  # None if the format is binary
    per_workspace: bool = False  # whether a workspace can have such a file of its own


# Without a packageManager the first that exists is read. npm's come late, as a
# package-lock.json is the likeliest to have been left by mistake.
FORMATS = (
    LockfileFormat("pnpm-lock.yaml", "pnpm", pnpm.read, per_workspace=True),
    LockfileFormat("bun.lock", "bun", bun.read),
    LockfileFormat("yarn.lock", "yarn", yarn.read),
    LockfileFormat(SHRINKWRAP, "npm", npm.read),
    LockfileFormat("package-lock.json", "npm", npm.read),
    LockfileFormat("bun.lockb", "bun", None),
)


def present_in(folder: Path) -> list[LockfileFormat]:
    return [each for each in FORMATS if os.path.lexists(folder / each.file)]
