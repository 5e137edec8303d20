"""The course that `clean-cache` and `restore` share: show the plan, ask, act, and report."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from relhyg.cache import plan, purge, restore
from relhyg.cache.items import Action, Outcome, Outcomes
from relhyg.cache.options import CleanOptions
from relhyg.cache.safety import trash
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import cache_report
from relhyg.cli.output.cache_report import CacheReport, Space
from relhyg.errors import Exit
from relhyg.hosts import running

JSON_LISTS = ("entries", "searched")


class RunMode(NamedTuple):
    dry_run: bool
    yes: bool
    check: bool = False


class Consent(Enum):
    GIVEN = auto()
    DECLINED = auto()
    NOBODY_TO_ASK = auto()
    DRY_RUN = auto()


def clean(run: Invocation, options: CleanOptions, mode: RunMode) -> Exit:
    made = plan.make(run.machine, options)
    sites = made.observation.sites
    report = CacheReport(
        "purge", made.items, sites, made.problems, run.machine.home, options.undo, options.prune
    )

    def apply() -> Outcomes:
        installs = sum(step.reinstall for step in made.steps)
        if installs and not run.err.is_interactive:
            run.err.line(f"Installing {cache_report.count(installs)} with npm ...")
        with run.err.progress("Installing with npm") as advance:
            return purge.Purge(made, run.machine).apply(advance)

    return _carry_out(run, report, mode, apply)


def put_back(run: Invocation, names: Sequence[str], mode: RunMode) -> Exit:
    made = restore.make(run.machine, names)
    report = CacheReport("restore", made.items, made.sites, made.problems, run.machine.home)
    return _carry_out(run, report, mode, lambda: restore.apply(made, run.machine))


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
        problem = f"there is no terminal to ask on; pass --yes to {report.verb}"
        run.complain(problem)
        report = report._replace(problems=[*report.problems, problem])

    if run.format == "json":
        run.out.json(cache_report.as_json(report))
    elif consent is Consent.DECLINED:
        run.out.line("Nothing was changed.")
    else:
        cache_report.show_outcome(run.out, report)
    if consent is Consent.NOBODY_TO_ASK:
        return Exit.USAGE
    return _exit_code(report, mode)


def _show_plan_and_ask(run: Invocation, report: CacheReport, mode: RunMode) -> Consent:
    must_ask = bool(report.planned) and not mode.dry_run and not mode.yes
    if run.format == "text":
        cache_report.show_plan(run.out, report)
    elif must_ask and run.can_ask:
        cache_report.show_plan(run.err, report)  # stdout is kept for the JSON.
    for problem in report.problems:
        run.complain(problem)

    if mode.dry_run:
        return Consent.DRY_RUN
    if not must_ask:
        return Consent.GIVEN
    if not run.can_ask:
        return Consent.NOBODY_TO_ASK
    return Consent.GIVEN if run.err.confirm(cache_report.question(report)) else Consent.DECLINED


def _apply_and_tidy(
    run: Invocation, report: CacheReport, apply: Callable[[], Outcomes]
) -> CacheReport:
    roots = trash.roots_of(report.sites)
    waiting_before = sum(map(trash.size, roots)) if report.measures else 0
    report = report._replace(outcomes=apply())
    for root in roots:
        for problem in trash.tidy(root, run.machine.now):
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
