"""The `notes` commands. Each imports its code as it runs, so that the others start quickly."""

import typer

from relhyg.cli.commands.notes import archive, lint, new, preview, update_pr, update_release

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Write release-note fragments, and publish them.\n\nExample: relhyg notes preview",
)
app.command("new")(new.new)
app.command("lint")(lint.lint)
app.command("preview")(preview.preview)
app.command("update-pr")(update_pr.update_pr)
app.command("update-release")(update_release.update_release)
app.command("archive")(archive.archive)
