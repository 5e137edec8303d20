"""`relhyg notes preview`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def preview(
    start: Annotated[
        str | None, typer.Option("--from", metavar="REF", help="By default, the last release.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="REF", help="By default, the working tree.")
    ] = None,
    package: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this package of a monorepo.")
    ] = None,
    by_release: Annotated[
        bool, typer.Option("--by-release", help="A heading for each release since --from, or ever.")
    ] = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Print the next release's notes, or a past one's.

    Example: relhyg notes preview --to v1.2.0
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes.gather import NotesProject
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("fragments",)) as run:
        project = NotesProject(Checkout(run.machine))
        if by_release:
            releases = project.by_release(start, end, package)
            raise typer.Exit(notes_report.previewed_by_release(run, releases, start, end))
        notes = project.preview(start, end, package)
        raise typer.Exit(notes_report.previewed(run, notes, end))
