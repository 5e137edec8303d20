"""The flags of `check-release`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked

LONGEST_WAIT = 6 * 3600  # the longest that GitHub lets a job run


def check_release(
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="TAG", help="Check this release, not the present ones."),
    ] = None,
    wait: Annotated[
        int,
        typer.Option(
            metavar="SECONDS", min=0, max=LONGEST_WAIT, help="Wait for a publish on its way."
        ),
    ] = 0,
    registry: flags.Registry = None,
    allow_host: flags.AllowHost = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Check that each release is tagged, explained and on npm.

    Example: relhyg check-release --wait 120
    """
    from relhyg.cli.output import release_report
    from relhyg.release.checks import shipped
    from relhyg.release.checks.shipped.observe import ReleaseObserver
    from relhyg.release.checks.shipped.publications import Publications
    from relhyg.release.notes.gather import NotesProject
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("findings", "releases")) as run:

        def announce(awaited: str) -> None:
            run.err.paragraph(f"Waiting up to {wait} s for {awaited} to reach the registry ...")

        checkout = Checkout(run.machine)
        publications = Publications(checkout, registry, allow_host or [])
        observer = ReleaseObserver(NotesProject(checkout), publications)
        verdict = shipped.check(observer, tags or [], wait, announce)
        raise typer.Exit(release_report.report(run, verdict))
