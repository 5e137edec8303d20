"""`relhyg restore`."""

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def restore(
    names: flags.PluginNames = None,
    dry_run: flags.DryRun = False,
    yes: flags.Yes = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Undo the last purge, or put the named plugins back.

    Example: relhyg restore my-plugin --yes
    """
    from relhyg.cli import cache_changes

    mode = cache_changes.RunMode(dry_run=dry_run, yes=yes)
    with invoked(output_format, cache_changes.JSON_LISTS) as run:
        raise typer.Exit(cache_changes.put_back(run, names or (), mode))
