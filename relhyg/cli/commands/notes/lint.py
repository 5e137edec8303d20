"""`relhyg notes lint`."""

from pathlib import Path
from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def lint(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="By default, every pending fragment."),
    ] = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Check fragments, and report by file and line.

    Example: relhyg notes lint docs/releases/pending/faster-start.md
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes.fragments.lint import lint_files
    from relhyg.repo.checkout import Checkout

    with invoked(output_format, ("findings",)) as run:
        findings_by_path = lint_files(Checkout(run.machine), files or [])
        raise typer.Exit(notes_report.linted(run, findings_by_path))
