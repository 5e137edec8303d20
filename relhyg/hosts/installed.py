"""The hosts that this user has, and the program and version of each."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError, UsageError
from relhyg.hosts import layouts, program
from relhyg.hosts.host import HOSTS, Host
from relhyg.hosts.layouts.kind import Site
from relhyg.hosts.program import Program
from relhyg.npm import versions
from relhyg.system import process
from relhyg.system.machine import Machine


class HostFlags(NamedTuple):
    """The values of --host-program and --host-version."""

    program: str | None = None
    version: str | None = None


class InstalledHost(NamedTuple):
    """What is known of the user's version of one host."""

    version: str | None = None
    site: Site | None = None  # where that version installs plugins
    program: Program | None = None
    problem: str | None = None  # why a program that was found is of no use


def validate(flags: HostFlags, machine: Machine) -> None:
    if flags.version and not versions.parse(flags.version):
        raise UsageError(f"--host-version {flags.version} is not a version such as 1.19.5")
    _chosen_program(flags, machine)


def has_been_used(host: Host, machine: Machine) -> bool:
    folders = (host.cache_folder(machine), host.config_folder(machine))
    return any(map(os.path.isdir, folders))


def hosts(flags: HostFlags, machine: Machine) -> list[Host]:
    """Returns the first host, and each other one that the user has used or named."""
    chosen = _chosen_program(flags, machine)
    named = program.host_of(chosen, HOSTS) if chosen else None
    others = [host for host in HOSTS[1:] if host == named or has_been_used(host, machine)]
    return [HOSTS[0], *others]


def all_sites(flags: HostFlags, machine: Machine) -> list[Site]:
    sites = []
    for host in hosts(flags, machine):
        sites += layouts.sites(host, machine)
    return sites


def find_program(host: Host, flags: HostFlags, machine: Machine) -> Path | None:
    chosen = _chosen_program(flags, machine)
    if chosen and program.host_of(chosen, HOSTS) == host:
        return chosen
    return program.find(host, machine)


def identify(
    host: Host, sites: Sequence[Site], flags: HostFlags, machine: Machine, *, may_ask: bool = True
) -> InstalledHost:
    """Without `may_ask` it starts no program, and knows only a given or remembered version."""
    path = find_program(host, flags, machine)
    try:
        version = _version(host, path, flags, machine, may_ask)
    except RelhygError as error:
        return InstalledHost(problem=str(error))
    if version is None:
        return InstalledHost()
    if host.unsure_of and versions.satisfies(version, host.unsure_of, prereleases=True):
        return InstalledHost(version)  # Its layout is not known, so it can run no trial.
    layout = program.layout_for(host, version)
    site = next((each for each in sites if each.host == host and each.layout == layout), None)
    return InstalledHost(version, site, Program(host, path, version) if path else None)


def _version(
    host: Host, path: Path | None, flags: HostFlags, machine: Machine, may_ask: bool
) -> str | None:
    if flags.version is not None and host == _host_of_the_flags(flags, machine):
        return flags.version
    if path is None:
        return None
    if may_ask:
        return program.version_of(host, path, machine)
    return program.remembered_version(path, machine)


def _host_of_the_flags(flags: HostFlags, machine: Machine) -> Host:
    """--host-version is about the program given beside it, or else the first host in use."""
    if chosen := _chosen_program(flags, machine):
        return program.host_of(chosen, HOSTS)
    return next((host for host in HOSTS if has_been_used(host, machine)), HOSTS[0])


def _chosen_program(flags: HostFlags, machine: Machine) -> Path | None:
    if flags.program is None:
        return None
    path = machine.expand(flags.program)
    if os.path.isfile(path) and os.access(path, os.X_OK):
        return path
    is_bare_name = os.path.basename(flags.program) == flags.program
    if is_bare_name and (found := process.find(flags.program, machine.env)):
        return Path(found)
    raise UsageError(f"--host-program {flags.program} is not a program that can be run")
