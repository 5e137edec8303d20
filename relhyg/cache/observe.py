"""Gathers all that `clean-cache` decides on: configs, caches and the registries' answers."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import lookup, names, scan, verdict
from relhyg.cache.entry import Entry
from relhyg.cache.options import CleanOptions
from relhyg.cache.safety import guard, trash
from relhyg.cache.verdict import Context
from relhyg.errors import describe
from relhyg.hosts import config, layouts, projects, sdk
from relhyg.hosts.config import Configured
from relhyg.hosts.host import HOSTS, Host
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import integrity, npmrc
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine


class Observation(NamedTuple):
    sites: Sequence[Site]
    entries: Sequence[Entry]
    contexts: Mapping[Host, Context]
    settings: NpmSettings
    questions: Mapping[Path, lookup.Question]  # by each entry's path, as are the answers
    answers: Mapping[Path, lookup.Answer]
    problems: Sequence[str]


def all_sites(machine: Machine) -> list[Site]:
    sites = []
    for host in HOSTS:
        sites += layouts.sites(host, machine)
    return sites


def observe(machine: Machine, options: CleanOptions) -> Observation:
    started = time.monotonic()
    settings = NpmSettings(npmrc.user_layers(machine), machine, options.registry)
    configs = {host: _read_configs(host, machine, options) for host in HOSTS}
    problems = guard.relative_variables(machine)
    for configured in configs.values():
        problems += map(str, configured.problems)

    sites = all_sites(machine)
    entries = []
    for site in sites:
        try:
            entries += scan.find(site, configs[site.host], options.names, machine)
        except OSError as error:
            problems.append(f"{site.path()} could not be searched ({describe(error)})")
    known = _known_names(entries, configs)
    if not known.issuperset(options.names):
        known |= _cached_names(sites, machine)
        raise names.not_found(options.names, known, "cache or config", problems)
    if options.prune:
        for configured in configs.values():
            problems += configured.doubts

    entries = [entry._replace(came_with_defect=_came_with_defect(entry)) for entry in entries]
    questions = lookup.questions(filter(verdict.needs_answer, entries), settings, machine)
    contexts = {host: _context(host, configs[host], settings, machine, options) for host in HOSTS}
    answers = {} if options.force else lookup.ask(questions, settings, machine, started)
    return Observation(sites, entries, contexts, settings, questions, answers, problems)


def _read_configs(host: Host, machine: Machine, options: CleanOptions) -> Configured:
    if not options.prune:
        return config.read(host, machine)
    known = projects.known(host, machine)
    folders = []
    for root in known.roots:
        folders += projects.folders_with_configs(host, root)
    configured = config.read(host, machine, folders)
    return configured.joined_with(Configured(problems=tuple(known.problems)))


def _known_names(entries: Sequence[Entry], configs: Mapping[Host, Configured]) -> set[str]:
    known = set()
    for entry in entries:
        known |= entry.copy.aliases
    for configured in configs.values():
        for request in configured.plugins:
            known |= {request.spec.raw, request.spec.name or request.spec.raw}
    return known


def _cached_names(sites: Sequence[Site], machine: Machine) -> set[str]:
    """Returns the names of all entries, for suggesting one in place of a mistyped name."""
    cached: set[str] = set()
    for site in sites:
        if os.access(site.folder, os.R_OK):
            cached.update(entry.copy.name for entry in scan.find(site, Configured(), (), machine))
    return cached


def _came_with_defect(entry: Entry) -> bool:
    """Tells whether the trash has a copy with the same defect, and nobody has touched this one."""
    if not entry.defect:
        return False
    same = (entry.site.layout, entry.copy.key, entry.version, entry.defect.text)
    for slot in trash.contents(entry.site.root).restorable:
        record = slot.record
        if (record.layout, record.key, record.version, record.defect) == same:
            return integrity.is_as_installed(entry.defect, entry.copy.install_root)
    return False


def _context(
    host: Host,
    configured: Configured,
    settings: NpmSettings,
    machine: Machine,
    options: CleanOptions,
) -> Context:
    return Context(
        host_version=options.host_version or sdk.version(host, machine),
        age_gate=None if options.force else settings.age_gate(),
        default_tag=settings.get("tag") or "latest",
        npm_obstacle=settings.obstacle(),
        config_is_complete=not configured.problems,
        reinstalls=options.reinstall,
    )
