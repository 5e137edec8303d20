"""Runs `freshness`."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from relhyg import findings
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions, freshness_report
from relhyg.errors import Exit, RelhygError, UsageError
from relhyg.findings import Finding, Severity
from relhyg.freshness import judge, survey
from relhyg.freshness.judge import Report
from relhyg.freshness.project import workspaces
from relhyg.freshness.registries import lookup
from relhyg.repo.checkout import Checkout


class Flags(NamedTuple):
    only: Sequence[str]
    max_minors: int | None
    fail_on: Sequence[str]
    everything: bool
    offline: bool
    refresh: bool
    publish: bool
    registry: str | None
    allowed_hosts: Sequence[str]


def report_on(run: Invocation, path: Path, flags: Flags) -> Exit:
    if flags.offline and (flags.refresh or flags.publish):
        raise UsageError("--offline goes with neither --refresh nor --publish")
    folder = workspaces.locate((run.machine.cwd / path).resolve())
    checkout = Checkout(run.machine, folder)
    report = _judged(run, checkout, folder, flags)
    page = cache(partial(freshness_report.as_markdown, report, flags.everything))
    if run.format == "json":
        run.out.json(freshness_report.as_json(report))
    elif run.format == "markdown":
        run.out.write(page())
    else:
        freshness_report.show(run.out, report, flags.everything)
    if run.format == "github":
        actions.annotate(run, report.findings)
        actions.summarise(run, page())
    actions.set_outputs(run, {"findings": len(report.findings)})
    if flags.publish:
        _publish(run, checkout, folder, page())
    return findings.exit_code(report.findings)


def _judged(run: Invocation, checkout: Checkout, folder: Path, flags: Flags) -> Report:
    settings = checkout.settings.freshness
    mode = lookup.Mode(flags.offline, flags.refresh, settings.deadline)
    options = survey.Options(flags.only or settings.only, flags.registry, flags.allowed_hosts, mode)
    with run.err.progress("Asking the registry") as advance:
        found = survey.survey(checkout, folder, options, advance)
    if flags.offline and found.oldest_answer is not None:
        age = freshness_report.duration(found.oldest_answer)
        found.remarks.append(
            Finding("offline", Severity.NOTICE, f"the oldest cached answer is {age} old")
        )
    max_minors = settings.max_minors if flags.max_minors is None else flags.max_minors
    return judge.judge(
        found, judge.Policy(max_minors, flags.fail_on or settings.fail_on, settings.ignore)
    )


def _publish(run: Invocation, checkout: Checkout, folder: Path, page: str) -> None:
    from relhyg.freshness import dashboard

    try:
        run.err.paragraph(dashboard.publish(checkout, checkout.relative(folder), page))
    except RelhygError as error:
        run.warn(f"the report was not published: {error}")
