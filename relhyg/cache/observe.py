"""Gathers all that `clean-cache` decides on: configs, caches and the registries' answers."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import damage, missing, names, scan, verdict
from relhyg.cache.context import Context
from relhyg.cache.entry import Entry
from relhyg.cache.lookup import Answer, Lookup, question_about
from relhyg.cache.missing import Absence
from relhyg.cache.options import CleanOptions
from relhyg.cache.remote import Remote
from relhyg.cache.safety import guard, holds, trash
from relhyg.errors import describe
from relhyg.hosts import config, installed, projects
from relhyg.hosts.config import Configured
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm import install, npmrc
from relhyg.npm.obstacles import Prospect
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine


class Observation(NamedTuple):
    sites: Sequence[Site]
    copies: Sequence[Copy]  # all that were found
    entries: Sequence[Entry]  # those that this run is about
    contexts: Mapping[Host, Context]
    answers: Mapping[str | Remote, Answer] = {}
    absences: Sequence[Absence] = ()
    problems: Sequence[str] = ()
    warnings: Sequence[str] = ()  # about other projects, which this run can do without
    # These two are fetched later, for the few releases that are in question.
    prospects: Mapping[tuple[Path, str], Prospect] = {}  # by an entry's path and a version
    announcements: Mapping[Path, str] = {}  # each update's date and release notes

    def answer_for(self, entry: Entry) -> Answer | None:
        return self.answers.get(question_about(entry)) if verdict.needs_answer(entry) else None


class HostConfigs(NamedTuple):
    configured: Configured
    problems: list[str]
    warnings: list[str]


def observe(machine: Machine, options: CleanOptions) -> tuple[Observation, Lookup]:
    started = time.monotonic()
    settings = NpmSettings(npmrc.user_layers(machine), machine, options.registry)
    sites = installed.all_sites(options.host, machine)
    problems = guard.relative_variables(machine)
    warnings = []
    configs = {}
    for host in dict.fromkeys(site.host for site in sites):
        found = _read_configs(host, machine, options)
        configs[host] = found.configured
        problems += found.problems
        warnings += found.warnings

    copies, entries, unsearched = _scan(sites, configs, options, machine)
    problems += unsearched
    known = _known_names(entries, configs)
    if not known.issuperset(options.names):
        known.update(copy.name for copy in copies)
        raise names.not_found(options.names, known, "cache or config", problems)

    trees = [copy.install_root for copy in copies] + [
        host.config_folder(machine) for host in configs
    ]
    lookup = Lookup(settings, machine, list(dict.fromkeys(trees)))
    contexts = {
        host: _context(host, configs[host], sites, settings, machine, options) for host in configs
    }
    observation = Observation(
        sites,
        copies,
        entries,
        contexts,
        problems=list(dict.fromkeys(problems)),
        warnings=list(dict.fromkeys(warnings)),
    )
    if options.force:
        return observation, lookup

    absences = [] if unsearched else missing.observe(configs, sites, copies, options.names, machine)
    checkable = list(filter(verdict.needs_answer, entries))
    answers = lookup.ask(checkable, missing.packages_to_ask_about(absences), started)
    entries = damage.look_closer(entries, lookup, machine)
    return observation._replace(entries=entries, answers=answers, absences=absences), lookup


def with_hosts_identified(
    observation: Observation, worth_asking: set[Host], options: CleanOptions, machine: Machine
) -> Observation:
    contexts = {}
    for host, context in observation.contexts.items():
        identified = installed.identify(
            host, observation.sites, options.host, machine, may_ask=host in worth_asking
        )
        contexts[host] = context._replace(installed=identified)
    return observation._replace(contexts=contexts)


def _read_configs(host: Host, machine: Machine, options: CleanOptions) -> HostConfigs:
    """Pruning must know of every plugin in use, so it searches below each project's root too."""
    known = projects.KnownProjects([], [])
    if options.reads_other_projects:
        known = projects.known(host, machine)
    folders = list(known.roots)
    if options.prune:
        for root in known.roots:
            folders += projects.folders_with_configs(host, root)
    configured = config.read(host, machine, folders)
    unreadable = [str(problem) for problem in (*configured.problems, *known.problems)]
    if options.prune:
        configured = configured.joined_with(Configured(problems=tuple(known.problems)))
        return HostConfigs(configured, [*unreadable, *configured.doubts], [])
    if not unreadable:
        return HostConfigs(configured, [], [])
    here = [str(problem) for problem in config.read(host, machine).problems]
    return HostConfigs(configured, here, [each for each in unreadable if each not in here])


def _scan(
    sites: Sequence[Site],
    configs: Mapping[Host, Configured],
    options: CleanOptions,
    machine: Machine,
) -> tuple[list[Copy], list[Entry], list[str]]:
    copies = []
    entries = []
    problems = []
    for site in sites:
        configured = configs[site.host]
        try:
            found = scan.copies_in(site, configured, options.names, machine)
        except OSError as error:
            problems.append(f"{site.path()} could not be searched ({describe(error)})")
            continue
        copies += found
        entries += scan.inspect(found, configured, options.names, pruning=options.prune)
    return copies, entries, problems


def _known_names(entries: Sequence[Entry], configs: Mapping[Host, Configured]) -> set[str]:
    known = set()
    for entry in entries:
        known |= entry.copy.aliases
    for configured in configs.values():
        for request in configured.plugins:
            known |= request.aliases
    return known


def _context(
    host: Host,
    configured: Configured,
    sites: Sequence[Site],
    settings: NpmSettings,
    machine: Machine,
    options: CleanOptions,
) -> Context:
    has_npm = install.is_available(machine)
    context = Context(
        default_tag=settings.get("tag") or "latest",
        npm_obstacle=settings.obstacle(),
        config_is_complete=not configured.problems,
        has_npm=has_npm,
        insists_on_npm=has_npm and options.reinstall is True,
    )
    if options.force:
        return context
    held = []
    for root in trash.roots_of([site for site in sites if site.host == host]):
        held += holds.read(root)
    return context._replace(age_gate=settings.age_gate(), holds=tuple(held))
