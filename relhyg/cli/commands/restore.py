"""`relhyg restore`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def restore(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME | NAME@VERSION]...", help="Only these plugins."),
    ] = None,
    dry_run: flags.DryRun = False,
    yes: flags.Yes = False,
    host_program: flags.HostProgram = None,
    host_version: flags.HostVersion = None,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Undo the last clean-cache, or put the named plugins back.

    Example: relhyg restore my-plugin --yes
    """
    from relhyg.cli import cache_changes
    from relhyg.hosts.installed import HostFlags

    host = HostFlags(host_program, host_version)
    mode = cache_changes.RunMode(dry_run=dry_run, yes=yes)
    with invoked(output_format, cache_changes.JSON_LISTS) as run:
        raise typer.Exit(cache_changes.put_back(run, names or (), host, mode))
