"""Puts purged entries back."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import names as naming
from relhyg.cache import observe, prune
from relhyg.cache.items import Action, Item, Outcome, Outcomes, State, Subject, Verdict
from relhyg.cache.safety import guard, pins, trash
from relhyg.cache.safety.journal import Record
from relhyg.cache.safety.lock import EntryLocks
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind
from relhyg.npm.tree import place_of, read_manifest
from relhyg.system.machine import Machine


class Trashed(NamedTuple):
    """A copy in the trash, and the site that it came from."""

    site: Site
    slot: trash.Slot

    @property
    def record(self) -> Record:
        return self.slot.record

    @property
    def entry_key(self) -> str:
        if self.record.is_leftover:
            return prune.owner_key(self.record.key)
        return self.record.key

    @property
    def aliases(self) -> set[str]:
        record = self.record
        package = spec.parse(record.spec).package
        return {record.name, record.key, record.spec, package or record.name}


class RestoreStep(NamedTuple):
    item: Item
    copy: Trashed
    approved: guard.Approved | None


class RestorePlan(NamedTuple):
    steps: Sequence[RestoreStep]
    sites: Sequence[Site]
    problems: Sequence[str]

    @property
    def items(self) -> list[Item]:
        return [step.item for step in self.steps]


def make(machine: Machine, names: Sequence[str]) -> RestorePlan:
    """Plans to restore the entries of the last purge, or the latest copies of named plugins."""
    sites = observe.all_sites(machine)
    copies, problems = _read_trash(sites)
    problems = guard.relative_variables(machine) + problems
    known = set().union(*(copy.aliases for copy in copies))
    if not known.issuperset(names):
        raise naming.not_found(names, known, "trash", problems)
    if names:
        chosen = latest_of(copies, names)
    else:
        noted = map(trash.last_purge, trash.roots_of(sites))
        chosen = of_last_purge(copies, list(filter(None, noted)))
    chosen.sort(key=lambda copy: (copy.site.layout, copy.record.key))
    return RestorePlan([_step_for(copy) for copy in chosen], sites, problems)


def of_last_purge(copies: Sequence[Trashed], noted: Sequence[datetime]) -> list[Trashed]:
    """`noted` holds the times of purges that may have left no copy."""
    times = [*noted, *(copy.record.purged_at for copy in copies)]
    last = max(times, default=None)
    return [copy for copy in copies if copy.record.purged_at == last]


def latest_of(copies: Sequence[Trashed], names: Sequence[str]) -> list[Trashed]:
    """Returns, for each entry that `names` select, what its last purge took."""
    last_purge = {}
    for copy in sorted(copies, key=lambda copy: copy.record.purged_at):
        last_purge[copy.site.path(copy.entry_key)] = copy.record.purged_at
    chosen = []
    for copy in copies:
        is_latest = copy.record.purged_at == last_purge[copy.site.path(copy.entry_key)]
        if is_latest and copy.aliases.intersection(names):
            chosen.append(copy)
    return chosen


def apply(plan: RestorePlan, machine: Machine) -> Outcomes:
    locks = EntryLocks(plan.sites, machine)
    outcomes = {}
    for item, copy, approved in plan.steps:
        if approved is None:
            continue
        try:
            with locks.holding(copy.site, copy.entry_key):
                _put_back(copy, approved)
            outcomes[item.subject.path] = Outcome(Action.RESTORED)
        except (RelhygError, OSError) as error:
            outcomes[item.subject.path] = Outcome.of_failure(error, copy.site)
    return outcomes


def _read_trash(sites: Sequence[Site]) -> tuple[list[Trashed], list[str]]:
    copies = []
    problems = []
    for root in trash.roots_of(sites):
        contents = trash.contents(root)
        problems += contents.problems
        by_layout = {site.layout: site for site in sites if site.root.real == root.real}
        for slot in contents.restorable:
            if site := by_layout.get(slot.record.layout):
                copies.append(Trashed(site, slot))
    return copies, problems


def _step_for(copy: Trashed) -> RestoreStep:
    site, record = copy.site, copy.record
    subject = Subject(site, record.key, record.name, record.spec, record.version)
    state = next((state for state in State if state == record.state), State.UNKNOWN)
    verdict = Verdict(state, f"purged on {record.purged_at:%Y-%m-%d at %H:%M}", record.version)
    item = Item(subject, verdict, Outcome(Action.PLANNED), verb="restore")
    try:
        approved = _approve(site, record)
        package = site.kind.install_root(site.root.real, approved.path) / place_of(record.name)
        if package == approved.path:  # The entry is the bare package, without its dependencies.
            _check_shared_dependencies(copy)
        installed = parsed.text_at(read_manifest(package), "version")
    except (RelhygError, OSError) as error:
        return RestoreStep(item._replace(expected=Outcome.of_failure(error, site)), copy, None)
    if installed:
        item = item._replace(expected=Outcome(Action.PLANNED, f"replaces {installed}"))
    return RestoreStep(item, copy, approved)


def _approve(site: Site, record: Record) -> guard.Approved:
    def why_not_replaceable(root: Path, path: Path) -> str | None:
        return site.kind.why_not_replaceable(root, path, record.name)

    if record.is_leftover:
        zone = guard.leftovers_of(site)
    else:
        zone = guard.entries_of(site)._replace(why_not=why_not_replaceable)
    return guard.approve(zone, record.key, must_exist=False)


def _check_shared_dependencies(copy: Trashed) -> None:
    """A flat tree's dependencies stay behind in a purge, and the update may have replaced them."""
    site, record = copy.site, copy.record
    if record.defect and not site.path(record.key).exists():
        return  # It did not load before either, and displaces nothing.
    package = copy.slot.path / trash.ENTRY
    for name, selector in parsed.table(read_manifest(package), "dependencies").items():
        needed = spec.resolve(name, str(selector))
        if needed.kind not in (Kind.RANGE, Kind.VERSION) or (package / place_of(name)).exists():
            continue
        installed = parsed.text_at(read_manifest(site.folder / name), "version")
        if not versions.satisfies(installed or "", needed.selector):
            advice = f"pin {record.name}@{record.version} in your config instead"
            raise RelhygError(f"it would not load, as {needed.raw} is no longer installed", advice)


def _put_back(copy: Trashed, approved: guard.Approved) -> None:
    site, slot = copy
    if trash.read_slot(slot.path) != slot:
        raise RelhygError("it has left the trash in the meantime")
    guard.recheck(approved)
    lines = pins.lines_of(site, slot.record.name)
    try:
        pins.rewrite(site, slot.path, drop=lines)
        trash.take_back(slot.path, approved)
        lines = slot.record.lines
    finally:
        pins.rewrite(site, slot.path, add=lines)
