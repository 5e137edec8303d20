"""Carries out a plan. A failure at one entry stops no other."""

import contextlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from relhyg.cache import advice, attempts, covering, scan
from relhyg.cache.attempts import Attempts, ShowProgress
from relhyg.cache.decision import Decision, Method
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety import holds, journal, npm_cache, swap, trash
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.safety.lock import EntryLocks
from relhyg.cache.update import Attempt
from relhyg.errors import RelhygError
from relhyg.hosts import loading
from relhyg.hosts.layouts.kind import Site
from relhyg.system.machine import Machine

UNTRIED = "the update was not tried"
NOT_LOADED = "installed with npm, and not tried in a host"


class Purge:
    def __init__(self, plan: Plan, machine: Machine) -> None:
        self._plan = plan
        self._machine = machine
        self._locks = EntryLocks(plan.observation.sites, machine)

    def apply(self, show_progress: ShowProgress) -> Outcomes:
        outcomes = {}
        due = [step for step in self._plan.steps if step.approved]
        with contextlib.ExitStack() as held:
            tried = attempts.try_all(self._plan, self._machine, held, show_progress)
            for step in sorted(due, key=_turn):
                subject = step.item.subject
                try:
                    outcomes[subject.path] = self._carry_out(step, tried)
                except (RelhygError, OSError) as error:
                    outcomes[subject.path] = Outcome.of_failure(error, subject.site)
        return outcomes

    def _carry_out(self, step: Step, tried: Attempts) -> Outcome:
        subject, target = step.item.subject, step.item.verdict.target
        if blocker := self._what_still_needs(step):
            return Outcome(Action.KEPT, f"{blocker} stays, and needs it")
        if step.method is Method.PRUNE:
            return self._replace(step, Outcome(Action.PURGED))
        if step.method is not Method.TRIAL and tried.has_failed_in_host(subject.name, target):
            return Outcome(Action.KEPT, "the same release has just failed its trial")
        if step.method is Method.PURGE:
            return self._replace(step, Outcome(Action.PURGED, UNTRIED if target else ""))
        return self._update(step, tried)

    def _update(self, step: Step, tried: Attempts) -> Outcome:
        assert step.approved
        update = tried.updates[step.approved.path]
        if not update.proof.failure:
            return self._take(step, update)
        failed = self._failed(update)
        repair = tried.repairs.get(step.approved.path)
        if repair is None or repair.proof.failure:
            return failed
        repaired = self._take(step, repair)
        refused = f"the update was not taken, as {update.proof.failure}"
        return repaired._replace(note="; ".join(filter(None, (repaired.note, refused))))

    def _take(self, step: Step, attempt: Attempt) -> Outcome:
        """Puts an install that has passed in the old copy's place."""
        note = NOT_LOADED if step.method is Method.NPM else attempt.proof.note
        reinstalled = Outcome(Action.REINSTALLED, note, attempt.proof.release)
        if attempt.slot is None:
            # In a shared tree the attempt was only the proof, and the host installs it again.
            return self._replace(step, reinstalled._replace(action=Action.PURGED))
        if attempt.other_site:
            # The new entry goes to the host's own layout, so the old copy just leaves.
            self._add_entry(step, attempt.slot, attempt.other_site)
            return self._replace(step, reinstalled)
        return self._replace(step, reinstalled, swap.Incoming(attempt.slot))

    def _replace(self, step: Step, done: Outcome, incoming: swap.Incoming | None = None) -> Outcome:
        """Moves an entry or a leftover to the trash. Returns `done`, unless it has changed."""
        assert step.approved
        site, key = step.item.subject.site, step.item.subject.key
        is_leftover = step.decision is None
        with self._locks.holding(site, site.kind.owner_of(key) if is_leftover else key):
            if step.decision and scan.has_changed(step.decision.entry):
                return Outcome(Action.KEPT, scan.CHANGED)
            if step.decision and step.method is Method.PURGE:
                self._prepare_for_hosts_install(step.decision)
            record = self._record(step)
            swap.replace(site, step.approved, record, incoming, keep=self._plan.options.undo)
            # The change is made, so a full disk must not turn these notes into a failure.
            with contextlib.suppress(RelhygError, OSError):
                trash.note_purge(site.root, self._run, self._machine.now)
                holds.lift(site, key, done.installed or step.item.verdict.target)
        return done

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

    def _failed(self, attempt: Attempt) -> Outcome:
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
