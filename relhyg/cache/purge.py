"""Carries out a plan."""

import contextlib
import os

import msgspec

from relhyg.cache import change, flat, guard, journal, npm_cache, scan, structure, trash
from relhyg.cache.entry import Action, Entry
from relhyg.cache.layouts import Style
from relhyg.cache.locks import HostLocks
from relhyg.cache.plan import Plan, Step
from relhyg.machine import Machine
from relhyg.npm.settings import Settings


def apply(plan: Plan, machine: Machine, *, undo: bool) -> None:
    """Records each outcome in the step's row."""
    host_locks = HostLocks(machine)
    for step in plan.steps:
        entry = step.entry
        with change.recording_failure(step.row), change.locked(entry.site, entry.key, host_locks):
            if _has_changed(entry):
                step.row.settle(Action.KEPT, "it has changed since it was checked")
                continue
            if not entry.site.style.is_flat:
                _forget_metadata(step, plan.settings, machine)
            _move_to_trash(step, machine, undo=undo)
            step.row.settle(Action.PURGED)
            with contextlib.suppress(OSError):
                trash.note_purge(entry.site.zone.root, machine.now)


def _has_changed(entry: Entry) -> bool:
    """The host may have finished an install, or the user linked a checkout, since the scan."""
    if not os.path.lexists(entry.path):
        return True
    generations = structure.generations(entry.path) if entry.site.style is Style.GENERATIONS else []
    if generations and generations[-1] != entry.install_root:
        return True
    # Only a broken entry needs the slow check of its dependencies again.
    now = msgspec.structs.replace(entry, version=None)
    scan.inspect(now, thorough=entry.defect is not None)
    return (now.link, now.version, now.defect) != (None, entry.version, entry.defect)


def _forget_metadata(step: Step, settings: Settings, machine: Machine) -> None:
    if step.question is None:
        return
    address, package = step.question
    # With --registry the host still asks the one in its own settings.
    own = Settings(settings.layers[1:], machine, None).registry_for(package)
    for url in {each.of(package) for each in (address, own) if each}:
        if approved := npm_cache.index_file(url, settings, machine):
            trash.delete_file(approved)


def _move_to_trash(step: Step, machine: Machine, *, undo: bool) -> None:
    entry, root = step.entry, step.entry.site.zone.root
    lines = []
    if entry.site.style is Style.BUN:
        guard.recheck(step.approved)
        lines = flat.lines_of(root.real, entry.name)
    record = journal.Record(
        purged_at=machine.now,
        layout=entry.site.layout,
        key=entry.key,
        name=entry.name,
        spec=entry.spec.raw,
        version=entry.version,
        state=step.row.state,
        defect=entry.defect.text if entry.defect else None,
        lines=lines,
    )
    slot = trash.new_slot(root, record if undo else None)
    try:
        # The lines go first: an old host cannot start while a line has no folder.
        flat.rewrite(root.real, slot, drop=lines)
        trash.put(step.approved, slot)
    except BaseException:
        if os.path.lexists(entry.path):
            flat.rewrite(root.real, slot, add=lines)
        raise
