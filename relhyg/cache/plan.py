"""Observes and decides. The dry run, the prompt, the JSON and the real run share this plan."""

import os
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from relhyg.cache import change, leftovers, lookup, scan, verdict
from relhyg.cache.entry import Action, Entry, Row, State
from relhyg.cache.leftovers import Leftover
from relhyg.cache.names import reject_names
from relhyg.cache.safety import guard, trash
from relhyg.cache.verdict import Context, Verdict
from relhyg.errors import UsageError, describe
from relhyg.hosts import config, host, layouts, projects
from relhyg.hosts.layouts import Site
from relhyg.npm import integrity, npmrc, versions
from relhyg.npm.settings import NpmSettings
from relhyg.system import disk, process
from relhyg.system.machine import Machine

_XDG_VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


class Options(NamedTuple):
    names: Sequence[str] = ()
    force: bool = False
    registry: str | None = None
    host_version: str | None = None
    prune: bool = False
    reinstall: bool = False


class Step(NamedTuple):
    row: Row
    entry: Entry
    approved: guard.Approved
    question: lookup.Asked
    reinstall: bool


class Plan(NamedTuple):
    rows: list[Row]
    steps: list[Step]
    leftovers: list[tuple[Row, Leftover, guard.Approved]]
    sites: list[Site]
    options: Options
    settings: NpmSettings
    host_version: str | None
    problems: list[str]
    unanswered: bool


def make(machine: Machine, options: Options) -> Plan:
    started = time.monotonic()
    _validate(options, machine)
    settings = NpmSettings(npmrc.user_layers(machine), machine, options.registry)
    folders, unlisted = projects.known(machine) if options.prune else ([], [])
    configured = config.read(machine, folders)
    configured.problems.extend(unlisted)
    sites = layouts.sites(machine)
    problems = [*relative_variables(machine), *map(str, configured.problems)]
    entries = _observe(sites, configured, options.names, machine, problems)
    problems += configured.doubts if options.prune else ()
    may_prune = options.prune and not problems
    if options.prune and problems:
        problems.append("nothing is pruned, as it is not certain which plugins are in use")

    checked = [entry for entry in entries if verdict.needs_answer(entry)]
    asked = lookup.questions(checked, settings, machine)
    questions = dict(zip(map(id, checked), asked, strict=True))
    context = _context(machine, options, settings, complete=not configured.problems)
    if options.force:
        verdicts = _decide(entries, verdict.force)
    else:
        answered = lookup.ask(asked, settings, machine, started)
        answers = dict(zip(map(id, checked), answered, strict=True))
        verdicts = _decide(
            entries, lambda e: _unless_tried(e, verdict.decide(e, answers.get(id(e)), context))
        )

    unanswered = any(each.unfinished for each in verdicts)
    plan = Plan([], [], [], sites, options, settings, context.host_version, problems, unanswered)
    for entry, found in zip(entries, verdicts, strict=True):
        row = _row(entry, found)
        plan.rows.append(row)
        is_pruned = may_prune and not entry.requests
        # An .npmrc there is the user's work.
        is_spare = (
            is_pruned and found.state is State.UNUSED and not (entry.has_npmrc or entry.needed_by)
        )
        if (found.purge or options.force or is_spare) and (approved := _approve(entry, row)):
            reinstall = options.reinstall and not entry.site.style.is_flat and not is_pruned
            plan.steps.append(Step(row, entry, approved, questions.get(id(entry)), reinstall))
    if may_prune:
        _add_leftovers(plan, entries, machine)
    return plan


def _observe(
    sites: list[Site],
    configured: config.Config,
    names: Sequence[str],
    machine: Machine,
    problems: list[str],
) -> list[Entry]:
    entries = []
    for site in sites:
        try:
            entries += scan.find(site, configured, names, machine)
        except OSError as error:
            problems.append(f"{site.path()} could not be searched ({describe(error)})")
    known = {alias for entry in entries for alias in entry.aliases}
    known |= {name for r in configured.plugins for name in (r.spec.raw, r.spec.name) if name}
    if not known.issuperset(names):
        reject_names(names, known | _cached_names(sites, machine), "cache or config", problems)
    return entries


