"""Finds the copy that each host loads for each of its plugins, and tries it in that host."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from relhyg.cache import names, scan
from relhyg.cache.doctor import reach
from relhyg.cache.doctor.values import Case, DoctorOptions, Listing, Role
from relhyg.cache.entry import Entry
from relhyg.errors import FileError, RelhygError, describe
from relhyg.formats import parsed
from relhyg.hosts import config, installed, layouts, loading, program, trial
from relhyg.hosts.config import Configured, Request
from relhyg.hosts.host import HOSTS, Host
from relhyg.hosts.installed import InstalledHost
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.hosts.program import Program
from relhyg.hosts.trial import Candidate, TrialResult
from relhyg.npm.tree import read_manifest
from relhyg.system import disk, parallel
from relhyg.system.machine import Machine

ShowProgress = Callable[[str], contextlib.AbstractContextManager[Callable[[int, int], None]]]


class Clinic(NamedTuple):
    """What every step of one run needs."""

    options: DoctorOptions
    machine: Machine
    show_progress: ShowProgress

    def try_in(
        self, host: Program, candidates: Sequence[Candidate], label: str
    ) -> list[TrialResult]:
        if not candidates:
            return []
        with (
            self.show_progress(label) as advance,
            trial.run(
                host,
                candidates,
                self.machine,
                timeout=self.options.timeout,
                registry=self.options.registry,
                inherit_env=True,
                progress=advance,
            ) as results,
        ):
            return results


class Examination(NamedTuple):
    cases: list[Case]
    problems: list[str]  # what could not be done
    warnings: list[str]


class _HostHere(NamedTuple):
    host: Host
    configured: Configured
    sites: list[Site]
    installed: InstalledHost
    listings: list[Listing]


def examine(clinic: Clinic) -> Examination:
    installed.validate(clinic.options.host, clinic.machine)
    hosts = [_look_at(host, clinic) for host in _hosts_in_use(clinic)]
    found = Examination([], [], [])
    known: set[str] = set()
    for here in hosts:
        found.problems.extend(map(str, here.configured.problems))
        found.warnings.extend(here.configured.doubts)
        for listing in here.listings:
            known |= listing.request.aliases
    wanted = clinic.options.names
    if not known.issuperset(wanted):
        raise names.not_found(wanted, known, "configs that apply here", found.problems)

    for here in hosts:
        chosen = [each for each in here.listings if not wanted or each.request.aliases & {*wanted}]
        if chosen:
            cases, problems = _examine_host(here._replace(listings=chosen), clinic)
            found.cases.extend(cases)
            found.problems.extend(problems)
    return found


def _hosts_in_use(clinic: Clinic) -> list[Host]:
    """A project's config may serve two hosts, and one that the user never starts is left out."""
    flags, machine = clinic.options.host, clinic.machine
    in_use = [host for host in HOSTS if installed.has_been_used(host, machine)]
    if flags.program:
        path = machine.expand(flags.program)
        in_use.append(program.host_of(path, HOSTS))
    if not in_use:
        in_use = [host for host in HOSTS if program.find(host, machine)]
    return [host for host in HOSTS if host in in_use] or HOSTS[:1]


def _look_at(host: Host, clinic: Clinic) -> _HostHere:
    machine = clinic.machine
    configured = config.read(host, machine)
    sites = layouts.sites(host, machine)
    identified = InstalledHost()
    if configured.plugins:
        identified = installed.identify(host, sites, clinic.options.host, machine)
    has_service = identified.site.kind.traits.has_service if identified.site else None
    repository = next(filter(disk.is_checkout, (machine.cwd, *machine.cwd.parents)), None)
    standpoint = reach.Standpoint(host, has_service, machine, repository)
    return _HostHere(host, configured, sites, identified, reach.listings(configured, standpoint))


def _examine_host(here: _HostHere, clinic: Clinic) -> tuple[list[Case], list[str]]:
    copies = []
    for site in here.sites:
        copies += scan.copies_in(site, here.configured, (), clinic.machine)
    loaded = {}
    for number, listing in enumerate(here.listings):
        is_cached_by_host = listing.role in (Role.SERVER, Role.TERMINAL)
        if is_cached_by_host and (copy := _loaded_copy(listing.request, here, copies, clinic)):
            loaded[number] = copy

    # Reading every dependency's files takes about as long as the host needs to start.
    inspected = parallel.begin(lambda: scan.inspect(list(loaded.values()), here.configured, ()))
    results, problems = _try_copies(here, loaded, clinic)
    entries = dict(zip(loaded, inspected(), strict=True))

    cases = []
    for number, listing in enumerate(here.listings):
        entry = entries.get(number)
        case = Case(here.host, here.installed, listing, entry, results.get(number))
        if entry and case.is_in_trouble:
            namesakes = [copy for copy in copies if copy.name == entry.copy.name]
            case = case._replace(
                is_for_terminal_only=_is_for_terminal_only(entry), has_namesakes=len(namesakes) > 1
            )
        cases.append(case)
    return cases, problems


def _loaded_copy(
    request: Request, here: _HostHere, copies: Sequence[Copy], clinic: Clinic
) -> Copy | None:
    """Where the host's version is not known, the newest layout with a copy is the likeliest."""
    own_sites = [here.installed.site]
    if here.installed.site is None:
        by_layout = {site.layout: site for site in here.sites}
        own_sites = [by_layout.get(layout) for layout, _ in reversed(here.host.eras)]
    for own in filter(None, own_sites):
        if disk.is_link(own.folder):  # A scan stops there, but the host does not.
            copies = list(own.kind.find(own, [request], (), clinic.machine))
        if copy := loading.copy_for(request, own, copies):
            return copy
    return None


def _try_copies(
    here: _HostHere, loaded: dict[int, Copy], clinic: Clinic
) -> tuple[dict[int, TrialResult], list[str]]:
    host = here.installed.program
    if host is None:
        has_use_for_one = any(each.role is Role.SERVER for each in here.listings)
        return {}, [_why_no_program(here, clinic)] if has_use_for_one else []
    candidates = {}
    for number, copy in loaded.items():
        listing = here.listings[number]
        # Through a link a plugin would reach its real source, and not a copy.
        is_a_copy = os.path.lexists(copy.path) and not disk.is_link(copy.package_folder)
        if listing.role is Role.SERVER and is_a_copy:
            request = listing.request
            candidates[number] = Candidate(
                request.spec, copy.name, request.options, copy.install_root
            )
    try:
        results = clinic.try_in(host, list(candidates.values()), f"Loading in {here.host.title}")
    except (RelhygError, OSError) as error:
        return {}, [f"no plugin could be tried: {describe(error)}"]
    return dict(zip(candidates, results, strict=True)), []


def _why_no_program(here: _HostHere, clinic: Clinic) -> str:
    title = here.host.title
    if here.installed.problem:
        return f"no plugin was tried: {here.installed.problem}"
    if installed.find_program(here.host, clinic.options.host, clinic.machine):
        version = here.installed.version
        return f"no plugin was tried: it is not known where {title} {version} keeps them"
    return f"no plugin was tried: {title} is not on PATH; pass --host-program"


def _is_for_terminal_only(entry: Entry) -> bool:
    try:
        manifest = read_manifest(entry.copy.package_folder) or {}
    except (FileError, OSError):
        return False
    exports = parsed.table(manifest, "exports")
    has_server_part = "main" in manifest or "." in exports or "./server" in exports
    return not has_server_part and ("./tui" in exports or "oc-themes" in manifest)
