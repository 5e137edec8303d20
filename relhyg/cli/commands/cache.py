"""The flags of `clean-cache` and `restore`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked

_LISTS = ("entries", "searched")
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="Only these plugins, by name or spec."),
]


def clean_cache(
    names: Names = None,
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
    from relhyg.cache.plan import Options
    from relhyg.cli.commands import cache_run

    options = Options(names or (), force, registry, host_version, prune, reinstall)
    with invoked(output_format, _LISTS) as run:
        mode = cache_run.Mode(dry_run=dry_run or check, check=check, yes=yes)
        raise typer.Exit(cache_run.clean(run, options, mode, undo=not no_undo))


def restore(
    names: Names = None,
    dry_run: flags.DryRun = False,
    yes: flags.Yes = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Undo the last purge, or put the named plugins back.

    Example: relhyg restore my-plugin --yes
    """
    from relhyg.cli.commands import cache_run

    with invoked(output_format, _LISTS) as run:
        mode = cache_run.Mode(dry_run=dry_run, check=False, yes=yes)
        raise typer.Exit(cache_run.restore_last(run, names or (), mode))
