"""Learns more about the plugins in trouble: from the registry, the trash and a fresh install.

A healthy plugin costs none of this, and needs no network.
"""

import os
import time
from collections.abc import Sequence

from relhyg.cache import advice, names, outlook, plan, verdict
from relhyg.cache.doctor import symptoms
from relhyg.cache.doctor.examine import Clinic
from relhyg.cache.doctor.values import Absent, Case, CleanOffer
from relhyg.cache.entry import Entry
from relhyg.cache.items import Action, State
from relhyg.cache.options import CleanOptions
from relhyg.cache.plan import Plan, Step
from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.cache.undo import trashed
from relhyg.cache.undo.trashed import Trashed
from relhyg.errors import RelhygError, describe
from relhyg.hosts import config, loading
from relhyg.hosts.layouts.kind import Copy
from relhyg.hosts.program import Program
from relhyg.hosts.trial import Candidate, Load
from relhyg.npm import spec, versions
from relhyg.npm.obstacles import Obstacle
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.spec import Kind, Spec
from relhyg.npm.tree import place_of
from relhyg.system import http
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
            case = _with_cause_of_absence(case, made, in_trash, machine)
        troubled[number] = case
        if case.installed.program:
            by_program.setdefault(case.installed.program, {})[number] = case
    for program, own in by_program.items():
        compared = _compared_with_fresh_installs(program, own, made, clinic)
        troubled |= _with_earlier_copies(program, compared, in_trash, clinic)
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


def _with_cause_of_absence(
    case: Case, made: Plan, in_trash: Sequence[Trashed], machine: Machine
) -> Case:
    wanted, own = case.request.spec, case.installed.site
    absent = Absent()
    if own and (keys := own.kind.keys_for(wanted, machine)):
        if above := loading.found_above(own, keys[0], case.name):
            return case._replace(supplied_above=str(above))
        absent = Absent(has_begun=os.path.isdir(own.folder / keys[0]))
    if wanted.package is None:
        return case._replace(absent=absent)

    answer = made.observation.answers.get(wanted.package)
    if answer is None:  # The plan does not ask if another layout has a copy.
        answer = made.lookup.ask([], [wanted.package], time.monotonic())[wanted.package]
    if isinstance(answer, http.Missing):
        known = _names_elsewhere(case, made, in_trash, machine) - {wanted.package}
        near = names.near_matches(wanted.package, known)[: names.MAX_SUGGESTIONS]
        absent = absent._replace(is_unknown_name=True, near_names=tuple(near))
    elif not isinstance(answer, Packument):
        absent = absent._replace(unanswered=str(answer))
    elif obstacle := _obstacle_to_install(case, answer, made, machine):
        if obstacle.is_certain:
            absent = absent._replace(obstacle=obstacle.text)
        else:
            absent = absent._replace(unanswered=obstacle.text)
    return case._replace(absent=absent)


def _obstacle_to_install(
    case: Case, packument: Packument, made: Plan, machine: Machine
) -> Obstacle | None:
    wanted = case.request.spec
    if pick(packument, wanted.kind, wanted.selector, Rules()) is None:
        return Obstacle(f"no published version matches {wanted.selector}")
    own_sites = [site for site in made.observation.sites if site.host == case.host]
    newest_layout, _ = case.host.eras[-1]
    site = case.installed.site or next(each for each in own_sites if each.layout == newest_layout)
    to_be = Entry(Copy(site, case.name, case.name, wanted, site.root.real))
    context = made.observation.contexts[case.host]._replace(installed=case.installed)
    asked, rules = verdict.ways_to_install(to_be, context)[0]
    target = pick(packument, asked.kind, asked.selector, rules)
    if target is None:
        return Obstacle("each version that would fit is too young for npm's age limit")
    return outlook.foresee(to_be, target, context, made.lookup, machine).obstacle


def _names_elsewhere(
    case: Case, made: Plan, in_trash: Sequence[Trashed], machine: Machine
) -> set[str]:
    known = {copy.name for copy in made.observation.copies}
    known.update(copy.record.name for copy in in_trash if not copy.is_dependency)
    for host in made.observation.contexts:
        configured = config.read(host, machine)
        known.update(filter(None, (request.spec.package for request in configured.plugins)))
    return known


def _compared_with_fresh_installs(
    program: Program, cases: dict[int, Case], made: Plan, clinic: Clinic
) -> dict[int, Case]:
    """Only the release that is cached is installed. Taking another is for `clean-cache` to ask."""
    cases = dict(cases)
    candidates = {}
    for number, case in cases.items():
        entry = case.entry
        if entry is None or not symptoms.may_be_the_copy(case):
            continue
        same = _same_release(entry)
        answer = made.observation.answer_for(entry)
        if same is None:
            cases[number] = case._replace(no_fresh="its release cannot be installed again")
        elif isinstance(answer, RelhygError):
            cases[number] = case._replace(no_fresh=str(answer))
        else:
            candidates[number] = Candidate(same, case.name, case.request.options)
    try:
        results = clinic.try_in(program, list(candidates.values()), "Trying a fresh install")
    except (RelhygError, OSError) as error:
        return cases | {each: cases[each]._replace(no_fresh=describe(error)) for each in candidates}
    for number, result in zip(candidates, results, strict=True):
        if result.is_installed:
            cases[number] = cases[number]._replace(fresh=result)
        else:
            no_fresh = f"a fresh install failed ({result.error})"
            cases[number] = cases[number]._replace(no_fresh=no_fresh)
    return cases


def _same_release(entry: Entry) -> Spec | None:
    name, wanted = entry.copy.name, entry.copy.spec
    if wanted.kind is Kind.GIT and entry.commit:
        address, _, _ = wanted.selector.partition("#")
        return spec.resolve(name, f"{address}#{entry.commit}")
    if wanted.package is None or not versions.parse(entry.version):
        return None
    alias = "" if wanted.package == name else f"npm:{wanted.package}@"
    return spec.resolve(name, f"{alias}{entry.version}")


def _with_earlier_copies(
    program: Program, cases: dict[int, Case], in_trash: Sequence[Trashed], clinic: Clinic
) -> dict[int, Case]:
    """A copy with its own dependencies is offered only if it loads."""
    cases = dict(cases)
    to_try = {}
    for number, case in cases.items():
        copy = _earlier_copy(case, in_trash, clinic.machine)
        if copy and copy.is_bare_package:
            cases[number] = case._replace(earlier=copy.record.version)
        elif copy:
            root = copy.site.kind.install_root(copy.site.root.real, copy.folder)
            to_try[number] = Candidate(case.request.spec, case.name, case.request.options, root)
    try:
        results = clinic.try_in(program, list(to_try.values()), "Trying the copy in the trash")
    except (RelhygError, OSError):
        return cases
    for number, result in zip(to_try, results, strict=True):
        if result.load is Load.LOADED:
            cases[number] = cases[number]._replace(earlier=result.version)
    return cases


def _earlier_copy(case: Case, in_trash: Sequence[Trashed], machine: Machine) -> Trashed | None:
    own = case.installed.site
    is_merely_damaged = case.fresh is not None and case.fresh.load is Load.LOADED
    if own is None or is_merely_damaged or not (case.has_failed or case.is_missing):
        return None
    if case.updates_by_itself:
        return None  # The next start would undo a restore.
    keys = own.kind.keys_for(case.request.spec, machine)
    for copy in reversed(in_trash):
        record = copy.record
        is_its_own = copy.site == own and record.key in keys and not record.is_leftover
        is_another = record.version and (case.entry is None or record.version != case.entry.version)
        if is_its_own and is_another and copy.is_sound:
            return copy
    return None
