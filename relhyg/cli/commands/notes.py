"""The flags of the `notes` commands."""

from pathlib import Path
from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Write release-note fragments, and publish them.\n\nExample: relhyg notes preview",
)


@app.command()
def new(
    slug: Annotated[str, typer.Argument(metavar="SLUG", help="The file's name, without .md.")],
    title: Annotated[str | None, typer.Option(metavar="T", help="Its heading.")] = None,
    kind: Annotated[
        str | None, typer.Option("--type", metavar="T", help="breaking, feature, fix or other.")
    ] = None,
) -> None:
    """Start a fragment from the template.

    Example: relhyg notes new faster-start --type feature
    """
    from relhyg.cli.commands import lint_run

    with invoked() as run:
        lint_run.new(run, slug, title, kind)


@app.command()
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
    from relhyg.cli.commands import lint_run

    with invoked(output_format, ("findings",)) as run:
        raise typer.Exit(lint_run.lint_files(run, files or []))


@app.command()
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
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Print the next release's notes, or a past one's.

    Example: relhyg notes preview --to v1.2.0
    """
    from relhyg.cli.commands import notes_run

    with invoked(output_format, ("fragments",)) as run:
        raise typer.Exit(notes_run.preview(run, start, end, package))


@app.command()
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
    from relhyg.cli.commands import publish_run

    with invoked(output_format, ("targets",)) as run:
        raise typer.Exit(publish_run.update_pr(run, base, dry_run))


@app.command()
def update_release(
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="By default, $TAG_NAME.")
    ] = None,
    dry_run: flags.DryRun = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Put the notes into a GitHub Release.

    Example: relhyg notes update-release --tag v1.2.0 --dry-run
    """
    from relhyg.cli.commands import publish_run

    with invoked(output_format, ("targets",)) as run:
        raise typer.Exit(publish_run.update_releases(run, tag or [], dry_run))


@app.command()
def archive(
    dry_run: flags.DryRun = False, output_format: flags.Format = flags.DataFormat.TEXT
) -> None:
    """Move released fragments to docs/releases/TAG/.

    Example: relhyg notes archive --dry-run
    """
    from relhyg.cli.commands import notes_run

    with invoked(output_format, ("moves",)) as run:
        raise typer.Exit(notes_run.archive_released(run, dry_run))
