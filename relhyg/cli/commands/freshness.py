"""The `freshness` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from relhyg import findings
from relhyg.cli import flags
from relhyg.cli.invocation import invoked
from relhyg.errors import RelhygError, UsageError


class Failure(StrEnum):
    BEHIND = "behind"
    DEPRECATED = "deprecated"
    UNKNOWN = "unknown"
    VULNERABLE = "vulnerable"


def freshness(
    path: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="The project, or one of its workspaces.")
    ] = Path(),
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the packages that match.")
    ] = None,
    prod: Annotated[bool, typer.Option("--prod", help="Only what ships to users.")] = False,
    max_minors: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            envvar="RELHYG_MAX_MINORS",
            help="Report what is more minor versions behind (5).",
        ),
    ] = None,
    fail_on: Annotated[
        list[Failure] | None,
        typer.Option(envvar="RELHYG_FAIL_ON", help="Exit 1 on these findings."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List current and local ones too.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use cached answers of any age.")
    ] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Revalidate cached answers now.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Keep a PR comment or a dashboard issue up to date.")
    ] = False,
    registry: flags.Registry = None,
    allow_host: flags.AllowHost = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Report outdated, deprecated and vulnerable dependencies.

    Example: relhyg freshness --prod --fail-on vulnerable
    """
    from relhyg.cli.output import freshness_markdown, freshness_report
    from relhyg.freshness.judge import FreshnessPolicy, judge
    from relhyg.freshness.project import workspaces
    from relhyg.freshness.registries.lookup import LookupMode
    from relhyg.freshness.survey import SurveyRequest, survey
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("findings", "dependencies")) as run:
        if offline and (refresh or publish):
            raise UsageError("--offline goes with neither --refresh nor --publish")
        folder = workspaces.locate((run.machine.cwd / path).resolve())
        checkout = Checkout(run.machine, folder)
        settings = checkout.settings.freshness
        request = SurveyRequest(
            folder=folder,
            only=only or settings.only,
            registry=registry,
            allowed_hosts=allow_host or [],
            mode=LookupMode(offline, refresh, settings.deadline),
            runtime_only=prod,
        )
        policy = FreshnessPolicy(
            max_minors=settings.max_minors if max_minors is None else max_minors,
            fail_on=fail_on or settings.fail_on,
            ignore=settings.ignore,
        )

        with run.err.progress("Asking the registry") as on_progress:
            surveyed = survey(checkout, request, on_progress)
        report = judge(surveyed, policy)
        freshness_report.show(run, report, everything)

        if publish:
            from relhyg.freshness import dashboard  # It loads requests, which is slow.

            page = freshness_markdown.page(report, everything)
            try:
                run.err.paragraph(dashboard.publish(checkout, checkout.relative(folder), page))
            except RelhygError as error:
                run.warn(f"the report was not published: {error}")
        raise typer.Exit(findings.exit_code(report.findings))
