"""One run of a command: the machine it runs on, its two streams, and the error boundary."""

import contextlib
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import typer

from relhyg.cli.output import actions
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
        """Whether a person is there to see a question and to answer it."""
        if sys.stdin is None:
            return False
        return sys.stdin.isatty() and self.err.is_interactive

    def warn(self, message: str) -> None:
        self.err.paragraph(f"warning: {message}", "yellow")

    def complain(self, message: str) -> None:
        self.err.paragraph(f"error: {message}", "red")


@contextlib.contextmanager
def invoked(output_format: str = "text", lists: tuple[str, ...] = ()) -> Iterator[Invocation]:
    """Wraps the body of a command, and turns its errors into a message and an exit code.

    `lists` names the lists in the command's JSON. After an error they are printed empty, so that
    the document keeps its shape.
    """
    out = Terminal(sys.stdout, os.environ)
    err = Terminal(sys.stderr, os.environ)
    run = None
    try:
        # Even this can fail, if the current folder has been deleted.
        run = Invocation(_this_machine(), out, err, output_format)
        yield run
    except (RelhygError, OSError) as error:
        message = describe(error)
        err.paragraph(f"error: {message}", "red")
        if output_format == "json":
            out.json(_error_document(message, lists))
        elif output_format == "github" and run is not None:
            actions.report_error(run, message)
        raise typer.Exit(_exit_code(error)) from None


def _error_document(message: str, lists: tuple[str, ...]) -> dict[str, object]:
    document: dict[str, object] = {key: [] for key in lists}
    document["error"] = message
    return document


def _exit_code(error: RelhygError | OSError) -> Exit:
    if isinstance(error, RelhygError):
        return error.exit_code
    return Exit.UNFINISHED


def _own_cache() -> Path:
    import platformdirs  # It is slow to import, and the release commands never need it.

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
