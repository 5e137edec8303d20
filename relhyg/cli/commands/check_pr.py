"""The flags of `check-pr`."""

from pathlib import Path
from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def check_pr(
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="By default the event's base, or main.")
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The PR's title.")] = None,
    body_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The PR's description; - is standard input.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="LOGIN", help="The PR's author.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A label on the PR.")
    ] = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Check this branch's commits against the release rules.

    Example: relhyg check-pr --base main --title "fix: stop the crash"
    """
    from relhyg import findings
    from relhyg.cli.output import formats
    from relhyg.release.checks import pull_request
    from relhyg.release.checks.pull_request import pull
    from relhyg.repo.checkout import Checkout

    pull_flags = pull.PullFlags(base, title, body_file, author, label or [])
    with invoked(output_format, ("findings",)) as run:
        checkout = Checkout(run.machine)
        found = pull_request.check(checkout, pull.read(run.machine, pull_flags))
        formats.report(run, "Pull request checks", found, "No check failed.")
        raise typer.Exit(findings.exit_code(found))
