"""The course of `clean-cache` and `restore`: show the plan, ask, act, and say what changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from relhyg.cache import change, host, plan, purge, restore
from relhyg.cache.entry import Action, Row
from relhyg.cli import cache_report
from relhyg.cli.cache_report import Report, count
from relhyg.cli.invocation import Invocation
from relhyg.errors import Exit


class Mode(NamedTuple):
    dry_run: bool
    check: bool
    yes: bool


def clean(run: Invocation, options: plan.Options, mode: Mode, *, undo: bool) -> Exit:
    made = plan.make(run.machine, options)
    report = Report(run.machine, made.rows, made.sites, "purge", undo)
    code = _carry_out(run, report, made, mode, lambda: purge.apply(made, run.machine, undo=undo))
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
    rows = [step.row for step in made.steps]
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

    question = f"{report.verb.capitalize()} {count(len(rows))}?"
    agreed = not mode.dry_run and not stuck and (not must_ask or run.err.confirm(question))
    leftovers = []
    if agreed:
        apply()
        leftovers = change.tidy(made.sites, run.machine.now)
    elif must_ask and not stuck:
        for row in rows:
            row.settle(Action.KEPT, "you declined")
    for leftover in leftovers:
        run.warn(leftover)

    if run.format == "json":
        run.out.json(_document(report, problems, running))
    elif must_ask and not stuck and not agreed:
        run.out.line("Nothing was changed.")
    else:
        cache_report.show_outcome(run.out, report, rows, running)
    return Exit.USAGE if stuck else _exit_code(made.rows, mode, bool(problems))


def _document(report: Report, problems: list[str], running: list[int]) -> dict[str, object]:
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
