"""The flags of `freshness`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


class Failure(StrEnum):
    BEHIND = "behind"
    DEPRECATED = "deprecated"
    UNKNOWN = "unknown"


def freshness(
    path: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="The project, or one of its workspaces.")
    ] = Path(),
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the packages that match.")
    ] = None,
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
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST",
            envvar="RELHYG_ALLOW_HOST",
            help="Let the project's settings send secrets there.",
        ),
    ] = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Report how far the locked dependencies are behind npm.

    Example: relhyg freshness --fail-on deprecated
    """
    from relhyg.cli.commands import freshness_run

    asked = freshness_run.Flags(
        only or [],
        max_minors,
        fail_on or [],
        everything,
        offline,
        refresh,
        publish,
        registry,
        allow_host or [],
    )
    with invoked(output_format, ("findings", "dependencies")) as run:
        raise typer.Exit(freshness_run.report_on(run, path, asked))
