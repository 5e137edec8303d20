"""Asks the registry more about the few releases that a plan is about to bring or advise."""

import time
from collections.abc import Sequence
from pathlib import Path

from relhyg.cache import advice, verdict
from relhyg.cache.context import Context
from relhyg.cache.decision import Decision, Method
from relhyg.cache.entry import Entry
from relhyg.cache.lookup import Lookup
from relhyg.cache.observe import Observation
from relhyg.cache.options import CleanOptions
from relhyg.errors import RelhygError
from relhyg.npm import obstacles, release_notes, versions
from relhyg.npm.obstacles import Installer, Obstacle, Prospect
from relhyg.npm.packument import Packument
from relhyg.system import parallel
from relhyg.system.machine import Machine

DEPENDENCY_SECONDS = 60
ANNOUNCEMENT_SECONDS = 3
_RELEASES_AT_ONCE = 4


def added_to(
    observation: Observation,
    decisions: Sequence[Decision],
    options: CleanOptions,
    lookup: Lookup,
    machine: Machine,
) -> Observation:
    wanted: dict[tuple[Path, str], Entry] = {}
    for entry, found, method, *_ in decisions:
        answer = observation.answer_for(entry)
        if not isinstance(answer, Packument):
            continue
        if method is Method.PURGE and found.target:
            wanted[entry.path, found.target] = entry
        if options.advise and (newer := advice.out_of_reach(entry, found, answer)):
            wanted[entry.path, newer] = entry

    def look(key: tuple[Path, str]) -> Prospect:
        entry = wanted[key]
        return foresee(entry, key[1], observation.contexts[entry.site.host], lookup, machine)

    prospects = {}
    deadline = time.monotonic() + DEPENDENCY_SECONDS
    for key, found_out in parallel.gather(look, wanted, deadline, _RELEASES_AT_ONCE):
        if isinstance(found_out, RelhygError):
            cause = f"its dependencies could not be looked up ({found_out})"
            found_out = Prospect(Obstacle(cause, is_lasting=False, is_certain=False), frozenset())
        prospects[key] = found_out
    return observation._replace(
        prospects=prospects, announcements=_announcements(decisions, lookup)
    )


def foresee(
    entry: Entry, version: str, context: Context, lookup: Lookup, machine: Machine
) -> Prospect:
    """Returns what the host's installer would meet on the way to one version of a plugin."""
    assert entry.copy.spec.package
    _, rules = verdict.ways_to_install(entry, context)[-1]
    settings = lookup.settings
    installer = Installer(
        system=machine.platform,
        processor=obstacles.this_processor(),
        libc=obstacles.this_libc(machine.platform),
        rules=rules,
        is_engine_strict=settings.get("engine-strict") == "true",
        installs_peers=settings.get("legacy-peer-deps") != "true",
    )
    fetch_all = lookup.fetcher(DEPENDENCY_SECONDS)
    return obstacles.foresee(entry.copy.spec.package, version, installer, fetch_all)


def _announcements(decisions: Sequence[Decision], lookup: Lookup) -> dict[Path, str]:
    """Only the full metadata has dates and links. It is large, so only updates fetch it."""
    updates = []
    for entry, found, method, *_ in decisions:
        package, target = entry.copy.spec.package, found.target
        is_replaced = method not in (Method.KEEP, Method.PRUNE)
        if is_replaced and package and target and not versions.same(entry.version, target):
            updates.append((entry.path, package, target))
    if not updates:
        return {}
    answers = lookup.fetcher(ANNOUNCEMENT_SECONDS, full=True)(package for _, package, _ in updates)
    announcements = {}
    for path, package, target in updates:
        answer = answers[package]
        if isinstance(answer, RelhygError):
            continue
        parts = []
        if date := answer.packument.published(target):
            parts.append(f"published on {date.date()}")
        manifest = answer.manifest(target)
        if link := release_notes.link(manifest.get("repository"), manifest.get("homepage")):
            parts.append(f"release notes: {link}")
        announcements[path] = "; ".join(parts)
    return announcements
