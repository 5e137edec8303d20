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
    from relhyg.release.notes import archive as archiving
    from relhyg.release.notes.gather import NotesProject
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("moves", "created")) as run:
        checkout = Checkout(run.machine)
        released = archiving.observe(NotesProject(checkout))
        moves = [archiving.decide(fragment) for fragment in released]
        keep_files = archiving.missing_keep_files(checkout, moves)
        if not dry_run:
            archiving.create_keep_files(checkout, keep_files)
        outcomes = [archiving.apply(checkout, move, dry_run=dry_run) for move in moves]
        raise typer.Exit(notes_report.archived(run, outcomes, keep_files, dry_run))
