"""What the user asked `clean-cache` to do."""

from collections.abc import Sequence
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.hosts import installed
from relhyg.hosts.installed import HostFlags
from relhyg.npm import install
from relhyg.system.machine import Machine


class CleanOptions(NamedTuple):
    names: Sequence[str] = ()
    force: bool = False
    registry: str | None = None
    host: HostFlags = HostFlags()
    prune: bool = False
    reinstall: bool | None = None  # None: if there is a host program or npm to do it
    undo: bool = True
    timeout: float = 30
    advise: bool = True  # about pins and ranges, which takes further requests
    # Even a reader of the host's database of projects writes to SQLite's index beside it.
    reads_other_projects: bool = True

    @property
    def may_install(self) -> bool:
        if self.reinstall is None:
            return not self.force
        return self.reinstall


def validate(options: CleanOptions, machine: Machine) -> None:
    installed.validate(options.host, machine)
    if options.force and not options.names:
        raise UsageError("--force needs the names of the plugins to purge")
    if options.reinstall and not install.is_available(machine):
        hosts = installed.hosts(options.host, machine)
        if not any(installed.find_program(host, options.host, machine) for host in hosts):
            cause = f"--reinstall needs npm or {hosts[0].title}, and neither is on PATH"
            raise UsageError(cause, "pass --host-program, or leave the flag out")
