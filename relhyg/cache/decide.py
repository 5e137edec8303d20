"""Turns an observation into a decision for each entry. It reads nothing and changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from relhyg.cache import verdict
from relhyg.cache.entry import Entry
from relhyg.cache.items import State, Verdict
from relhyg.cache.observe import Observation
from relhyg.cache.options import CleanOptions


class Decision(NamedTuple):
    entry: Entry
    verdict: Verdict
    goes: bool  # whether the entry is to leave the cache
    reinstall: bool  # whether its update is to be installed in its place


def may_prune(observation: Observation, options: CleanOptions) -> bool:
    """With any problem it is not certain which plugins are in use."""
    return options.prune and not observation.problems


def decide(observation: Observation, options: CleanOptions) -> list[Decision]:
    entries = observation.entries
    while True:
        decisions = [_decide_one(entry, observation, options) for entry in entries]
        # A plugin that only purged ones need can go with them, and may free others in turn.
        freed = _with_dependents_gone(decisions)
        if freed == list(entries):
            return decisions
        entries = freed


def _decide_one(entry: Entry, observation: Observation, options: CleanOptions) -> Decision:
    if options.force:
        found = verdict.force(entry)
    else:
        context = observation.contexts[entry.site.host]
        found = verdict.decide(entry, observation.answers.get(entry.path), context)
    if may_prune(observation, options) and not entry.copy.requests:
        # An .npmrc there is the user's work.
        is_spare = found.state is State.UNUSED and not entry.has_npmrc and not entry.dependents
        return Decision(entry, found, found.purge or options.force or is_spare, reinstall=False)
    reinstall = options.reinstall and entry.site.kind.traits.installs_with_npm
    return Decision(entry, found, found.purge or options.force, reinstall)


def _with_dependents_gone(decisions: Sequence[Decision]) -> list[Entry]:
    going = set()
    for decision in decisions:
        if decision.verdict.purge and not decision.entry.dependents:
            going.add(decision.entry.path)
    entries = []
    for entry, *_ in decisions:
        users = entry.dependents.plugins if entry.dependents else ()
        if users and going.issuperset(entry.site.folder / name for name in users):
            entry = entry._replace(dependents=None)
        entries.append(entry)
    return entries
