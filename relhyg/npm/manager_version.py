"""Which release of a package manager a project uses. Their rules change between major versions."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.npm import programs, versions
from relhyg.system import files
from relhyg.system.machine import Machine

NAMES = ("npm", "pnpm", "bun", "yarn")
_VERSION = re.compile(r"(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?")
_PNPM_THAT_INSTALLED = re.compile(r"""packageManager"?: ["']?pnpm@(\d+\.\d+\.\d+)""")
_OLD_PNPM_LOCKFILE = re.compile(r"""^lockfileVersion: ["']?[56]\b""", re.MULTILINE)
_YARN_PATH = re.compile(r"^yarnPath: .*yarn-(\d+\.\d+\.\d+)", re.MULTILINE)


class Manager(NamedTuple):
    name: str
    version: str | None = None  # the lowest that it can be, where only the generation is known

    def is_at_least(self, major: int) -> bool:
        """Is false for an unknown version, as `is_below` is."""
        return self.version is not None and not self.is_below(major)

    def is_below(self, major: int) -> bool:
        return self.version is not None and versions.is_above(f"{major}.0.0", self.version)


def declared(manifest: dict[str, Any]) -> Manager | None:
    """Returns the manager that a package.json names, if it is a known one."""
    written = parsed.text_at(manifest, "packageManager")
    if not written:
        engines = parsed.table(manifest, "devEngines").get("packageManager")
        first = next(iter(parsed.items(engines)), engines)
        engine = parsed.table(first)
        written = f"{engine.get('name')}@{engine.get('version')}"
    name, _, wanted = written.partition("@")
    if name not in NAMES:
        return None
    version = _VERSION.match(wanted.lstrip("^~>=v "))
    if version is None:
        return Manager(name)
    return Manager(name, ".".join(str(int(number)) for number in version.groups("0")))


def identify(name: str, root: Path, manifest: dict[str, Any], machine: Machine) -> Manager:
    """Takes the version that the project names, or else the one that its files or PATH show."""
    named = declared(manifest)
    if named is not None and named.name == name and named.version:
        return named
    version = None
    if name == "yarn":
        version = _yarn_version(root)
    elif name == "pnpm":
        version = _pnpm_version(root, machine)
    elif name == "npm":
        version = programs.installed_version("npm", machine)
    if version and not versions.parse(version):
        version = None
    return Manager(name, version)


def _pnpm_version(root: Path, machine: Machine) -> str | None:
    with contextlib.suppress(FileError):
        state = files.read_text(root / "node_modules" / ".modules.yaml", 32 * files.MIB)
        installed_by = _PNPM_THAT_INSTALLED.search(state or "")
        if installed_by:
            return installed_by[1]
    if _OLD_PNPM_LOCKFILE.search(_start_of(root / "pnpm-lock.yaml")):
        return "7.0.0"
    return programs.installed_version("pnpm", machine)


def _yarn_version(root: Path) -> str | None:
    """The `yarn` on PATH tells nothing, as it hands over to the project's own."""
    checked_in = _YARN_PATH.search(_start_of(root / ".yarnrc.yml"))
    if checked_in:
        return checked_in[1]
    lockfile = _start_of(root / "yarn.lock")
    if "__metadata:" in lockfile:
        return "2.0.0"
    if "yarn lockfile v1" in lockfile:
        return "1.0.0"
    return None


def _start_of(path: Path) -> str:
    """Whoever reads the whole file reports what is wrong with it."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return files.decode(file.read(16_384)).replace("\r", "\n")
    except OSError:
        return ""
