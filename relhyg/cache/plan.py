"""Makes the plan that the dry run, the prompt, the JSON and the real run share."""

from collections.abc import Sequence
from typing import NamedTuple

from relhyg.cache import decide, missing, observe, outlook, prune, scan
from relhyg.cache.decision import Decision, Method
from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, Item, Outcome, State, Subject, Verdict
from relhyg.cache.lookup import Lookup
from relhyg.cache.observe import Observation
from relhyg.cache.options import CleanOptions
from relhyg.cache.safety import guard
from relhyg.errors import RelhygError
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Leftover
from relhyg.system import disk
from relhyg.system.machine import Machine

_SAME_FOR_ANY_HOST = (State.CURRENT, State.UNUSED, State.OTHER, State.LINKED, State.UNKNOWN)


class Step(NamedTuple):
    """One item of a plan, with what is needed to carry it out."""

    item: Item
    approved: guard.Approved | None = None  # None if nothing is to be done
    decision: Decision | None = None  # None for a leftover

    @property
    def method(self) -> Method:
        if self.approved is None:
            return Method.KEEP
        return self.decision.method if self.decision else Method.PRUNE


class Plan(NamedTuple):
    steps: Sequence[Step]
    observation: Observation
    options: CleanOptions
    lookup: Lookup
    problems: Sequence[str]

    @property
    def items(self) -> list[Item]:
        return [step.item for step in self.steps]


def make(machine: Machine, options: CleanOptions) -> Plan:
    """Deciding is cheap, so a first round shows which of the slower questions are worth asking."""
    observation, lookup = observe.observe(machine, options)
    decisions = decide.decide(observation, options)
    worth_asking = _whose_version_matters(observation, decisions, options)
    observation = observe.with_hosts_identified(observation, worth_asking, options, machine)
    decisions = decide.decide(observation, options)
    observation = outlook.added_to(observation, decisions, options, lookup, machine)
    if observation.prospects or observation.announcements:
        decisions = decide.decide(observation, options)

    steps = [_step_for(decision) for decision in decisions]
    problems = list(observation.problems)
    if decide.may_prune(observation, options):
        steps += map(_step_for_leftover, _leftovers(steps, observation, options, machine))
        steps = [_measured(step) for step in steps]
    elif options.prune:
        problems.append("nothing is pruned, as it is not certain which plugins are in use")
    steps += _steps_for_missing(observation)
    return Plan(steps, observation, options, lookup, problems)


def _whose_version_matters(
    observation: Observation, decisions: Sequence[Decision], options: CleanOptions
) -> set[Host]:
    hosts = set()
    for entry, verdict, method, *_ in decisions:
        if options.force:
            matters = options.may_install or entry.covers is not None
        else:
            is_settled = verdict.state in _SAME_FOR_ANY_HOST and method is Method.KEEP
            depends_on_it = entry.host_range is not None or bool(verdict.notes) or options.prune
            matters = depends_on_it or not is_settled
        if matters:
            hosts.add(entry.site.host)
    # A plugin that only some of the layouts in use have may be missing from the host's own.
    in_use = {copy.site for copy in observation.copies if copy.requests}
    for absence in observation.absences:
        if absence.supplied_in and in_use.intersection(absence.sites) - absence.supplied_in:
            hosts.add(absence.sites[0].host)
    return hosts


def _step_for(decision: Decision) -> Step:
    entry = decision.entry
    copy = entry.copy
    subject = Subject(copy.site, copy.key, copy.name, copy.spec.raw, entry.version)
    item = Item(subject, decision.verdict, Outcome(Action.KEPT), _verb_for(decision))
    if decision.refusal:
        return Step(item._replace(expected=Outcome(Action.REFUSED, decision.refusal)))
    if not decision.goes:
        return Step(item)
    try:
        approved = _approve(entry)
    except guard.Refusal as refusal:
        if not entry.link and scan.has_changed(entry):  # Another run was quicker.
            return Step(item._replace(expected=Outcome(Action.KEPT, scan.CHANGED)))
        return Step(item._replace(expected=Outcome(Action.REFUSED, str(refusal))))
    return Step(item._replace(expected=Outcome(Action.PLANNED)), approved, decision)


def _verb_for(decision: Decision) -> str:
    if not decision.method.installs:
        return "purge"
    return "update" if decision.verdict.state is State.STALE else "repair"


def _approve(entry: Entry) -> guard.Approved:
    if entry.link:
        raise guard.Refusal(guard.GuardLayer.STRUCTURE, "someone's source is never touched")
    if entry.dependents:
        raise guard.Refusal(guard.GuardLayer.STRUCTURE, entry.dependents.reason)
    zone = guard.entries_of(entry.site)
    return guard.approve(zone, entry.copy.key, must_exist=not entry.lacks_folder)


def _leftovers(
    steps: Sequence[Step], observation: Observation, options: CleanOptions, machine: Machine
) -> list[Leftover]:
    leaving = {step.approved.path: step.method for step in steps if step.approved}
    pruned = {path for path, method in leaving.items() if method is Method.PRUNE}
    replaced = leaving.keys() - pruned
    return prune.leftovers(observation, pruned, replaced, bool(options.names), machine.now)


def _step_for_leftover(leftover: Leftover) -> Step:
    site, key, name, version, reason, is_dependency = leftover
    subject = Subject(site, key, name, key, version)
    verdict = Verdict(State.UNUSED, reason)
    item = Item(subject, verdict, Outcome(Action.PLANNED), is_dependency=is_dependency)
    try:
        return Step(item, guard.approve(guard.leftovers_of(site), key))
    except (RelhygError, OSError) as error:
        return Step(item._replace(expected=Outcome.of_failure(error, site)))


def _measured(step: Step) -> Step:
    if step.approved is None:
        return step
    return step._replace(item=step.item._replace(size=disk.size(step.approved.path)))


def _steps_for_missing(observation: Observation) -> list[Step]:
    steps = []
    for absence in observation.absences:
        any_site = absence.sites[0]
        own = observation.contexts[any_site.host].installed.site
        if not absence.is_missing_for(own):
            continue
        wanted = absence.request.spec
        verdict = missing.decide(absence, own, observation.answers.get(wanted.package or ""))
        subject = Subject(any_site, "", wanted.name or wanted.raw, wanted.raw, version=None)
        steps.append(Step(Item(subject, verdict, Outcome(Action.KEPT))))
    return steps
