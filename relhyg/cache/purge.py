"""Carries out a plan. A failure at one entry stops no other."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from relhyg.cache import prune, scan, update
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.lookup import RegistryQuestion
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety import guard, journal, npm_cache, pins, trash
from relhyg.cache.safety.lock import EntryLocks
from relhyg.errors import RelhygError, describe
from relhyg.npm import install
from relhyg.system import parallel
from relhyg.system.machine import Machine

INSTALLS_AT_ONCE = 4
Progress = Callable[[int, int], None]


class Purge:
    def __init__(self, plan: Plan, machine: Machine) -> None:
        self._plan = plan
        self._machine = machine
        self._locks = EntryLocks(plan.observation.sites, machine)

    def apply(self, progress: Progress) -> Outcomes:
        due = [step for step in self._plan.steps if step.approved]
        outcomes = {}
        for step in due:
            if not step.reinstall:
                outcomes[step.item.subject.path] = self._replace(step, None)
        if installs := [step for step in due if step.reinstall]:
            with contextlib.ExitStack() as staging:
                outcomes |= self._reinstall(installs, staging, progress)
        return outcomes

    def _reinstall(
        self, steps: list[Step], staging: contextlib.ExitStack, progress: Progress
    ) -> Outcomes:
        outcomes = {}
        by_folder = {}
        for step in steps:
            subject = step.item.subject
            try:
                by_folder[staging.enter_context(trash.staging_folder(subject.site.root))] = step
            except (RelhygError, OSError) as error:
                outcomes[subject.path] = Outcome.of_failure(error, subject.site)

        def stage(folder: Path) -> str | None:
            step = by_folder[folder]
            assert step.entry
            target = step.item.verdict.target
            try:
                return update.stage(step.entry, target, folder, self._plan, self._machine)
            except OSError as error:
                raise RelhygError(describe(error)) from None

        progress(0, len(steps))
        deadline = time.monotonic() + install.TIMEOUT * len(steps)
        for folder, installed in parallel.gather(stage, by_folder, deadline, INSTALLS_AT_ONCE):
            step = by_folder[folder]
            if isinstance(installed, RelhygError):
                outcome = Outcome(Action.FAILED, f"{installed}; the old copy stays")
            else:
                outcome = self._replace(step, folder)._replace(installed=installed)
            outcomes[step.item.subject.path] = outcome
            progress(len(outcomes), len(steps))
        return outcomes

    def _replace(self, step: Step, staged: Path | None) -> Outcome:
        subject = step.item.subject
        site = subject.site
        locked_key = subject.key if step.entry else prune.owner_key(subject.key)
        try:
            with self._locks.holding(site, locked_key):
                if step.entry and scan.has_changed(step.entry):
                    return Outcome(Action.KEPT, scan.CHANGED)
                if site.kind.traits.installs_with_npm and not staged:
                    self._forget_metadata(step)
                self._move_to_trash(step, staged)
                with contextlib.suppress(OSError):
                    trash.note_purge(site.root, self._machine.now)
        except (RelhygError, OSError) as error:
            return Outcome.of_failure(error, site)
        return Outcome(Action.REINSTALLED if staged else Action.PURGED)

    def _forget_metadata(self, step: Step) -> None:
        assert step.approved
        question = self._plan.observation.questions.get(step.approved.path)
        if not isinstance(question, RegistryQuestion):
            return
        settings = self._plan.observation.settings
        # With --registry the host still asks the one in its own settings.
        hosts_own = settings.without_flag().registry_for(question.package)
        for address in filter(None, (question.address, hosts_own)):
            npm_cache.forget(address.of(question.package), settings, self._machine)

    def _move_to_trash(self, step: Step, staged: Path | None) -> None:
        assert step.approved
        subject = step.item.subject
        site = subject.site
        guard.recheck(step.approved)
        lines = pins.lines_of(site, subject.name)
        record = self._record(step, lines) if self._plan.options.undo else None
        slot = trash.new_slot(site.root, record)
        try:
            # The lines go first: an old host cannot start while a line has no folder.
            pins.rewrite(site, slot, drop=lines)
            trash.put(step.approved, slot, staged)
        except BaseException:
            if os.path.lexists(step.approved.path):
                pins.rewrite(site, slot, add=lines)
            raise

    def _record(self, step: Step, lines: list[journal.Line]) -> journal.Record:
        subject = step.item.subject
        defect = step.entry.defect if step.entry else None
        return journal.Record(
            purged_at=self._machine.now,
            layout=subject.site.layout,
            key=subject.key,
            name=subject.name,
            spec=subject.spec,
            version=subject.version,
            state=step.item.verdict.state,
            defect=defect.text if defect else None,
            lines=lines,
            is_leftover=step.entry is None,
        )
