"""Carries out a plan. A failure at one entry stops no other."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg.cache import covering, scan
from relhyg.cache.decision import Decision, Method
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety import holds, journal, npm_cache, swap, trash
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.safety.lock import EntryLocks
from relhyg.errors import RelhygError
from relhyg.hosts import loading
from relhyg.hosts.program import Program
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    from relhyg.cache.update import Attempt

UNTRIED = "the update was not tried"
NOT_LOADED = "installed with npm, and not tried in a host"
# Takes what is about to be done, and yields a function for the count done and the total.
ShowProgress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


class Purge:
    def __init__(self, plan: Plan, machine: Machine) -> None:
        self._plan = plan
        self._machine = machine
        self._locks = EntryLocks(plan.observation.sites, machine)
        self._outcomes: dict[Path, Outcome] = {}

    def apply(self, show_progress: ShowProgress) -> Outcomes:
        due = [step for step in self._plan.steps if step.approved]
        with contextlib.ExitStack() as held:
            attempts = {}
            if updates := [step.decision for step in due if step.decision and step.method.installs]:
                for attempt in self._attempts(updates, held, show_progress):
                    attempts[attempt.decision.entry.path] = attempt
            for step in sorted(due, key=_turn):
                assert step.approved
                try:
                    outcome = self._carry_out(step, attempts.get(step.approved.path))
                except (RelhygError, OSError) as error:
                    outcome = Outcome.of_failure(error, step.item.subject.site)
                self._outcomes[step.item.subject.path] = outcome
        return self._outcomes

    def _attempts(
        self, decisions: Sequence[Decision], held: contextlib.ExitStack, show_progress: ShowProgress
    ) -> Iterator["Attempt"]:
        from relhyg.cache.update import Updater  # Most runs have nothing to try.

        updater = Updater(self._plan, self._machine, held)
        by_program: dict[Program | None, list[Decision]] = {}
        for decision in decisions:
            program = self._plan.observation.contexts[decision.entry.site.host].installed.program
            installer = program if decision.method is Method.TRIAL else None
            by_program.setdefault(installer, []).append(decision)
        for program, own in by_program.items():
            if program:
                with show_progress(f"Trying in {program.host.title}") as advance:
                    yield from updater.in_host(program, own, advance)
                continue
            with show_progress("Installing with npm") as advance:
                advance(0, len(own))
                for done, attempt in enumerate(updater.with_npm(own), 1):
                    advance(done, len(own))
                    yield attempt

    def _carry_out(self, step: Step, attempt: "Attempt | None") -> Outcome:
        assert step.approved
        subject, decision = step.item.subject, step.decision
        site = subject.site
        if attempt and attempt.proof.failure:
            return self._failed(attempt)
        if blocker := self._what_still_needs(step):
            return Outcome(Action.KEPT, f"{blocker} stays, and needs it")

        locked_key = subject.key if decision else site.kind.owner_of(subject.key)
        with self._locks.holding(site, locked_key):
            if decision and scan.has_changed(decision.entry):
                return Outcome(Action.KEPT, scan.CHANGED)
            if decision and decision.method is Method.PURGE:
                self._prepare_for_hosts_install(decision)
            incoming = swap.Incoming(attempt.slot) if attempt and attempt.slot else None
            record = self._record(step)
            swap.replace(site, step.approved, record, incoming, keep=self._plan.options.undo)
            with contextlib.suppress(RelhygError, OSError):
                trash.note_purge(site.root, self._run, self._machine.now)
                holds.lift(site, subject.key, step.item.verdict.target)
        return _success(step, attempt)

    def _failed(self, attempt: "Attempt") -> Outcome:
        entry, target = attempt.decision.entry, attempt.decision.verdict.target
        failure = attempt.proof.failure or ""
        if not attempt.proof.is_lasting or not target:
            return Outcome(Action.FAILED, f"{failure}; the old copy stays")
        host_version = self._plan.observation.contexts[entry.site.host].installed.version
        hold = Hold(
            layout=entry.site.layout,
            key=entry.copy.key,
            release=target,
            cause=HoldCause.FAILED,
            error=failure,
            host_version=host_version,
        )
        try:
            with trash.opened(entry.site.root):
                holds.add(entry.site, hold)
        except (RelhygError, OSError):
            return Outcome(Action.FAILED, f"{failure}; the old copy stays")
        held = f"{target} is held until another release is published"
        return Outcome(Action.FAILED, f"{failure}; the old copy stays, and {held}")

    def _what_still_needs(self, step: Step) -> str | None:
        """Names a plugin of the same flat tree that was to go first, and did not."""
        site = step.item.subject.site
        users: Sequence[str] = ()
        if step.decision:
            users = step.decision.entry.freed_by
        elif step.item.is_dependency:
            pruned = [
                each for each in self._plan.steps if each.decision and each.method is Method.PRUNE
            ]
            users = [each.item.subject.key for each in pruned if each.item.subject.site == site]
        return next((name for name in users if os.path.lexists(site.folder / name)), None)

    def _prepare_for_hosts_install(self, decision: Decision) -> None:
        """Makes sure that the host installs afresh, and from fresh metadata."""
        entry, lookup = decision.entry, self._plan.lookup
        covered = scan.covered_by(entry.site, entry.copy.key, entry.copy.name)
        if covered and not decision.may_uncover:
            raise RelhygError(covering.why_not_uncover(covered, entry.site.host))
        if entry.copy.spec.package is None:
            return
        packages = {entry.copy.spec.package}
        if prospect := self._plan.observation.prospects.get(
            (entry.path, decision.verdict.target or "")
        ):
            packages |= prospect.packages
        # With --registry the host still asks the one in its own settings.
        hosts_settings = lookup.settings.without_flag()
        for package in packages:
            for address in (lookup.address_of(package), hosts_settings.registry_for(package)):
                if address:
                    npm_cache.forget(address.of(package), lookup.settings, self._machine)

    @cached_property
    def _run(self) -> int:
        return trash.next_run(trash.roots_of(self._plan.observation.sites), self._machine.now)

    def _record(self, step: Step) -> journal.Record:
        subject, verdict = step.item.subject, step.item.verdict
        record = journal.Record(
            run=self._run,
            purged_at=self._machine.now,
            layout=subject.site.layout,
            key=subject.key,
            name=subject.name,
            spec=subject.spec,
            version=subject.version,
            state=verdict.state,
            is_leftover=step.decision is None,
        )
        if step.decision:
            entry = step.decision.entry
            record.defect = entry.defect.text if entry.defect else None
            record.was_covered = bool(loading.covering(entry.copy, self._plan.observation.copies))
            record.target = verdict.target
        return record


def _turn(step: Step) -> tuple[bool, bool, int]:
    """A copy goes before the entry that covers it, and after the plugins that need it."""
    if step.decision is None:
        return True, False, 0
    entry = step.decision.entry
    # Whatever needs a plugin also needs all that this plugin needs, so those have more users.
    return False, entry.covers is not None, len(entry.freed_by)


def _success(step: Step, attempt: "Attempt | None") -> Outcome:
    if attempt is None:
        expects_update = step.method is Method.PURGE and step.item.verdict.target
        return Outcome(Action.PURGED, UNTRIED if expects_update else "")
    action = Action.REINSTALLED if attempt.slot else Action.PURGED
    note = NOT_LOADED if step.method is Method.NPM else attempt.proof.note
    return Outcome(action, note, attempt.proof.release)
