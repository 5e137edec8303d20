"""The course of `clean-cache` and `restore`: show the plan, ask, act, and say what changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from relhyg.cache import change, plan, purge, restore
from relhyg.cache.entry import Action, Row
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import cache_report
from relhyg.cli.output.cache_report import Report, Space, count
from relhyg.errors import Exit
from relhyg.hosts import host


class Mode(NamedTuple):
    dry_run: bool
    check: bool
    yes: bool


def clean(run: Invocation, options: plan.Options, mode: Mode, *, undo: bool) -> Exit:
    made = plan.make(run.machine, options)
    installs = {step.row.path for step in made.steps if step.reinstall}
    report = Report(run.machine, made.rows, made.sites, "purge", undo, installs, options.prune)

    def apply() -> None:
        if installs and not run.err.is_interactive:
            run.err.line(f"Installing {count(len(installs))} with npm ...")
        with run.err.progress("Installing with npm") as advance:
            purge.Purge(made, run.machine, undo=undo).apply(advance)

    code = _carry_out(run, report, made, mode, apply)
    return Exit.UNFINISHED if made.unanswered and code != Exit.USAGE else code


def restore_last(run: Invocation, names: Sequence[str], mode: Mode) -> Exit:
    made = restore.make(run.machine, names)
    report = Report(run.machine, made.rows, made.sites, "restore", undo=False)
    return _carry_out(run, report, made, mode, lambda: restore.apply(made, run.machine))


def _carry_out(
    run: Invocation,
    report: Report,
    made: plan.Plan | restore.Plan,
    mode: Mode,
    apply: Callable[[], None],
) -> Exit:
    rows = [row for row in made.rows if row.action is Action.PLANNED]
    must_ask = bool(rows) and not (mode.dry_run or mode.yes)
    running = host.running() if rows else []
    if run.format == "text" or (must_ask and run.can_ask):
        cache_report.show_plan(run.out if run.format == "text" else run.err, report, running)
    problems = list(made.problems)
    stuck = must_ask and not run.can_ask
    if stuck:
        problems.append(f"there is no terminal to ask on; pass --yes to {report.verb}")
    for problem in problems:
        run.complain(problem)

    intent = report.intent(rows)
    question = f"{intent[:1].upper()}{intent[1:]}?"
    agreed = not mode.dry_run and not stuck and (not must_ask or run.err.confirm(question))
    space = None
    if agreed:
        space = _apply_and_tidy(run, report, apply)
    elif must_ask and not stuck:
        for row in rows:
            row.settle(Action.KEPT, "you declined")

    if run.format == "json":
        run.out.json(_document(report, problems, running) | (space._asdict() if space else {}))
    elif must_ask and not stuck and not agreed:
        run.out.line("Nothing was changed.")
    else:
        cache_report.show_outcome(run.out, report, rows, running, space)
    return Exit.USAGE if stuck else _exit_code(made.rows, mode, bool(problems))


def _apply_and_tidy(run: Invocation, report: Report, apply: Callable[[], None]) -> Space | None:
    before = change.trash_size(report.sites) if report.measures else 0
    apply()
    for problem in change.tidy(report.sites, run.machine.now):
        run.warn(problem)
    if not report.measures:
        return None
    moved = sum(row.size or 0 for row in report.rows if row.action in cache_report.DONE)
    waiting = change.trash_size(report.sites)
    return Space(max(before + moved - waiting, 0), waiting)


def _document(report: Report, problems: list[str], running: list[int] | None) -> dict[str, object]:
    return {
        "entries": msgspec.to_builtins(report.rows),
        "searched": [str(folder) for folder in report.searched],
        "running": running,
        **({"error": "; ".join(problems)} if problems else {}),
    }


def _exit_code(rows: Sequence[Row], mode: Mode, has_problems: bool) -> Exit:
    actions = {row.action for row in rows}
    if has_problems or actions & {Action.REFUSED, Action.FAILED}:
        return Exit.UNFINISHED
    return Exit.CHECK_FAILED if mode.check and Action.PLANNED in actions else Exit.DONE
