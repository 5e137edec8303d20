"""One run of a command: the machine it runs on, its two streams, and the error boundary."""

import contextlib
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import typer

from relhyg.cli.output.terminal import Terminal
from relhyg.errors import Exit, RelhygError, describe
from relhyg.system.machine import Machine


class Invocation(NamedTuple):
    machine: Machine
    out: Terminal
    err: Terminal
    format: str

    @property
    def can_ask(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and self.err.is_interactive

    def warn(self, message: str) -> None:
        self.err.paragraph(f"warning: {message}", "yellow")

    def complain(self, message: str) -> None:
        self.err.paragraph(f"error: {message}", "red")


@contextlib.contextmanager
def invoked(output_format: str = "text", lists: tuple[str, ...] = ()) -> Iterator[Invocation]:
    """Turns errors into a message and an exit code. `lists` are the keys of the command's JSON."""
    out, err = Terminal(sys.stdout, os.environ), Terminal(sys.stderr, os.environ)
    run = None
    try:
        yield (run := Invocation(_this_machine(), out, err, output_format))
    except (RelhygError, OSError) as error:
        err.paragraph(f"error: {describe(error)}", "red")
        if output_format == "json":
            out.json({**{key: [] for key in lists}, "error": describe(error)})
        elif output_format == "github" and run:
            from relhyg.cli.output import actions

            actions.report_error(run, describe(error))
        code = error.exit_code if isinstance(error, RelhygError) else Exit.UNFINISHED
        raise typer.Exit(code) from None


def _own_cache() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("relhyg", appauthor=False)


def _this_machine() -> Machine:
    return Machine(
        env=dict(os.environ),
        platform=sys.platform,
        home=Path.home(),
        cwd=Path.cwd(),
        now=datetime.now(UTC),
        own_cache=_own_cache,
    )
