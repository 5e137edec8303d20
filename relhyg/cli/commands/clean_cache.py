"""`relhyg clean-cache`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def clean_cache(
    names: flags.PluginNames = None,
    dry_run: flags.DryRun = False,
    check: Annotated[
        bool, typer.Option("--check", help="A dry run that exits 1 if there is something to do.")
    ] = False,
    yes: flags.Yes = False,
    force: Annotated[
        bool, typer.Option("--force", help="Purge the named plugins without asking the registry.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Also purge the copies that nothing loads.")
    ] = False,
    reinstall: Annotated[
        bool | None,
        typer.Option(
            "--reinstall/--no-reinstall",
            help="Insist on installing each update first, or purge without trying it.",
            show_default=False,
        ),
    ] = None,
    no_undo: Annotated[
        bool, typer.Option("--no-undo", help="Delete at once, keeping nothing for `restore`.")
    ] = False,
    registry: flags.Registry = None,
    host_program: flags.HostProgram = None,
    host_version: flags.HostVersion = None,
    timeout: flags.LoadTimeout = 30,
    quiet: Annotated[
        bool, typer.Option("-q", "--quiet", help="Print only changes and failures.")
    ] = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Update and repair plugins, trying each update first.

    Example: relhyg clean-cache --dry-run
    """
    from relhyg.cache.options import CleanOptions
    from relhyg.cli import cache_changes
    from relhyg.hosts.installed import HostFlags

    is_quiet = quiet and output_format is flags.DataFormat.TEXT
    options = CleanOptions(
        names=names or (),
        force=force,
        registry=registry,
        host=HostFlags(host_program, host_version),
        prune=prune,
        reinstall=reinstall,
        undo=not no_undo,
        timeout=timeout,
        advise=not is_quiet,
    )
    mode = cache_changes.RunMode(dry_run=dry_run or check, check=check, yes=yes, quiet=quiet)
    with invoked(output_format, cache_changes.JSON_LISTS) as run:
        raise typer.Exit(cache_changes.clean(run, options, mode))
