"""The course that `clean-cache` and `restore` share: show the plan, ask, act, and report."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from relhyg.cache import plan
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.options import CleanOptions, validate
from relhyg.cache.safety import trash
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import cache_json, cache_methods, cache_outcome, cache_plan
from relhyg.cli.output.cache_report import CacheReport, Space
from relhyg.errors import Exit
from relhyg.hosts import installed, running
from relhyg.hosts.installed import HostFlags

JSON_LISTS = ("entries", "searched")


class RunMode(NamedTuple):
    dry_run: bool
    yes: bool
    check: bool = False
    quiet: bool = False


class Consent(Enum):
    GIVEN = auto()
    DECLINED = auto()
    NOBODY_TO_ASK = auto()
    DRY_RUN = auto()


def clean(run: Invocation, options: CleanOptions, mode: RunMode) -> Exit:
    validate(options, run.machine)
    unrecovered = _recover(run, options.host, mode)
    made = plan.make(run.machine, options)
    report = CacheReport(
        verb="purge",
        items=made.items,
        sites=made.observation.sites,
        problems=[*unrecovered, *made.problems],
        home=run.machine.home,
        can_undo=options.undo,
        measures=options.prune,
        is_quiet=mode.quiet,
        methods=cache_methods.explain(made),
    )
    if not mode.quiet:
        for warning in made.observation.warnings:
            run.warn(warning)

    @contextlib.contextmanager
    def show_progress(label: str) -> Iterator[Callable[[int, int], None]]:
        if not run.err.is_interactive and not mode.quiet:
            run.err.line(f"{label} ...")
        with run.err.progress(label) as advance:
            yield advance

    def apply() -> Outcomes:
        from relhyg.cache.purge import Purge  # A check or a dry run does without it.

        return Purge(made, run.machine).apply(show_progress)

    return _carry_out(run, report, mode, apply)


def put_back(run: Invocation, names: Sequence[str], host: HostFlags, mode: RunMode) -> Exit:
    from relhyg.cache.undo import plan as restore_plan
    from relhyg.cache.undo.restore import Restore

    installed.validate(host, run.machine)
    unrecovered = _recover(run, host, mode)
    made = restore_plan.make(run.machine, names, host)
    problems = [*unrecovered, *made.problems]
    report = CacheReport("restore", made.items, made.sites, problems, run.machine.home)
    return _carry_out(run, report, mode, lambda: Restore(made, run.machine).apply())


def _recover(run: Invocation, host: HostFlags, mode: RunMode) -> list[str]:
    """The user agreed to what a killed run was doing, so that is settled without asking."""
    sites = installed.all_sites(host, run.machine)
    if not any(map(trash.unfinished, trash.roots_of(sites))):
        return []
    if mode.dry_run:
        return ["a change is unfinished; any run that is not a dry run settles it"]
    from relhyg.cache.safety import recovery

    return recovery.recover(sites, run.machine)


def _carry_out(
    run: Invocation, report: CacheReport, mode: RunMode, apply: Callable[[], Outcomes]
) -> Exit:
    hosts = dict.fromkeys(item.subject.site.host for item in report.planned)
    report = report._replace(running={host: running.process_ids(host) for host in hosts})
    consent = _show_plan_and_ask(run, report, mode)
    if consent is Consent.GIVEN:
        report = _apply_and_tidy(run, report, apply)
    elif consent is Consent.DECLINED:
        declined = Outcome(Action.KEPT, "you declined")
        report = report._replace(outcomes={item.subject.path: declined for item in report.planned})
    elif consent is Consent.NOBODY_TO_ASK:
        problem = "there is no terminal to ask on; pass --yes to go ahead"
        run.complain(problem)
        report = report._replace(problems=[*report.problems, problem])

    if run.format == "json":
        run.out.json(cache_json.as_json(report))
    elif consent is Consent.DECLINED:
        run.out.line("Nothing was changed.")
    else:
        cache_outcome.show(run.out, report)
    if consent is Consent.NOBODY_TO_ASK:
        return Exit.USAGE
    return _exit_code(report, mode)


def _show_plan_and_ask(run: Invocation, report: CacheReport, mode: RunMode) -> Consent:
    must_ask = bool(report.planned) and not mode.dry_run and not mode.yes
    if run.format == "text":
        cache_plan.show(run.out, report)
    elif must_ask and run.can_ask:
        cache_plan.show(run.err, report)  # stdout is kept for the JSON.
    for problem in report.problems:
        run.complain(problem)

    if mode.dry_run:
        return Consent.DRY_RUN
    if not must_ask:
        return Consent.GIVEN
    if not run.can_ask:
        return Consent.NOBODY_TO_ASK
    return Consent.GIVEN if run.err.confirm(cache_plan.question(report)) else Consent.DECLINED


def _apply_and_tidy(
    run: Invocation, report: CacheReport, apply: Callable[[], Outcomes]
) -> CacheReport:
    roots = trash.roots_of(report.sites)
    waiting_before = sum(map(trash.size, roots)) if report.measures else 0
    report = report._replace(outcomes=apply())
    for root in roots:
        for problem in trash.tidy(root, run.machine.now):
            if problem not in report.problems:
                run.warn(problem)
    if not report.measures:
        return report
    moved = sum(item.size or 0 for item in report.changed)
    waiting = sum(map(trash.size, roots))
    freed = max(waiting_before + moved - waiting, 0)
    return report._replace(space=Space(freed, waiting))


def _exit_code(report: CacheReport, mode: RunMode) -> Exit:
    actions = {report.outcome_of(item).action for item in report.items}
    lacks_an_answer = any(item.verdict.unfinished for item in report.items)
    if report.problems or lacks_an_answer or actions & {Action.REFUSED, Action.FAILED}:
        return Exit.UNFINISHED
    if mode.check and report.planned:
        return Exit.CHECK_FAILED
    return Exit.DONE
