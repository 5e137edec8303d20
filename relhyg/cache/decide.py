"""Turns an observation into a decision for each entry. It reads nothing and changes nothing."""

from collections.abc import Sequence

from relhyg.cache import advice, covering, verdict
from relhyg.cache.context import Context
from relhyg.cache.decision import Decision, Method
from relhyg.cache.entry import Entry
from relhyg.cache.items import State, Verdict
from relhyg.cache.observe import Observation
from relhyg.cache.options import CleanOptions
from relhyg.cache.remote import Head
from relhyg.cache.safety.holds import HoldCause
from relhyg.hosts import loading
from relhyg.npm import versions
from relhyg.npm.packument import Packument

_UNCONFIGURED = (
    "no known config names it, so its update is not tried: "
    "run relhyg in the project that uses it, or name it to purge it"
)


def may_prune(observation: Observation, options: CleanOptions) -> bool:
    """With any problem it is not certain which plugins are in use."""
    return options.prune and not observation.problems


def decide(observation: Observation, options: CleanOptions) -> list[Decision]:
    entries = list(observation.entries)
    while True:
        decisions = [_decide_one(entry, observation, options) for entry in entries]
        # A plugin that only purged ones need can go with them, and may free others in turn.
        freed = _with_dependents_gone(decisions)
        if freed == entries:
            break
        entries = freed
    decisions = covering.uncovering_nothing(decisions, observation.contexts, options.force)
    return [_with_advice(decision, observation, options) for decision in decisions]


def _decide_one(entry: Entry, observation: Observation, options: CleanOptions) -> Decision:
    context = observation.contexts[entry.site.host]
    if options.force:
        found = verdict.force(entry)
    else:
        found = verdict.decide(entry, observation.answer_for(entry), context)
    if may_prune(observation, options) and (pruned := _pruned(entry, found, observation)):
        return pruned
    if not found.purge and not options.force:
        return Decision(entry, found)

    decision = _with_method(Decision(entry, found), observation, options)
    if not decision.goes:
        return decision
    if cause := _why_held(decision, observation, options):
        return _held(decision, cause, observation)
    if decision.method is Method.PURGE:
        return _unless_obstructed(decision, observation)
    return decision


def _pruned(entry: Entry, found: Verdict, observation: Observation) -> Decision | None:
    is_off_limits = entry.link or entry.unreadable or entry.lacks_folder or entry.dependents
    if not entry.is_plugin or is_off_limits or entry.has_npmrc:  # An .npmrc is the user's work.
        return None
    host = observation.contexts[entry.site.host].installed
    if host.site and not loading.is_loaded(entry.copy, host.site, observation.copies):
        reason = f"{entry.site.host.title} {host.version} does not load this copy"
    elif entry.copy.requests:
        return None
    elif found.state is State.UNUSED:
        reason = found.reason
    elif found.purge:
        reason = "no known config names it"
    else:
        return None
    return Decision(entry, Verdict(State.UNUSED, reason, entry.version, purge=True), Method.PRUNE)


def _with_method(decision: Decision, observation: Observation, options: CleanOptions) -> Decision:
    """Chooses the surest way that is open: the user's host, then npm, then a plain purge."""
    entry = decision.entry
    context = observation.contexts[entry.site.host]
    host = context.installed
    if not options.may_install or entry.lacks_folder or entry.link:
        return decision._replace(method=Method.PURGE)
    if host.problem:
        cause = f"{host.problem}; pass --host-program, or --no-reinstall to purge it untried"
        return Decision(entry, verdict.undecided(entry, cause)._replace(unfinished=True))
    if not entry.copy.requests:
        return _unconfigured(decision, context, options)

    answer = observation.answer_for(entry)
    needs_npm = isinstance(answer, Head) and answer.needs_build
    is_loaded = host.site and loading.is_loaded(entry.copy, host.site, observation.copies)
    if host.program and is_loaded and not needs_npm:
        return decision._replace(method=Method.TRIAL)
    if context.has_npm:
        return decision._replace(method=Method.NPM)
    if options.reinstall:
        return decision._replace(refusal="neither npm nor a host program for its layout was found")
    return decision._replace(method=Method.PURGE)


