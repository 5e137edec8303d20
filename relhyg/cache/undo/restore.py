"""Carries out a plan to restore. What a copy replaces goes to the trash, and is held."""

import contextlib
import os
from functools import cached_property

from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, Outcome, Outcomes, State
from relhyg.cache.safety import holds, swap, trash
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.safety.journal import Record
from relhyg.cache.safety.lock import EntryLocks
from relhyg.cache.undo.plan import RestorePlan, RestoreStep
from relhyg.errors import FileError, RelhygError
from relhyg.npm import versions
from relhyg.system import disk
from relhyg.system.machine import Machine


class Restore:
    def __init__(self, plan: RestorePlan, machine: Machine) -> None:
        self._plan = plan
        self._machine = machine
        self._locks = EntryLocks(plan.sites, machine)

    def apply(self) -> Outcomes:
        outcomes = {}
        for step in self._plan.steps:
            if step.approved is None:
                continue
            try:
                outcome = self._put_back(step)
            except (RelhygError, OSError) as error:
                outcome = Outcome.of_failure(error, step.copy.site)
            outcomes[step.item.subject.path] = outcome
        return outcomes

    def _put_back(self, step: RestoreStep) -> Outcome:
        assert step.approved
        site, slot = step.copy
        # A rival lies in the same root as a flat copy, which has no lock beyond the root's.
        locked = (
            (step.rival.entry.site, step.rival.approved.key)
            if step.rival
            else (site, step.copy.entry_key)
        )
        with self._locks.holding(*locked), contextlib.ExitStack() as way:
            if trash.read_slot(slot.path) != slot:
                raise RelhygError("it has left the trash in the meantime")
            note = ""
            try:
                # The hold comes first, so that a kill cannot leave a rollback that does not stay.
                self._hold_what_is_rejected(step)
            except FileError as error:
                note = f"the update could not be held ({error})"
            if step.rival:
                rival, approved = step.rival
                record = self._record_of(rival, rival.copy.spec.raw)
                way.enter_context(swap.making_way(rival.site, approved, record, slot.path))
            path = step.approved.path
            is_empty = disk.is_folder(path) and not os.listdir(path)
            incoming = swap.Incoming(slot.path, tuple(slot.record.lines))
            record = self._record_of_present(step)
            swap.replace(site, step.approved, record, incoming, keep=not is_empty)
        return Outcome(Action.RESTORED, note)

    def _hold_what_is_rejected(self, step: RestoreStep) -> None:
        site, record = step.copy.site, step.copy.record
        key = step.copy.entry_key
        for release in _rejected(step):
            if not versions.same(release, record.version):
                hold = Hold(
                    layout=site.layout, key=key, release=release, cause=HoldCause.ROLLED_BACK
                )
                holds.add(site, hold)
        holds.lift(site, key, record.version)

    def _record_of_present(self, step: RestoreStep) -> Record:
        old = step.copy.record
        if step.present:
            return self._record_of(step.present, old.spec)
        return Record(
            run=self._run,
            purged_at=self._machine.now,
            layout=old.layout,
            key=step.item.subject.key,
            name=old.name,
            spec=old.spec,
            version=None,
            state=State.BROKEN,
            defect="its install was not finished",
            is_leftover=old.is_leftover,
            was_displaced=True,
        )

    def _record_of(self, entry: Entry, spec: str) -> Record:
        return Record(
            run=self._run,
            purged_at=self._machine.now,
            layout=entry.site.layout,
            key=entry.copy.key,
            name=entry.copy.name,
            spec=spec,
            version=entry.version,
            state=State.BROKEN if entry.defect else State.HELD,
            defect=entry.defect.text if entry.defect else None,
            was_displaced=True,
        )

    @cached_property
    def _run(self) -> int:
        return trash.next_run(trash.roots_of(self._plan.sites), self._machine.now)


def _rejected(step: RestoreStep) -> set[str]:
    """Returns the releases that the user turns down: those in use, and the one on its way."""
    in_use = [entry.release for entry in step.in_use]
    return set(filter(None, [*in_use, step.copy.record.target]))
