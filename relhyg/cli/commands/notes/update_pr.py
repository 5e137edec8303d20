"""`relhyg notes update-pr`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def update_pr(
    base: Annotated[
        str | None,
        typer.Option(metavar="BRANCH", help="The released branch, if it is not checked out."),
    ] = None,
    dry_run: flags.DryRun = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Put the notes into the open release pull requests.

    Example: relhyg notes update-pr --dry-run
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes import publish, targets
    from relhyg.release.notes.gather import NotesProject
    from relhyg.release.notes.pull_finder import PullFinder
    from relhyg.repo.checkout import Checkout
    from relhyg.repo.github import GitHub

    with invoked(output_format, ("targets",)) as run:
        checkout = Checkout(run.machine)
        api = GitHub(checkout, writes=not dry_run)
        project = NotesProject(checkout, PullFinder(api).find)
        pulls, remarks = targets.release_pull_requests(project, api, base)
        notes_report.found_pull_requests(run, pulls, remarks)

        delay = checkout.settings.notes.read_back_delay
        outcomes = publish.update_each(api, pulls, dry_run=dry_run, delay=delay)
        raise typer.Exit(notes_report.published(run, outcomes, dry_run))
