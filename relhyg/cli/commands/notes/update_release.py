"""`relhyg notes update-release`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked
from relhyg.errors import UsageError


def update_release(
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="By default, $TAG_NAME.")
    ] = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Publish the text that the fragments have now.")
    ] = False,
    dry_run: flags.DryRun = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Put the notes into a GitHub Release.

    Example: relhyg notes update-release --tag v1.2.0 --dry-run
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes import publish, targets
    from relhyg.release.notes.gather import NotesProject
    from relhyg.release.notes.pull_finder import PullFinder
    from relhyg.repo.checkout import Checkout
    from relhyg.repo.github import GitHub

    with invoked(output_format, ("targets",)) as run:
        if not tags:
            tags = run.machine.env.get("TAG_NAME", "").split()
        if not tags:
            raise UsageError("no release is named", "pass --tag, or set TAG_NAME")
        checkout = Checkout(run.machine)
        api = GitHub(checkout, writes=not dry_run)
        project = NotesProject(checkout, PullFinder(api).find)
        releases = [targets.release(project, api, tag, corrected=corrected) for tag in tags]

        delay = checkout.settings.notes.read_back_delay
        outcomes = publish.update_each(api, releases, dry_run=dry_run, delay=delay)
        raise typer.Exit(notes_report.published(run, outcomes, dry_run))
