"""Carries out a plan."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from relhyg.cache import change, leftovers, scan
from relhyg.cache.entry import Action, Row
from relhyg.cache.lookup import Question
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety import flat, guard, journal, npm_cache, trash
from relhyg.errors import RelhygError, describe
from relhyg.hosts.layouts import Site, Style
from relhyg.hosts.lock import HostLocks
from relhyg.system import parallel
from relhyg.system.machine import Machine

INSTALLS_AT_ONCE = 4


class Purge:
    """Records each outcome in its row."""

    def __init__(self, plan: Plan, machine: Machine, *, undo: bool) -> None:
        self._plan, self._machine, self._undo = plan, machine, undo
        self._host_locks = HostLocks(machine)

    def apply(self, progress: Callable[[int, int], None]) -> None:
        for step in self._plan.steps:
            if not step.reinstall:
                self._replace(step, None)
        for row, leftover, approved in self._plan.leftovers:
            site, owner = leftover.site, leftovers.owner(leftover.key)
            with change.recording_failure(row), change.locked(site, owner, self._host_locks):
                trash.put(approved, self._slot(site, leftover.key, row, is_leftover=True))
                self._done(site, row, Action.PURGED)
        if installs := [step for step in self._plan.steps if step.reinstall]:
            with contextlib.ExitStack() as stages:
                self._reinstall(installs, stages, progress)

    def _reinstall(
        self, steps: list[Step], stages: contextlib.ExitStack, progress: Callable[[int, int], None]
    ) -> None:
        from relhyg.cache import install

        folders = {}
        for index, step in enumerate(steps):
            with change.recording_failure(step.row):
                folders[index] = stages.enter_context(trash.workshop(step.entry.site.zone.root))

        def stage(index: int) -> str | None:
            try:
                return install.stage(steps[index], folders[index], self._plan, self._machine)
            except OSError as error:
                raise RelhygError(describe(error)) from None

        progress(0, len(steps))
        deadline = time.monotonic() + install.TIMEOUT * len(steps)
        results = parallel.gather(stage, folders, deadline, INSTALLS_AT_ONCE)
        for done, (index, result) in enumerate(results, 1):
            if isinstance(result, RelhygError):
                steps[index].row.settle(Action.FAILED, f"{result}; the old copy stays")
            else:
                steps[index].row.target = result
                self._replace(steps[index], folders[index])
            progress(done, len(steps))

    def _replace(self, step: Step, staged: Path | None) -> None:
        entry, row = step.entry, step.row
        with change.recording_failure(row), change.locked(entry.site, entry.key, self._host_locks):
            if scan.has_changed(entry):
                row.settle(Action.KEPT, scan.CHANGED)
                return
            if not entry.site.style.is_flat and not staged:
                self._forget_metadata(step)
            self._move_to_trash(step, staged)
            self._done(entry.site, row, Action.REINSTALLED if staged else Action.PURGED)

    def _forget_metadata(self, step: Step) -> None:
        if not isinstance(step.question, Question):
            return
        (address, package), settings = step.question, self._plan.settings
        # With --registry the host still asks the one in its own settings.
        own = settings.without_flag().registry_for(package)
        for url in {each.of(package) for each in (address, own) if each}:
            if approved := npm_cache.index_file(url, settings, self._machine):
                trash.delete_file(approved)

    def _move_to_trash(self, step: Step, staged: Path | None) -> None:
        entry, root = step.entry, step.entry.site.zone.root
        lines = []
        if entry.site.style is Style.BUN:
            guard.recheck(step.approved)
            lines = flat.lines_of(root.real, entry.name)
        defect = entry.defect.text if entry.defect else None
        slot = self._slot(entry.site, entry.key, step.row, defect=defect, lines=lines)
        try:
            # The lines go first: an old host cannot start while a line has no folder.
            flat.rewrite(root.real, slot, drop=lines)
            trash.put(step.approved, slot, staged)
        except BaseException:
            if os.path.lexists(entry.path):
                flat.rewrite(root.real, slot, add=lines)
            raise

    def _slot(self, site: Site, key: str, row: Row, **details: object) -> Path:
        record = journal.Record(
            purged_at=self._machine.now,
            layout=site.layout,
            key=key,
            name=row.name,
            spec=row.spec,
            version=row.version,
            state=row.state,
        )
        record = msgspec.structs.replace(record, **details)
        return trash.new_slot(site.zone.root, record if self._undo else None)

    def _done(self, site: Site, row: Row, action: Action) -> None:
        row.settle(action)
        with contextlib.suppress(OSError):
            trash.note_purge(site.zone.root, self._machine.now)
