"""Plugins that a config names and that the host has no copy of, each with the likely cause."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relhyg.cache.items import State, Verdict
from relhyg.cache.lookup import Answer
from relhyg.cache.undo import trashed
from relhyg.hosts import installed, loading
from relhyg.hosts.config import Configured, Request
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.system import http
from relhyg.system.machine import Machine

# OpenCode skips the first two, which it has built in. Kilo keeps `git:` specs elsewhere.
NEVER_CACHED = re.compile(r"opencode-openai-codex-auth|opencode-copilot-auth|^git:(?!//)")


class Absence(NamedTuple):
    """A configured plugin, and the layouts that have a copy of it."""

    request: Request
    sites: tuple[Site, ...]  # all of the host's
    supplied_in: frozenset[Site]  # a host that installs there would find a copy
    begun_in: frozenset[Site]  # an install left a folder there, with no package in it
    in_trash: str | None  # how to name a copy to `restore`

    def is_missing_for(self, own: Site | None) -> bool:
        """Where the host's own site is not known, a copy in any layout will do."""
        return own not in self.supplied_in if own else not self.supplied_in


def observe(
    configs: Mapping[Host, Configured],
    sites: Sequence[Site],
    copies: Sequence[Copy],
    names: Sequence[str],
    machine: Machine,
) -> list[Absence]:
    """Returns a record for each configured spec, installed or not.

    Which of them are missing depends on the host's version, so `is_missing_for` tells that later.
    """
    # A project's config may serve two hosts, and one that the user never starts misses nothing.
    hosts = [host for host in configs if installed.has_been_used(host, machine)] or list(configs)
    absences = []
    for host in hosts:
        own_sites = tuple(site for site in sites if site.host == host)
        own_copies = [copy for copy in copies if copy.site.host == host]
        if any(copy.is_linked_site for copy in own_copies):
            continue  # A folder that is a link was not searched.
        for request in _expected_in_cache(configs[host], names):
            absences.append(_look_for(request, own_sites, own_copies, machine))
    return _with_trash(absences, sites, machine)


def packages_to_ask_about(absences: Sequence[Absence]) -> list[str]:
    packages = [each.request.spec.package for each in absences if not each.supplied_in]
    return list(filter(None, packages))


def decide(absence: Absence, own: Site | None, answer: Answer | None) -> Verdict:
    wanted = absence.request.spec
    target = None
    if isinstance(answer, Packument):
        target = pick(answer, wanted.kind, wanted.selector, Rules())
    has_begun = own in absence.begun_in if own else bool(absence.begun_in)
    title = absence.sites[0].host.title
    if isinstance(answer, http.Missing):
        cause = f"the registry has no package {wanted.package}: check {absence.request.source}"
    elif isinstance(answer, Packument) and target is None:
        cause = f"no published version matches {wanted.selector}: check {absence.request.source}"
    elif has_begun:
        cause = "an install failed or was cut short: `relhyg doctor` looks for the cause"
    else:
        cause = f"not installed yet: {title} installs it at its next start"
    verdict = Verdict(State.MISSING, cause, target)
    if absence.in_trash is None:
        return verdict
    return verdict.with_note(f"the trash has a copy: `relhyg restore {absence.in_trash}`")


def _expected_in_cache(configured: Configured, names: Sequence[str]) -> list[Request]:
    """Each spec comes once, however many configs name it. With no `names`, all are selected."""
    by_spec = {request.spec.raw: request for request in configured.plugins}
    expected = []
    for request in by_spec.values():
        is_selected = not names or request.aliases.intersection(names)
        if is_selected and not NEVER_CACHED.search(request.spec.raw):
            expected.append(request)
    return expected


def _look_for(
    request: Request, sites: tuple[Site, ...], copies: Sequence[Copy], machine: Machine
) -> Absence:
    name = request.spec.name
    supplied_in = set()
    for copy in copies:
        # Of two specs for one name OpenCode 1 takes the last, and never installs the other.
        if request in copy.requests or (copy.requests and copy.name == name):
            supplied_in.add(copy.site)
    begun_in = set()
    for site in set(sites) - supplied_in:
        keys = site.kind.keys_for(request.spec, machine)
        if name and keys and loading.found_above(site, keys[0], name):
            supplied_in.add(site)
        elif any(os.path.isdir(site.folder / key) for key in keys):
            begun_in.add(site)
    return Absence(request, sites, frozenset(supplied_in), frozenset(begun_in), in_trash=None)


def _with_trash(absences: list[Absence], sites: Sequence[Site], machine: Machine) -> list[Absence]:
    if not absences:
        return []
    copies, _ = trashed.read(sites, machine.now)
    completed = []
    for absence in absences:
        for copy in copies:  # oldest first
            is_its_own = copy.site in absence.sites and copy.aliases & absence.request.aliases
            if is_its_own and copy.is_sound and not copy.record.is_leftover:
                absence = absence._replace(in_trash=copy.name_and_version)
        completed.append(absence)
    return completed
