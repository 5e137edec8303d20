"""The flags of `check-package`."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import invoked


def check_package(
    target: Annotated[
        Path,
        typer.Argument(
            metavar="[FOLDER | TARBALL]", help="By default the current folder.", show_default=False
        ),
    ] = Path(),
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="VERSION|PROGRAM", help="Load it in this host. Can be repeated."),
    ] = None,
    require_tool: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Fail unless it adds this tool. Can be repeated."),
    ] = None,
    timeout: Annotated[float, flags.timeout_option("When to call it a hang.")] = 30,
    registry: flags.Registry = None,
    allow_host: flags.AllowHost = None,
    output_format: flags.ReportFormat = flags.FindingFormat.TEXT,
) -> None:
    """Check that a package installs, and loads in OpenCode.

    Example: relhyg check-package --require-tool my_tool
    """
    from relhyg.cli.output import package_report
    from relhyg.release.checks import package

    options = package.PackageOptions(
        target, host or [], require_tool or [], timeout, registry, allow_host or []
    )
    with invoked(output_format, ("findings", "hosts", "packages")) as run:
        show_download = functools.partial(package_report.download_progress, run)
        report = package.check(options, run.machine, show_download)
        package_report.show(run, report)
        raise typer.Exit(report.exit_code)
