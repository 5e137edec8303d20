"""Puts purged entries back."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import change, leftovers
from relhyg.cache.entry import Action, Row, State
from relhyg.cache.names import reject_names
from relhyg.cache.plan import relative_variables
from relhyg.cache.safety import flat, guard, trash
from relhyg.cache.safety.journal import Record
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts import layouts, structure
from relhyg.hosts.layouts import Site, Style
from relhyg.hosts.lock import HostLocks
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind
from relhyg.npm.tree import read_manifest
from relhyg.system import disk
from relhyg.system.machine import Machine


class Step(NamedTuple):
    row: Row
    site: Site
    slot: trash.Slot
    approved: guard.Approved


class Plan(NamedTuple):
    rows: list[Row]
    steps: list[Step]
    sites: list[Site]
    problems: list[str]


def make(machine: Machine, names: Sequence[str]) -> Plan:
    """The entries of the last purge, or the latest copies of the named plugins."""
    plan = Plan([], [], layouts.sites(machine), relative_variables(machine))
    found = []
    for root in change.roots(plan.sites):
        contents = trash.contents(root)
        plan.problems.extend(contents.problems)
        here = {site.layout: site for site in plan.sites if site.zone.root.real == root.real}
        found += [
            (here[s.record.layout], s) for s in contents.restorable if s.record.layout in here
        ]
    known = {alias for _, slot in found for alias in _aliases(slot.record)}
    if not known.issuperset(names):
        reject_names(names, known, "trash", plan.problems)
    noted = filter(None, map(trash.last_purge, change.roots(plan.sites)))
    last = max((*noted, *(slot.record.purged_at for _, slot in found)), default=None)
    records = sorted((slot.record for _, slot in found), key=lambda record: record.purged_at)
    latest = {(record.layout, _entry_key(record)): record.purged_at for record in records}
    for site, slot in sorted(found, key=lambda pair: (pair[0].layout, pair[1].record.key)):
        record = slot.record
        if names and _aliases(record).isdisjoint(names):
            continue
        if record.purged_at == (latest[record.layout, _entry_key(record)] if names else last):
            row = _row(site, record)
            plan.rows.append(row)
            with change.recording_failure(row):
                approved = _approve(site, record)
                if site.style.is_flat:
                    _check_shared_dependencies(site, slot)
                if installed := _installed_version(approved.path, site, record.name):
                    row.settle(Action.PLANNED, f"replaces {installed}")
                plan.steps.append(Step(row, site, slot, approved))
    return plan


def apply(plan: Plan, machine: Machine) -> None:
    host_locks = HostLocks(machine)
    for row, site, slot, approved in plan.steps:
        key = _entry_key(slot.record)
        with change.recording_failure(row), change.locked(site, key, host_locks):
            if trash.read_slot(slot.path) != slot:
                raise RelhygError("it has left the trash in the meantime")
            if site.style is Style.BUN:
                _restore_with_lines(slot, approved)
            else:
                trash.take_back(slot.path, approved)
            row.settle(Action.RESTORED)


def _entry_key(record: Record) -> str:
    return leftovers.owner(record.key) if record.is_leftover else record.key


def _restore_with_lines(slot: trash.Slot, approved: guard.Approved) -> None:
    guard.recheck(approved)
    root = approved.zone.root.real
    lines = current = flat.lines_of(root, slot.record.name)
    try:
        flat.rewrite(root, slot.path, drop=current)
        trash.take_back(slot.path, approved)
        lines = slot.record.lines
    finally:
        flat.rewrite(root, slot.path, add=lines)


def _approve(site: Site, record: Record) -> guard.Approved:
    def replaceable(root: Path, path: Path) -> str | None:
        if not site.style.is_flat and disk.is_folder(path):
            if (path / ".npmrc").exists():
                return f"{path} now has an .npmrc of its own"
            if all(name.startswith(".") for name in disk.names(path)):
                return None  # A failed install leaves an empty entry.
            for folder in (path, *structure.generations(path)):
                if disk.is_link(folder / "node_modules" / record.name):
                    return f"{path} now links to someone's source"
        return site.zone.structure(root, path)

    zone = (
        leftovers.zone_of(site) if record.is_leftover else site.zone._replace(structure=replaceable)
    )
    return guard.approve(zone, record.key, must_exist=False)


def _installed_version(path: Path, site: Site, name: str) -> str | None:
    if not site.style.is_flat:
        path = [path, *structure.generations(path)][-1] / "node_modules" / name
    return parsed.text_at(read_manifest(path), "version")


def _check_shared_dependencies(site: Site, slot: trash.Slot) -> None:
    """A flat tree's dependencies stay behind in a purge, and the update may have replaced them."""
    copy = slot.path / trash.ENTRY
    for name, wanted in parsed.table(read_manifest(copy), "dependencies").items():
        needed = spec.resolve(name, str(wanted))
        if (
            needed.kind in (Kind.RANGE, Kind.VERSION)
            and not (copy / "node_modules" / name).exists()
        ):
            found = parsed.text_at(read_manifest(site.zone.folder / name), "version")
            was_broken = slot.record.defect and not site.path(slot.record.key).exists()
            if not was_broken and not versions.satisfies(found or "", needed.selector):
                pin = f"pin {slot.record.name}@{slot.record.version} in your config instead"
                raise RelhygError(f"it would not load, as {needed.raw} is no longer installed", pin)


def _aliases(record: Record) -> set[str]:
    return {record.name, record.key, record.spec, spec.parse(record.spec).package or record.name}


def _row(site: Site, record: Record) -> Row:
    return Row(
        name=record.name,
        spec=record.spec,
        layout=record.layout,
        path=str(site.path(record.key)),
        version=record.version,
        target=record.version,
        state=next((state for state in State if state == record.state), State.UNKNOWN),
        action=Action.PLANNED,
        reason=f"purged on {record.purged_at:%Y-%m-%d at %H:%M}",
    )
