"""The flags that several commands share."""

import math
from enum import StrEnum
from typing import Annotated

import typer


class DataFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class FindingFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    GITHUB = "github"


def _refuse_nan(seconds: float) -> float:
    """`nan` parses as a number, and passes any `min` and `max`."""
    if math.isnan(seconds):
        raise typer.BadParameter("nan is not a number of seconds.")
    return seconds


def timeout_option(help_text: str) -> object:
    return typer.Option(
        "--timeout", metavar="SECONDS", min=1, max=3600, callback=_refuse_nan, help=help_text
    )


ReportFormat = Annotated[FindingFormat, typer.Option("--format", help="How to print the result.")]
Format = Annotated[DataFormat, typer.Option("--format", help="How to print the result.")]
DryRun = Annotated[bool, typer.Option("-n", "--dry-run", help="Show the plan and change nothing.")]
Yes = Annotated[bool, typer.Option("-y", "--yes", help="Do not ask.")]
Registry = Annotated[
    str | None, typer.Option(metavar="URL", help="Ask this registry, not your configured one.")
]
AllowHost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="HOST",
        envvar="RELHYG_ALLOW_HOST",
        help="Let the project's settings send secrets there.",
    ),
]
PluginNames = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="Only these plugins, by name or spec."),
]
HostProgram = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The OpenCode or Kilo that you use, if it is not on PATH."),
]
HostVersion = Annotated[
    str | None, typer.Option(metavar="VERSION", help="Its version, in place of asking it.")
]
LoadTimeout = Annotated[float, timeout_option("How long a plugin may take to load.")]
