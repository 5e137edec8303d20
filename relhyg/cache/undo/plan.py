"""Plans a `restore`: which copies go back, what they displace, and whether they will load."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import names as naming
from relhyg.cache import scan
from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, Item, Outcome, State, Subject, Verdict
from relhyg.cache.safety import guard, swap, trash
from relhyg.cache.undo import dependencies, effect, trashed
from relhyg.cache.undo.trashed import Trashed
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts import config, installed, projects
from relhyg.hosts.config import Configured, Request
from relhyg.hosts.host import Host
from relhyg.hosts.installed import HostFlags, InstalledHost
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import spec
from relhyg.npm.tree import place_of, read_manifest
from relhyg.system.machine import Machine


class Displaced(NamedTuple):
    """An entry of another layout that goes to the trash, so that the restored copy loads."""

    entry: Entry
    approved: guard.Approved


class RestoreStep(NamedTuple):
    item: Item
    copy: Trashed
    approved: guard.Approved | None = None
    present: Entry | None = None  # what is in its place now
    rival: Displaced | None = None
    in_use: tuple[Entry, ...] = ()  # all whose place the copy takes in the host


class RestorePlan(NamedTuple):
    steps: Sequence[RestoreStep]
    sites: Sequence[Site]
    problems: Sequence[str]

    @property
    def items(self) -> list[Item]:
        return [step.item for step in self.steps]


class _Surroundings(NamedTuple):
    """What is in the caches now, and what this run brings back."""

    names: Sequence[str]
    restored: Sequence[Trashed]
    sites: Sequence[Site]
    entries: Mapping[Path, Entry]
    requests: Mapping[Host, Sequence[Request]]
    machine: Machine


def make(machine: Machine, names: Sequence[str], flags: HostFlags) -> RestorePlan:
    """Plans to restore the entries of the last purge, or a copy of each named plugin."""
    sites = installed.all_sites(flags, machine)
    copies, unreadable = trashed.read(sites, machine.now)
    problems = guard.relative_variables(machine) + unreadable
    chosen = _choose(copies, names, sites, problems)
    chosen += dependencies.pruned_with(chosen, copies)
    # A dependency comes back before what needs it.
    chosen.sort(key=lambda copy: (copy.site.layout, not copy.is_dependency, copy.record.key))

    in_question = {copy.site.host for copy in chosen}
    requests = {
        host: config.read(host, machine, projects.known(host, machine).roots).plugins
        for host in in_question
    }
    entries = _entries(chosen, sites, machine)
    surroundings = _Surroundings(names, chosen, sites, entries, requests, machine)
    hosts = {host: installed.identify(host, sites, flags, machine) for host in in_question}
    steps = [_step_for(copy, hosts[copy.site.host], surroundings) for copy in chosen]
    return RestorePlan(steps, sites, problems)


def _choose(
    copies: Sequence[Trashed], names: Sequence[str], sites: Sequence[Site], problems: list[str]
) -> list[Trashed]:
    if not names:
        noted = filter(None, map(trash.last_purge, trash.roots_of(sites)))
        return trashed.of_last_purge(copies, list(noted))
    chosen = {}
    for name in names:
        found = trashed.named(copies, name)
        if not found:
            raise _not_in_trash(name, copies, problems)
        for copy in found:
            chosen[copy.site.path(copy.entry_key)] = copy
    return list(chosen.values())


def _not_in_trash(name: str, copies: Sequence[Trashed], problems: list[str]) -> RelhygError:
    known = set().union(*(copy.aliases for copy in copies))
    error = naming.not_found([name], known, "trash", problems)
    plugin, _ = spec.split(name)
    if others := [copy.name_and_version for copy in copies if plugin in copy.aliases]:
        error.hint = f"it has {', '.join(dict.fromkeys(others))}"
    return error


def _entries(
    chosen: Sequence[Trashed], sites: Sequence[Site], machine: Machine
) -> dict[Path, Entry]:
    """Inspects all present entries of the plugins in question, by their path."""
    names = set()
    for copy in chosen:
        if not copy.is_dependency:
            names |= {copy.record.name, copy.entry_key}
    entries = {}
    for site in sites if names else ():
        if os.access(site.folder, os.R_OK):
            for entry in scan.find(site, Configured(), sorted(names), machine):
                if not entry.lacks_folder:
                    entries[site.path(entry.copy.key)] = entry
    return entries


def _step_for(copy: Trashed, host: InstalledHost, surroundings: _Surroundings) -> RestoreStep:
    site, record = copy.site, copy.record
    key = _destination(copy, surroundings)
    subject = Subject(site, key, record.name, record.spec, record.version)
    state = next((state for state in State if state == record.state), State.UNKNOWN)
    verdict = Verdict(state, copy.history(surroundings.machine.now), record.version)
    item = Item(subject, verdict, Outcome(Action.PLANNED), "restore", None, copy.is_dependency)
    present = surroundings.entries.get(subject.path)
    if cause := _why_stay_out(copy, subject.path, present, surroundings.names):
        return RestoreStep(item._replace(expected=Outcome(Action.KEPT, cause)), copy)
    try:
        if record.is_leftover:
            approved = guard.approve(guard.leftovers_of(site), key, must_exist=False)
        else:
            approved = swap.approve_place(site, key, record.name)
        dependencies.check(copy, surroundings.restored)
        rival, why_not = _rival(copy, host, surroundings)
    except (RelhygError, OSError) as error:
        return RestoreStep(item._replace(expected=Outcome.of_failure(error, site)), copy)

    replaced = [present] if present else []
    if rival:
        replaced.append(rival.entry)
    in_use = list(replaced)
    if key != record.key:  # The entry's newest generation stays, and is no longer loaded.
        in_use.append(surroundings.entries[site.path(copy.entry_key)])
    for entry in replaced:
        where = "" if entry.site == site else f" in {entry.site.path()}"
        verdict = verdict.with_note(f"{entry.release or 'the copy'}{where} goes to the trash")
    item = item._replace(verdict=verdict, caveat=why_not)
    return RestoreStep(item, copy, approved, present, rival, tuple(in_use))


def _why_stay_out(
    copy: Trashed, path: Path, present: Entry | None, names: Sequence[str]
) -> str | None:
    if copy.record.is_leftover and os.path.lexists(path):
        return "it is there again"
    # Undoing a run that updated one plugin must not break another that it repaired.
    if not names and not copy.is_sound and present and not present.defect:
        command = f"relhyg restore {copy.name_and_version}"
        return (
            f"it was broken, and a sound copy is in its place; to have it even so, run `{command}`"
        )
    return None


def _destination(copy: Trashed, surroundings: _Surroundings) -> str:
    """An old generation that the user asks for by name comes back as the one that is loaded."""
    record = copy.record
    is_generation = record.is_leftover and record.version and copy.entry_key != record.key
    present = surroundings.entries.get(copy.site.path(copy.entry_key))
    if is_generation and surroundings.names and present:
        newest = present.copy.install_root.name
        if newest.isdigit():
            return f"{copy.entry_key}/{int(newest) + 1}"
    return record.key


def _rival(
    copy: Trashed, host: InstalledHost, surroundings: _Surroundings
) -> tuple[Displaced | None, str | None]:
    """Returns the entry that must make way, and why the copy might not load even so."""
    machine = surroundings.machine
    site = _site_below(copy, host, surroundings)
    keys = site.kind.keys_for(spec.parse(copy.record.spec), machine) if site else []
    displaced = None
    if site and keys:
        path = site.path(keys[0])
        rival = surroundings.entries.get(path)
        comes_back = any(each.path == path for each in surroundings.restored)
        is_chosen_by_version = any(map(copy.is_the_version, surroundings.names))
        if comes_back or (rival and not effect.is_meant_to_load(copy, rival, is_chosen_by_version)):
            return None, f"{site.host.title} will load {path} and not this copy"
        if rival:
            displaced = Displaced(rival, swap.approve_place(site, keys[0], rival.copy.name))

    is_found_above = displaced is not None or (site is not None and site == host.site)
    package = copy.folder
    if not copy.is_bare_package:
        package = copy.site.kind.install_root(copy.slot.path, copy.folder) / place_of(
            copy.record.name
        )
    host_range = parsed.text_at(read_manifest(package), "engines", "opencode")
    requests = surroundings.requests[copy.site.host]
    why_not = effect.why_not_loaded(copy, host, host_range, is_found_above)
    return displaced, why_not or effect.why_not_asked_for(copy, requests, machine)


def _site_below(copy: Trashed, host: InstalledHost, surroundings: _Surroundings) -> Site | None:
    """Returns the site whose host loads this copy if it has no entry of its own."""
    if not copy.is_bare_package or copy.record.is_leftover:
        return None
    for site in surroundings.sites:
        is_below = site.root == copy.site.root and site.kind.traits.looks_above
        if is_below and host.site in (None, site):
            return site
    return None
