"""Learns more about the plugins in trouble: from the registry, the trash and a fresh install.

A healthy plugin costs none of this, and needs no network.
"""

import os
from collections.abc import Sequence

from relhyg.cache import advice, outlook, plan, verdict
from relhyg.cache.doctor import absence, comparison, symptoms
from relhyg.cache.doctor.examine import Clinic
from relhyg.cache.doctor.values import Absent, Case, CleanOffer
from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, State
from relhyg.cache.options import CleanOptions
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.undo import trashed
from relhyg.hosts.program import Program
from relhyg.npm import versions
from relhyg.npm.packument import Packument
from relhyg.npm.tree import place_of
from relhyg.system.machine import Machine


def follow_up(cases: Sequence[Case], clinic: Clinic) -> list[Case]:
    """The plan of `clean-cache` is made as in a dry run, so that no remedy promises too much."""
    troubled = {number: case for number, case in enumerate(cases) if case.is_in_trouble}
    options, machine = clinic.options, clinic.machine
    selected = sorted({alias for case in troubled.values() for alias in case.request.aliases})
    asked = CleanOptions(
        selected,
        registry=options.registry,
        host=options.host,
        advise=False,
        reads_other_projects=False,
    )
    made = plan.make(machine, asked)
    in_trash, _ = trashed.read(made.observation.sites, machine.now)

    by_program: dict[Program, dict[int, Case]] = {}
    for number, case in troubled.items():
        if case.entry:
            case = _with_what_clean_cache_sees(case, case.entry, made, machine)
        else:
            case = absence.with_cause(case, made, in_trash, machine)
        troubled[number] = case
        if case.installed.program:
            by_program.setdefault(case.installed.program, {})[number] = case
    for program, own in by_program.items():
        compared = comparison.with_fresh_installs(program, own, made, clinic)
        troubled |= comparison.with_earlier_copies(program, compared, in_trash, clinic)
    return [troubled.get(number, case) for number, case in enumerate(cases)]


def without_follow_up(cases: Sequence[Case], cause: str) -> list[Case]:
    """What the first trial showed still holds when nothing more can be learnt."""
    offer, absent = CleanOffer(obstacle=cause), Absent(unanswered=cause)
    return [case._replace(no_fresh=cause, offer=offer, absent=absent) for case in cases]


def _with_what_clean_cache_sees(case: Case, entry: Entry, made: Plan, machine: Machine) -> Case:
    case = case._replace(supplied_above=_supplied_above(case, entry))
    seen = {each.path: each for each in made.observation.entries}
    steps = {step.item.subject.path: step for step in made.steps}
    if entry.link or entry.path not in seen:
        link = entry.link or f"{entry.site.folder} is a link"
        return case._replace(offer=CleanOffer(obstacle=f"relhyg does not change it ({link})"))
    entry = seen[entry.path]  # Beside the registry's metadata, the files may show more.
    step = steps[entry.site.path(entry.copy.key)]
    return case._replace(entry=entry, offer=_offer(entry, step, made, machine))


def _offer(entry: Entry, step: Step, made: Plan, machine: Machine) -> CleanOffer:
    found, expected = step.item.verdict, step.item.expected
    answer = made.observation.answer_for(entry)
    context = made.observation.contexts[entry.site.host]
    offer = CleanOffer(acts=step.item.is_planned, target=found.target)
    if expected.action is Action.REFUSED:
        return offer._replace(obstacle=expected.note)
    is_another = found.target and not versions.same(found.target, entry.release)
    if is_another and (cause := _why_held(entry, found.target, context.holds, offer.acts)):
        return offer._replace(obstacle=cause)
    if not offer.acts and found.state in (State.HELD, State.BROKEN):
        return offer._replace(obstacle=found.reason)
    if not isinstance(answer, Packument):
        return offer
    if offer.acts and found.target and is_another:
        return offer._replace(obstacle=_why_not_take(entry, found.target, answer, made, machine))
    newer = advice.out_of_reach(entry, found._replace(state=State.CURRENT), answer)
    if newer and not verdict.why_not_update(entry, answer, newer, context):
        return offer._replace(beyond_spec=newer)
    return offer


def _why_held(entry: Entry, target: str | None, holds: Sequence[Hold], acts: bool) -> str | None:
    """Naming a plugin lifts the hold of a rollback, which a remedy must not do by the way."""
    for hold in holds:
        if not hold.is_about(entry.site.layout, entry.copy.key, target):
            continue
        if hold.cause is HoldCause.ROLLED_BACK:
            return f"you rolled {target} back"
        if not acts:
            return f"the update to {target} has been tried and does not work"
    return None


def _why_not_take(
    entry: Entry, target: str, packument: Packument, made: Plan, machine: Machine
) -> str | None:
    context = made.observation.contexts[entry.site.host]
    if cause := verdict.why_not_update(entry, packument, target, context):
        return cause
    obstacle = outlook.foresee(entry, target, context, made.lookup, machine).obstacle
    if obstacle and obstacle.is_certain:
        return f"{target} is published, but {obstacle.text}"
    return None


def _supplied_above(case: Case, entry: Entry) -> str | None:
    """A real host also finds packages in the folders above its cache, and a trial has none."""
    package = symptoms.missing_package(case.tried.error if case.tried else None)
    if package is None:
        return None
    for folder in entry.copy.install_root.parents:
        if os.path.isfile(folder / place_of(package) / "package.json"):
            return str(folder / place_of(package))
    return None
