"""The `relhyg` command. Each job's code is imported only when its command runs."""

import contextlib
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from relhyg import __version__
from relhyg.cli.output import masking
from relhyg.cli.output.terminal import harmless
from relhyg.errors import Exit, describe
from relhyg.system import process
from relhyg.system.signals import stop_requests

# Each has a module in `commands`, with a function of the same name or `COMMANDS` of its own.
COMMANDS = (
    *("clean-cache", "restore", "trash", "doctor"),
    *("notes", "check-pr", "check-package", "check-release", "freshness"),
)


class _MaskingGroup(TyperGroup):
    """Typer prints a usage error itself, and quotes the argument that was wrong."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = masking.redact(error.message)
            raise


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """Sets up the command that the arguments name, or else all. Each takes a millisecond or two."""
    app = typer.Typer(
        cls=_MaskingGroup,
        callback=relhyg,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    _add_commands(app, "relhyg.cli.commands", COMMANDS, arguments)
    return app


def _add_commands(
    app: typer.Typer, package: str, names: Sequence[str], arguments: Sequence[str]
) -> None:
    inner_arguments: Sequence[str] = ()
    if arguments and arguments[0] in names:
        names, inner_arguments = arguments[:1], arguments[1:]
    for name in names:
        identifier = name.replace("-", "_")
        module = importlib.import_module(f"{package}.{identifier}")
        if hasattr(module, "COMMANDS"):
            group = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=module.HELP)
            _add_commands(group, module.__name__, module.COMMANDS, inner_arguments)
            app.add_typer(group, name=name)
        else:
            app.command(name)(getattr(module, identifier))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"relhyg {__version__}")
        raise typer.Exit


def relhyg(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Release and cache hygiene: get fixes to users, and tell them what changed.

    Example: relhyg clean-cache --dry-run
    """


def run(arguments: list[str]) -> int:
    """Runs one command line and returns its exit code."""
    try:
        build(arguments)(arguments, prog_name="relhyg")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:  # Even the help, or an error, could not be printed.
        _print_last_words(f"error: {harmless(describe(error))}\n")
        return Exit.UNFINISHED
    return Exit.DONE


def main() -> None:
    """The entry point of the program. It sets up the process, runs the command and exits."""
    _restart_in_utf8_mode()
    stop_requests.listen()
    _collect_garbage_rarely()
    _do_without_encoding_detection()
    _replace_closed_streams()
    _write_utf8()

    code: int = Exit.UNFINISHED
    try:
        code = run(sys.argv[1:])
    except Exception:
        import traceback

        # This is a bug. Python's own report of it would not be masked.
        _print_last_words(masking.redact(traceback.format_exc()))
    finally:
        stop_requests.ignore()
        process.kill_all(search=code == Exit.INTERRUPTED)
    # This skips the interpreter's slow teardown, and any thread that still waits for a server.
    # All output has been flushed as it was written.
    os._exit(code)


def _print_last_words(text: str) -> None:
    with contextlib.suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)


def _replace_closed_streams() -> None:
    """Puts the null device in place of each standard stream that relhyg was started without.

    In this order each gets its own number, which the next opened file would otherwise take.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null_device = os.open(os.devnull, os.O_RDWR)
            setattr(sys, name, os.fdopen(null_device, mode))


def _restart_in_utf8_mode() -> None:
    """Git and config files name paths in UTF-8, so names on disk must be read that way too.

    Python does so by itself nearly everywhere. Where the locale says otherwise, only a new
    interpreter can change it.
    """
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _collect_garbage_rarely() -> None:
    """Imports make many objects and no garbage. Looking for some costs a tenth of a short run."""
    gc.freeze()
    gc.set_threshold(200_000)


def _do_without_encoding_detection() -> None:
    """requests loads a detector if it finds one, which is a twentieth of a short run.

    relhyg takes only bytes from requests, so the detector would never be called.
    """
    sys.modules["charset_normalizer"] = None  # type: ignore[assignment]
    warnings.filterwarnings("ignore", "Unable to find acceptable character detection")


def _write_utf8() -> None:
    """Makes the output UTF-8, whatever the locale or Windows' code page says."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
