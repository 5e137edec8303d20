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
from relhyg.system import known_secrets
from relhyg.system.machine import Machine, environment
from relhyg.system.signals import stop_requests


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
    known_secrets.remember_environment(os.environ)
    out = Terminal(sys.stdout, os.environ)
    err = Terminal(sys.stderr, os.environ)
    run = None
    try:
        stop_requests.allow()
        # Even this can fail, if the current folder has been deleted.
        run = Invocation(_this_machine(), out, err, output_format)
        yield run
    except KeyboardInterrupt:
        if output_format == "json":
            with contextlib.suppress(OSError):  # After SIGHUP the terminal is gone.
                _print_error_document(out, "interrupted", lists)
        raise typer.Exit(Exit.INTERRUPTED) from None
    except (RelhygError, OSError) as error:
        message = describe(error)
        with contextlib.suppress(OSError):  # The exit code and the JSON still tell.
            err.paragraph(f"error: {message}", "red")
        if output_format == "json":
            _print_error_document(out, message, lists)
        elif output_format == "github" and run is not None:
            actions.report_error(run, message)
        raise typer.Exit(_exit_code(error)) from None


def _print_error_document(out: Terminal, message: str, lists: tuple[str, ...]) -> None:
    if out.has_document:
        return  # A second one would make the output invalid JSON.
    document: dict[str, object] = {key: [] for key in lists}
    document["error"] = message
    out.json(document)


def _exit_code(error: RelhygError | OSError) -> Exit:
    if isinstance(error, RelhygError):
        return error.exit_code
    return Exit.UNFINISHED


def _own_cache() -> Path:
    import platformdirs  # It is slow to import, and the release commands never need it.

    return platformdirs.user_cache_path("relhyg", appauthor=False)


def _this_machine() -> Machine:
    return Machine(
        env=environment(os.environ, sys.platform),
        platform=sys.platform,
        home=Path.home(),
        cwd=Path.cwd(),
        now=datetime.now(UTC),
        own_cache=_own_cache,
    )
