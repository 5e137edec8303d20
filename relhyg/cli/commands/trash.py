"""`relhyg trash`."""

from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def trash(
    empty: Annotated[bool, typer.Option("--empty", help="Delete every copy for good.")] = False,
    yes: flags.Yes = False,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """List the replaced plugins, or delete them for good.

    Example: relhyg trash --empty
    """
    from relhyg.cli import trash_changes

    with invoked(output_format, ("entries", "searched")) as run:
        if empty:
            raise typer.Exit(trash_changes.empty(run, yes))
        raise typer.Exit(trash_changes.show(run))