def _unconfigured(decision: Decision, context: Context, options: CleanOptions) -> Decision:
    """Code that no config asks for is never installed, but an unknown project may rely on it."""
    if options.reinstall and options.names:
        return decision._replace(refusal="no known config names it, so it is not installed")
    could_be_tried = context.installed.program is not None or context.has_npm
    defect = decision.entry.defect
    may_work = defect is None or defect.file is not None  # It may lack no more than its readme.
    if could_be_tried and may_work and not options.names:
        kept = decision.verdict._replace(purge=False).with_note(_UNCONFIGURED)
        return decision._replace(verdict=kept)
    return decision._replace(method=Method.PURGE)


def _why_held(decision: Decision, observation: Observation, options: CleanOptions) -> str | None:
    entry, target = decision.entry, decision.verdict.target
    copy = entry.copy
    context = observation.contexts[entry.site.host]
    is_retried = bool(options.names) and options.reinstall is True
    if not is_retried and (failure := context.failure_of(copy.name, target)):
        return f"{failure.error}; to try again, run `relhyg clean-cache {copy.name} --reinstall`"
    for hold in context.holds:
        is_rollback = hold.cause is HoldCause.ROLLED_BACK
        if is_rollback and not options.names and hold.is_about(copy.site.layout, copy.key, target):
            return f"you rolled it back; to take it, run `relhyg clean-cache {copy.name}`"
    # A broken copy may still load, so what would keep a sound one from an update keeps it too.
    answer = observation.answer_for(entry)
    is_update = not versions.same(entry.version, target)
    if entry.defect and entry.version and target and is_update and isinstance(answer, Packument):
        return verdict.why_not_update(entry, answer, target, context)
    return None


def _held(decision: Decision, cause: str, observation: Observation) -> Decision:
    if _can_mend_as_it_is(decision, observation):
        mending = decision.at_installed_version()
        note = f"{decision.verdict.target} is held"
        return mending._replace(verdict=mending.verdict.with_note(note))
    kept = decision.kept(cause)
    context = observation.contexts[decision.entry.site.host]
    return kept._replace(verdict=kept.verdict.with_note(advice.to_pin(decision.entry, context)))


def _can_mend_as_it_is(decision: Decision, observation: Observation) -> bool:
    """A broken entry whose update is held can still get a new copy of its own version."""
    entry = decision.entry
    answer = observation.answer_for(entry)
    if not entry.defect or not decision.can_be_exact:
        return False
    if not isinstance(answer, Packument) or entry.version not in answer.versions:
        return False
    return observation.contexts[entry.site.host].failure_of(entry.copy.name, entry.version) is None


def _unless_obstructed(decision: Decision, observation: Observation) -> Decision:
    """With nothing to try an update, what the metadata shows must do."""
    prospect = observation.prospects.get((decision.entry.path, decision.verdict.target or ""))
    if prospect is None or prospect.obstacle is None:
        return decision
    obstacle = prospect.obstacle
    if obstacle.is_certain:
        return decision.kept(obstacle.text)
    unanswered = verdict.undecided(decision.entry, obstacle.text)._replace(unfinished=True)
    return Decision(decision.entry, unanswered)


def _with_dependents_gone(decisions: Sequence[Decision]) -> list[Entry]:
    going = set()
    for decision in decisions:
        if decision.goes and not decision.entry.dependents:
            going.add(decision.entry.path)
    entries = []
    for entry, *_ in decisions:
        users = entry.dependents.plugins if entry.dependents else ()
        if users and going.issuperset(entry.site.folder / name for name in users):
            entry = entry._replace(dependents=None, freed_by=users)
        entries.append(entry)
    return entries


def _with_advice(decision: Decision, observation: Observation, options: CleanOptions) -> Decision:
    entry, found = decision.entry, decision.verdict
    if decision.method is Method.PRUNE:
        return decision
    context = observation.contexts[entry.site.host]
    answer = observation.answer_for(entry)
    if decision.goes:
        found = found.with_note(observation.announcements.get(entry.path))
    else:
        found = found.with_note(advice.about_installed_version(entry, context))
    if options.advise and isinstance(answer, Packument):
        newer = advice.out_of_reach(entry, found, answer)
        if newer:
            prospect = observation.prospects.get((entry.path, newer))
            found = advice.about_newer_release(entry, found, answer, newer, prospect, context)
    return decision._replace(verdict=found)