def _add_leftovers(plan: Plan, entries: list[Entry], machine: Machine) -> None:
    going = {step.entry.path for step in plan.steps}
    kept = [entry for entry in entries if entry.path not in going]
    at_risk = [step.entry for step in plan.steps if step.reinstall]  # These stay if npm fails.
    found = list(leftovers.generations(kept))
    for site in () if plan.options.names else plan.sites:
        found += leftovers.unowned(site, kept + at_risk, going, machine.now)
    for each in found:
        row = Row(
            name=each.name,
            spec=each.key,
            layout=each.site.layout,
            path=str(each.site.path(each.key)),
            version=each.version,
            target=None,
            state=State.UNUSED,
            action=Action.PLANNED,
            reason=each.reason,
        )
        plan.rows.append(row)
        with change.recording_failure(row):
            plan.leftovers.append(
                (row, each, guard.approve(leftovers.zone_of(each.site), each.key))
            )
    for row, approved in [
        *((s.row, s.approved) for s in plan.steps),
        *((r, a) for r, _, a in plan.leftovers),
    ]:
        row.size = disk.size(approved.path)


def _decide(entries: list[Entry], decide: Callable[[Entry], Verdict]) -> list[Verdict]:
    """A flat plugin that only purged ones need can go with them."""
    while True:
        verdicts = [decide(entry) for entry in entries]
        pairs = zip(entries, verdicts, strict=True)
        going = {(e.site.layout, e.name) for e, found in pairs if found.purge and not e.needed_by}
        freed = [
            entry
            for entry in entries
            if entry.users and going.issuperset((entry.site.layout, name) for name in entry.users)
        ]
        if not freed:
            return verdicts
        for entry in freed:
            entry.users, entry.needed_by = (), None


def relative_variables(machine: Machine) -> list[str]:
    relative = [v for v in _XDG_VARIABLES if not machine.folder(v, "").is_absolute()]
    causes = (f"{variable} is a relative path; make it absolute" for variable in relative)
    return [str(guard.Refusal(guard.Layer.DEPTH, cause)) for cause in causes]


def _validate(options: Options, machine: Machine) -> None:
    if options.reinstall and not process.find("npm", machine.env):
        raise UsageError(
            "--reinstall needs npm, which is not on PATH", "install it, or leave the flag out"
        )
    if options.force and not options.names:
        raise UsageError("--force needs the names of the plugins to purge")
    if options.host_version and not versions.parse(options.host_version):
        raise UsageError(f"--host-version {options.host_version} is not a version such as 1.19.5")


def _cached_names(sites: Sequence[Site], machine: Machine) -> set[str]:
    nothing = config.Config([], set(), [], [])
    readable = (site for site in sites if os.access(site.zone.folder, os.R_OK))
    return {entry.name for site in readable for entry in scan.find(site, nothing, (), machine)}


def _context(
    machine: Machine, options: Options, settings: NpmSettings, *, complete: bool
) -> Context:
    return Context(
        host_version=options.host_version or host.version(machine),
        age_gate=None if options.force else settings.age_gate(),
        default_tag=settings.get("tag") or "latest",
        npm_obstacle=settings.obstacle(),
        config_is_complete=complete,
        reinstalls=options.reinstall,
    )


def _unless_tried(entry: Entry, found: Verdict) -> Verdict:
    """A release that was published incomplete would otherwise be purged on every run."""
    defect = entry.defect
    installed = entry.commit[:7] if entry.commit else entry.version
    if not (found.purge and defect and versions.same(installed, found.target)):
        return found
    earlier = (slot.record for slot in trash.contents(entry.site.zone.root).restorable)
    same = (entry.site.layout, entry.key, entry.version, defect.text)
    tried = any((each.layout, each.key, each.version, each.defect) == same for each in earlier)
    if tried and integrity.is_as_installed(defect, entry.install_root):
        note = "a fresh install came out the same, so the release itself is at fault"
        return found._replace(purge=False, reason=f"{found.reason}; {note}")
    return found


def _row(entry: Entry, found: Verdict) -> Row:
    return Row(
        name=entry.name,
        spec=entry.spec.raw,
        layout=entry.site.layout,
        path=str(entry.site.path(entry.key)),
        version=entry.version,
        target=found.target,
        state=found.state,
        action=Action.KEPT,
        reason=found.reason,
    )


def _approve(entry: Entry, row: Row) -> guard.Approved | None:
    try:
        if row.state is State.LINKED:
            raise guard.Refusal(guard.Layer.STRUCTURE, "someone's source is never touched")
        if entry.needed_by:
            raise guard.Refusal(guard.Layer.STRUCTURE, entry.needed_by)
        approved = guard.approve(entry.site.zone, entry.key)
    except guard.Refusal as refusal:
        if row.state is not State.LINKED and scan.has_changed(entry):  # Another run was quicker.
            row.settle(Action.KEPT, scan.CHANGED)
            return None
        row.settle(Action.REFUSED, str(refusal))
        return None
    row.settle(Action.PLANNED)
    return approved
