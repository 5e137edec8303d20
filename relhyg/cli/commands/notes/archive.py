"""`relhyg notes archive`."""

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def archive(
    dry_run: flags.DryRun = False, output_format: flags.Format = flags.DataFormat.TEXT
) -> None:
    """Move released fragments to docs/releases/TAG/.

    Example: relhyg notes archive --dry-run
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes.archive import apply, decide, observe
    from relhyg.release.notes.gather import NotesProject
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("moves",)) as run:
        checkout = Checkout(run.machine)
        released = observe(NotesProject(checkout))
        moves = [decide(fragment) for fragment in released]
        outcomes = [apply(checkout, move, dry_run=dry_run) for move in moves]
        raise typer.Exit(notes_report.archived(run, outcomes, dry_run))
