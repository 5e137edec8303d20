"""Makes the plan that the dry run, the prompt, the JSON and the real run share."""

from collections.abc import Sequence
from typing import NamedTuple

from relhyg.cache import decide, observe, prune, scan
from relhyg.cache.decide import Decision
from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, Item, Outcome, State, Subject, Verdict
from relhyg.cache.observe import Observation
from relhyg.cache.options import CleanOptions, validate
from relhyg.cache.safety import guard
from relhyg.errors import RelhygError
from relhyg.hosts.layouts.kind import Leftover
from relhyg.system import disk
from relhyg.system.machine import Machine


class Step(NamedTuple):
    """One item of a plan, with what is needed to carry it out."""

    item: Item
    approved: guard.Approved | None = None  # None if nothing is to be done
    entry: Entry | None = None  # None for a leftover
    reinstall: bool = False


class Plan(NamedTuple):
    steps: Sequence[Step]
    observation: Observation
    options: CleanOptions
    problems: Sequence[str]

    @property
    def items(self) -> list[Item]:
        return [step.item for step in self.steps]


def make(machine: Machine, options: CleanOptions) -> Plan:
    validate(options, machine)
    observation = observe.observe(machine, options)
    steps = [_step_for(decision) for decision in decide.decide(observation, options)]
    problems = list(observation.problems)
    if decide.may_prune(observation, options):
        steps += map(_step_for_leftover, _leftovers(steps, observation, options, machine))
        steps = [_measured(step) for step in steps]
    elif options.prune:
        problems.append("nothing is pruned, as it is not certain which plugins are in use")
    return Plan(steps, observation, options, problems)


def _step_for(decision: Decision) -> Step:
    entry = decision.entry
    copy = entry.copy
    subject = Subject(copy.site, copy.key, copy.name, copy.spec.raw, entry.version)
    item = Item(subject, decision.verdict, Outcome(Action.KEPT))
    if not decision.goes:
        return Step(item, entry=entry)
    try:
        approved = _approve(entry)
    except guard.Refusal as refusal:
        expected = Outcome(Action.REFUSED, str(refusal))
        if not entry.link and scan.has_changed(entry):  # Another run was quicker.
            expected = Outcome(Action.KEPT, scan.CHANGED)
        return Step(item._replace(expected=expected), entry=entry)
    verb = "reinstall" if decision.reinstall else "purge"
    item = item._replace(expected=Outcome(Action.PLANNED), verb=verb)
    return Step(item, approved, entry, decision.reinstall)


def _approve(entry: Entry) -> guard.Approved:
    if entry.link:
        raise guard.Refusal(guard.GuardLayer.STRUCTURE, "someone's source is never touched")
    if entry.dependents:
        raise guard.Refusal(guard.GuardLayer.STRUCTURE, entry.dependents.reason)
    return guard.approve(guard.entries_of(entry.site), entry.copy.key)


def _leftovers(
    steps: Sequence[Step], observation: Observation, options: CleanOptions, machine: Machine
) -> list[Leftover]:
    going = {step.approved.path for step in steps if step.approved}
    kept = [entry for entry in observation.entries if entry.path not in going]
    found = prune.superseded(kept)
    if options.names:
        return found
    # An entry that is to be reinstalled stays if that fails.
    staying = kept + [step.entry for step in steps if step.entry and step.reinstall]
    for site in observation.sites:
        found += prune.unowned(site, staying, going, machine.now)
    return found


def _step_for_leftover(leftover: Leftover) -> Step:
    site, key, name, version, reason = leftover
    subject = Subject(site, key, name, key, version)
    item = Item(subject, Verdict(State.UNUSED, reason), Outcome(Action.PLANNED))
    try:
        return Step(item, guard.approve(guard.leftovers_of(site), key))
    except (RelhygError, OSError) as error:
        return Step(item._replace(expected=Outcome.of_failure(error, site)))


def _measured(step: Step) -> Step:
    if step.approved is None:
        return step
    return step._replace(item=step.item._replace(size=disk.size(step.approved.path)))
