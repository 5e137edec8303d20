"""Tries all updates of a plan, before anything in the cache changes."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.decision import Decision, Method
from relhyg.cache.plan import Plan
from relhyg.cache.update import Attempt, Progress, Updater
from relhyg.hosts.program import Program
from relhyg.system.machine import Machine

# Takes what is about to be done, and yields a function for the count done and the total.
ShowProgress = Callable[[str], contextlib.AbstractContextManager[Progress]]


class Attempts(NamedTuple):
    """Both are keyed by the entry's path."""

    updates: dict[Path, Attempt]
    repairs: dict[Path, Attempt]  # of damaged entries whose update failed, at their own version

    def has_failed_in_host(self, name: str, release: str | None) -> bool:
        for decision, proof, *_ in self.updates.values():
            is_that_release = (decision.entry.copy.name, decision.verdict.target) == (name, release)
            if is_that_release and decision.method is Method.TRIAL and proof.is_lasting:
                return True
        return False


def try_all(
    plan: Plan, machine: Machine, held: contextlib.ExitStack, show_progress: ShowProgress
) -> Attempts:
    """What was installed stays ready until `held` is closed."""
    updater = Updater(plan, machine, held)
    due = [step.decision for step in plan.steps if step.decision and step.method.installs]
    updates = _try_each(due, plan, updater, show_progress)
    fallbacks = []
    for decision, proof, *_ in updates.values():
        is_damaged = decision.entry.defect is not None or plan.options.force
        if proof.is_lasting and is_damaged and decision.can_be_exact:
            fallbacks.append(decision.at_installed_version())
    return Attempts(updates, _try_each(fallbacks, plan, updater, show_progress))


def _try_each(
    decisions: Sequence[Decision], plan: Plan, updater: Updater, show_progress: ShowProgress
) -> dict[Path, Attempt]:
    by_program: dict[Program, list[Decision]] = {}
    for_npm = []
    for decision in decisions:
        program = plan.observation.contexts[decision.entry.site.host].installed.program
        if program and decision.method is Method.TRIAL:
            by_program.setdefault(program, []).append(decision)
        else:
            for_npm.append(decision)

    attempts = []
    for program, own in by_program.items():
        with show_progress(f"Trying in {program.host.title}") as advance:
            attempts += updater.in_host(program, own, advance)
    if for_npm:
        with show_progress("Installing with npm") as advance:
            advance(0, len(for_npm))
            for done, attempt in enumerate(updater.with_npm(for_npm), 1):
                attempts.append(attempt)
                advance(done, len(for_npm))
    return {attempt.decision.entry.path: attempt for attempt in attempts}
