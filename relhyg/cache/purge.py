"""Carries out a plan. A failure at one entry stops no other."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg.cache import advice, covering, scan
from relhyg.cache.decision import Decision, Method
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety import holds, journal, npm_cache, swap, trash
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.safety.lock import EntryLocks
from relhyg.errors import RelhygError
from relhyg.hosts import loading
from relhyg.hosts.layouts.kind import Site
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
        self._faulty: set[tuple[str, str | None]] = set()  # names and releases

    def apply(self, show_progress: ShowProgress) -> Outcomes:
        due = [step for step in self._plan.steps if step.approved]
        with contextlib.ExitStack() as held:
            updates = [step.decision for step in due if step.decision and step.method.installs]
            attempts = self._attempts_by_path(updates, held, show_progress)
            for decision, proof, *_ in attempts.values():
                if proof.is_lasting and decision.method is Method.TRIAL:
                    self._faulty.add((decision.entry.copy.name, decision.verdict.target))
            # A damaged copy whose update is at fault can still get its own version again.
            fallbacks = filter(None, map(self._own_version_again, attempts.values()))
            repairs = self._attempts_by_path(list(fallbacks), held, show_progress)
            for step in sorted(due, key=_turn):
                assert step.approved
                path = step.approved.path
                try:
                    outcome = self._carry_out(step, attempts.get(path))
                    if path in repairs and not repairs[path].proof.failure:
                        outcome = self._repair(step, attempts[path], repairs[path])
                except (RelhygError, OSError) as error:
                    outcome = Outcome.of_failure(error, step.item.subject.site)
                self._outcomes[step.item.subject.path] = outcome
        return self._outcomes

    def _own_version_again(self, attempt: "Attempt") -> Decision | None:
        decision = attempt.decision
        entry = decision.entry
        is_damaged = entry.defect is not None or self._plan.options.force
        if not attempt.proof.is_lasting or not is_damaged or not decision.can_be_exact:
            return None
        return decision.at_installed_version()

    def _repair(self, step: Step, update: "Attempt", repair: "Attempt") -> Outcome:
        outcome = self._carry_out(step, repair)
        refused = f"the update was not taken, as {update.proof.failure}"
        return outcome._replace(note="; ".join(filter(None, (outcome.note, refused))))

    def _attempts_by_path(
        self, decisions: Sequence[Decision], held: contextlib.ExitStack, show_progress: ShowProgress
    ) -> dict[Path, "Attempt"]:
        if not decisions:
            return {}
        attempts = self._attempts(decisions, held, show_progress)
        return {attempt.decision.entry.path: attempt for attempt in attempts}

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
        is_untried = step.method in (Method.NPM, Method.PURGE)
        if is_untried and (subject.name, step.item.verdict.target) in self._faulty:
            return Outcome(Action.KEPT, "the same release has just failed its trial")

        if attempt and attempt.slot and attempt.other_site:
            self._add_entry(step, attempt.slot, attempt.other_site)

        locked_key = subject.key if decision else site.kind.owner_of(subject.key)
        with self._locks.holding(site, locked_key):
            if decision and scan.has_changed(decision.entry):
                return Outcome(Action.KEPT, scan.CHANGED)
            if decision and decision.method is Method.PURGE:
                self._prepare_for_hosts_install(decision)
            incoming = (
                swap.Incoming(attempt.slot)
                if attempt and attempt.slot and not attempt.other_site
                else None
            )
            record = self._record(step)
            swap.replace(site, step.approved, record, incoming, keep=self._plan.options.undo)
            with contextlib.suppress(RelhygError, OSError):
                trash.note_purge(site.root, self._run, self._machine.now)
                holds.lift(
                    site,
                    subject.key,
                    attempt.proof.release if attempt else step.item.verdict.target,
                )
        return _success(step, attempt)

    def _add_entry(self, step: Step, slot: Path, site: Site) -> None:
        """Gives the host an entry of its own, which it prefers to the copy that is about to go."""
        assert step.decision
        copy = step.decision.entry.copy
        key = site.kind.keys_for(copy.request.spec, self._machine)[0]
        with self._locks.holding(site, key):
            # Whatever is there by now is the host's own doing, and is kept like any other copy.
            record = self._record(step)
            record.layout, record.key, record.version = site.layout, key, None
            record.was_displaced = True
            approved = swap.approve_place(site, key, copy.name)
            swap.replace(site, approved, record, swap.Incoming(slot))

    def _failed(self, attempt: "Attempt") -> Outcome:
        entry, target = attempt.decision.entry, attempt.decision.verdict.target
        context = self._plan.observation.contexts[entry.site.host]
        failure = attempt.proof.failure or ""
        remarks = [failure, "the old copy stays"]
        if attempt.proof.is_lasting and target:
            hold = Hold(
                layout=entry.site.layout,
                key=entry.copy.key,
                release=target,
                cause=HoldCause.FAILED,
                name=entry.copy.name,
                error=failure,
                host_version=context.installed.version,
            )
            with contextlib.suppress(RelhygError, OSError), trash.opened(entry.site.root):
                holds.add(entry.site, hold)
                remarks[-1] += f", and {target} is held until another release is published"
        remarks.append(advice.to_pin(entry, context) or "")
        return Outcome(Action.FAILED, "; ".join(filter(None, remarks)))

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
