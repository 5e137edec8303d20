"""Finds or fetches the hosts for a plugin, and tries it in each."""

import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg.errors import RelhygError, UsageError
from relhyg.hosts import program, trial
from relhyg.hosts.download import platforms
from relhyg.hosts.download.store import HostStore
from relhyg.hosts.host import HOSTS, OPENCODE
from relhyg.hosts.program import Program
from relhyg.hosts.trial import Load
from relhyg.npm import spec, versions
from relhyg.npm.routing.routes import Registries
from relhyg.release.checks.package import host_choice, host_rules, secrets
from relhyg.release.checks.package.facts import HostRun, PackageFacts
from relhyg.release.checks.package.host_choice import Basis
from relhyg.system import parallel, process
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    from relhyg.hosts.download.catalogue import Catalogue

# Takes a host's name, and gives a function that takes the bytes so far and the total.
ShowDownload = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
# A program that the user named, or the version of OpenCode to fetch.
Wanted = Program | str
MAX_AT_ONCE = 4


class HostPool:
    def __init__(
        self,
        named: list[str],
        registries: Registries,
        machine: Machine,
        timeout: float,
        show_download: ShowDownload,
    ) -> None:
        self.timeout = timeout
        self._registries = registries
        self._machine = machine
        self._show_download = show_download
        self._store = HostStore(machine)
        self._named: list[Wanted] = []
        for word in named:
            self._named.extend(each for each in self._resolve(word) if each not in self._named)

    @property
    def has_named_hosts(self) -> bool:
        return bool(self._named)

    def load(self, facts: PackageFacts, installed: Path) -> PackageFacts:
        """Returns the facts with a row for each host."""
        basis, wanted = self._choose(facts)
        if facts.install_error:
            runs = [_not_started(each, Load.MISSING, facts.install_error) for each in wanted]
        else:
            programs = [self._program(each) for each in wanted]
            runs = self._try_all(programs, facts, installed)
        self._store.drop_unused()
        return facts._replace(basis=basis, hosts=tuple(runs))

    @cached_property
    def _catalogue(self) -> "Catalogue":
        # It loads the HTTP client, which is slow to import.
        from relhyg.hosts.download.catalogue import Catalogue

        return Catalogue(self._registries, self._machine)

    def _resolve(self, word: str) -> list[Wanted]:
        """Returns what one `--host` stands for."""
        if versions.parse(word):
            return [word.strip().lstrip("=v")]
        path = self._machine.expand(word)
        if path.is_file():
            return [self._examine(path)]
        if on_path := process.find(word, self._machine.env):
            return [self._examine(Path(on_path))]

        wanted = "*" if word == "latest" else word
        if word.strip() and "/" not in word and versions.is_range(wanted):
            latest = host_choice.latest_of_lines(wanted, self._catalogue.releases)
            if not latest:
                raise UsageError(f"--host {word} matches no release of OpenCode")
            return list(latest)
        message = f"--host {word} is neither a version of OpenCode nor a program"
        raise UsageError(message, "give a version such as 1.19.5, or a program's path")

    def _examine(self, path: Path) -> Program:
        host = program.host_of(path, HOSTS)
        return Program(host, path, program.version_of(host, path, self._machine))

    def _choose(self, facts: PackageFacts) -> tuple[Basis, list[Wanted]]:
        if self._named:
            return Basis.NAMED, self._named
        declared = facts.engines_range
        if isinstance(declared, str) and host_rules.is_valid_range(declared):
            ends = host_choice.ends_of_lines(declared, self._catalogue.releases)
            return Basis.DECLARED, list(ends)
        latest = host_choice.latest_of_lines("*", self._catalogue.releases)
        if not latest:
            raise RelhygError("the registry has no stable release of OpenCode")
        return Basis.LATEST, list(latest)

    def _program(self, wanted: Wanted) -> Program:
        if isinstance(wanted, Program):
            return wanted
        major, _, _ = wanted.partition(".")
        package = platforms.package_of(int(major), self._machine)

        def download(target: Path) -> None:
            with self._show_download(f"{OPENCODE.title} {wanted}") as advance:
                self._catalogue.download(package, wanted, target, advance)

        path = self._store.find(package, wanted) or self._store.add(package, wanted, download)
        return Program(OPENCODE, path, wanted)

    def _try_all(
        self, programs: list[Program], facts: PackageFacts, installed: Path
    ) -> list[HostRun]:
        name = facts.contents.name
        candidate = trial.Candidate(
            spec.resolve(name, facts.contents.version), name, installed=installed
        )

        def try_in(host: Program) -> HostRun:
            return self._try(host, candidate)

        at_once = min(os.cpu_count() or 1, MAX_AT_ONCE)
        side_by_side = dict(parallel.gather(try_in, programs, math.inf, at_once))
        runs = []
        for host in programs:
            run = side_by_side[host]
            if isinstance(run, RelhygError):
                run = _not_started(host, Load.UNKNOWN, str(run))
            elif len(programs) > 1 and _may_have_suffered(run, facts):
                run = try_in(host)
            runs.append(run)
        return runs

    def _try(self, host: Program, candidate: trial.Candidate) -> HostRun:
        started = trial.run(host, [candidate], self._machine, timeout=self.timeout, details=True)
        with started as (result,):
            is_loaded = result.load is Load.LOADED
            return HostRun(
                title=host.host.title,
                version=host.version,
                load=result.load,
                error=secrets.masked(result.error) if result.error else None,
                seconds=result.seconds,
                tools=result.tools if is_loaded else None,
                agents=result.agents if is_loaded else None,
                dropped_tools=result.dropped_tools,
            )


def _may_have_suffered(run: HostRun, facts: PackageFacts) -> bool:
    """Whether the other hosts may be to blame, so that this one must be tried again alone.

    They take processor time, and their copies of the plugin may hold a port that it needs.
    """
    if run.load is Load.FAILED:
        return "in use" in (run.error or "") or "EADDRINUSE" in (run.error or "")
    return host_rules.is_too_slow(run, facts.settings.max_setup_ms)


def _not_started(wanted: Wanted, load: Load, cause: str) -> HostRun:
    if isinstance(wanted, Program):
        return HostRun(wanted.host.title, wanted.version, load, secrets.masked(cause))
    return HostRun(OPENCODE.title, wanted, load, secrets.masked(cause))
