"""`relhyg clean-cache`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def clean_cache(
    names: flags.PluginNames = None,
    dry_run: flags.DryRun = False,
    check: Annotated[
        bool, typer.Option("--check", help="A dry run that exits 1 if there is something to purge.")
    ] = False,
    yes: flags.Yes = False,
    force: Annotated[
        bool, typer.Option("--force", help="Purge the named plugins without asking the registry.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Also purge what no known project uses, and leftovers.")
    ] = False,
    reinstall: Annotated[
        bool,
        typer.Option("--reinstall", help="Install the updates now with npm, and swap them in."),
    ] = False,
    no_undo: Annotated[
        bool, typer.Option("--no-undo", help="Delete at once, keeping nothing for `restore`.")
    ] = False,
    registry: flags.Registry = None,
    host_version: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="OpenCode's version, if relhyg has it wrong."),
    ] = None,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Purge OpenCode's stale and broken plugins.

    Example: relhyg clean-cache --dry-run
    """
    from relhyg.cache.options import CleanOptions
    from relhyg.cli import cache_changes

    options = CleanOptions(
        names or (), force, registry, host_version, prune, reinstall, undo=not no_undo
    )
    mode = cache_changes.RunMode(dry_run=dry_run or check, check=check, yes=yes)
    with invoked(output_format, cache_changes.JSON_LISTS) as run:
        raise typer.Exit(cache_changes.clean(run, options, mode))
