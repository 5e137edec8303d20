"""What the user asked `clean-cache` to do."""

from collections.abc import Sequence
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.npm import install, versions
from relhyg.system.machine import Machine


class CleanOptions(NamedTuple):
    names: Sequence[str] = ()
    force: bool = False
    registry: str | None = None
    host_version: str | None = None
    prune: bool = False
    reinstall: bool = False
    undo: bool = True


def validate(options: CleanOptions, machine: Machine) -> None:
    if options.reinstall and not install.is_available(machine):
        cause = "--reinstall needs npm, which is not on PATH"
        raise UsageError(cause, "install it, or leave the flag out")
    if options.force and not options.names:
        raise UsageError("--force needs the names of the plugins to purge")
    if options.host_version and not versions.parse(options.host_version):
        raise UsageError(f"--host-version {options.host_version} is not a version such as 1.19.5")
