"""All printing and prompting. Secrets are masked, and outside text cannot steer a terminal."""

import contextlib
import errno
import json
import os
import re
import shutil
import stat
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TextIO

from relhyg.cli.output import masking
from relhyg.system import files

SCHEMA = 1
_COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_BAR_WIDTH = 20
_COLUMN_GAP = 2

# Control characters, characters that break or reorder a line, and lone surrogates. These
# patterns are slow to compile, so that waits until some text needs them.
_UNSAFE_BEYOND_ASCII = r"\x80-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE = rf"[\x00-\x1f\x7f{_UNSAFE_BEYOND_ASCII}]"
# A page of several lines keeps its tabs and line feeds.
_UNSAFE_IN_PAGE = rf"[\x00-\x08\x0b-\x1f\x7f{_UNSAFE_BEYOND_ASCII}]"
# A GitHub Actions runner obeys a line that starts with `::`, and `##[` anywhere in a line.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")


class Text(NamedTuple):
    text: str
    style: str = ""  # a key of _COLOURS
    link: str | None = None  # the web page that a click on it opens, in terminals that can


def harmless(text: str) -> str:
    """Masks secrets, and spells out the characters that a terminal would act on."""
    text = masking.redact(text)
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, _spelled_out, text)


def _spelled_out(match: re.Match[str]) -> str:
    """Returns the matched character as Python's escape sequence for it."""
    return ascii(match[0]).strip("'")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Returns a count with its noun, such as `1 file` or `1,200 files`."""
    if count == 1:
        return f"1 {noun}"
    if not plural:
        plural = f"{noun}s"
    return f"{count:,} {plural}"


def width_of(text: str) -> int:
    """Returns the number of columns that the text takes up in a terminal."""
    width = len(text)
    if text.isascii():
        return width
    for character in text:
        if unicodedata.east_asian_width(character) in ("W", "F"):  # wide or full-width
            width += 1
        if unicodedata.combining(character):
            width -= 1
    return width


def aligned(rows: Sequence[Sequence[Text]], widest: int = 40) -> Iterator[list[Text]]:
    """Pads cells into columns.

    A cell that is wider than `widest` does not widen its column. It only shifts the rest of its
    own row.
    """
    cell_widths = []
    for row in rows:
        cell_widths.append([width_of(harmless(cell.text)) for cell in row])

    column_widths = []
    for column in zip(*cell_widths, strict=True):
        fitting = [width for width in column if width <= widest]
        column_widths.append(max(fitting, default=0))

    for row, widths in zip(rows, cell_widths, strict=True):
        line = []
        for cell, width, column_width in zip(row, widths, column_widths, strict=True):
            line.append(cell)
            line.append(_padding(width, column_width))
        yield line


def _padding(cell_width: int, column_width: int) -> Text:
    if cell_width == 0 and column_width == 0:
        return Text("")  # An empty column leaves no gap.
    missing = max(column_width - cell_width, 0)
    return Text(" " * (missing + _COLUMN_GAP))


class Terminal:
    """One output stream, which may also be a file or a pipe."""

    def __init__(self, stream: TextIO, env: Mapping[str, str]) -> None:
        self._stream = stream
        self.has_document = False
        self.is_interactive = stream.isatty()
        self.width: int | None = None
        if self.is_interactive or "COLUMNS" in env:
            self.width = shutil.get_terminal_size().columns
        self._uses_colour = _should_use_colour(env, self.is_interactive)
        self._is_read_by_runner = env.get("GITHUB_ACTIONS") == "true" and not _is_file(stream)

    def line(self, *parts: Text | str) -> None:
        """Prints the parts as one line, made harmless."""
        text = "".join(self._paint(part) for part in parts).rstrip(" ")
        # An invisible character splits whatever a runner would take for a command.
        text = _RUNNER_COMMAND.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
        self.write(f"{text}\n")

    def paragraph(self, text: str, style: str = "", indent: int = 0) -> None:
        """Prints the text, wrapped to the terminal's width if that is known."""
        # Masking comes first, as it would miss a secret that wrapping has split.
        text = harmless(text)
        if self.width:
            room = max(self.width - indent - 1, 20)
            lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
        else:
            lines = [text]
        for line in lines:
            self.line(" " * indent, Text(line, style))

    def quote(self, text: str) -> None:
        """Prints a page as it will be published, so only known secrets are masked."""
        if not files.is_plain_ascii(text):
            text = text.replace("\r\n", "\n")
            text = re.sub(_UNSAFE_IN_PAGE, _spelled_out, text)
        text = text.removesuffix("\n")
        if self._is_read_by_runner:
            text = _with_runner_commands_off(text)
        self.write(f"{text}\n")

    def json(self, document: Mapping[str, object], verbatim: bool = False) -> None:
        """Prints a JSON document with its schema number.

        If it is `verbatim`, only known secrets are masked, and addresses stay as written.
        """
        mask = masking.redact_known if verbatim else masking.redact
        whole = masking.redact_json({"schema": SCHEMA, **document}, mask)
        text = json.dumps(whole, indent=2)
        # A JSON reader sees the same string, and a runner sees no command.
        text = text.replace("##[", "#\\u0023[")
        self.has_document = True
        self._send(f"{text}\n")

    @contextlib.contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Shows a progress bar on a terminal, and erases it at the end.

        The function that it yields takes the count done and the total.
        """
        shown = ""

        def advance(done: int, total: int) -> None:
            nonlocal shown
            if not self.is_interactive:
                return
            filled = "#" * (_BAR_WIDTH * done // total)
            shown = f"{label} [{filled.ljust(_BAR_WIDTH)}] {done}/{total}"
            self.write(f"\r{shown}")

        try:
            yield advance
        finally:
            if shown:
                blanks = " " * len(shown)
                self.write(f"\r{blanks}\r")

    def confirm(self, question: str) -> bool:
        self.write(f"{question} [y/N] ")
        answer = sys.stdin.readline().strip().lower()
        return answer in ("y", "yes")

    def write(self, text: str) -> None:
        """Prints the text with known secrets masked. The caller must have made the rest safe."""
        self._send(masking.redact_known(text))

    def _send(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            # All later output goes to the null device, so that the stream fails only once.
            null_device = os.open(os.devnull, os.O_WRONLY)
            os.dup2(null_device, self._stream.fileno())
            # A reader such as `head` may close the pipe, which Windows reports as EINVAL.
            # The work and its exit code still count then.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise

    def _paint(self, part: Text | str) -> str:
        if isinstance(part, str):
            return harmless(part)
        text = harmless(part.text)
        if part.link and self._uses_colour and self.is_interactive:
            text = f"\x1b]8;;{harmless(part.link)}\x1b\\{text}\x1b]8;;\x1b\\"
        if self._uses_colour and part.style and text:
            return f"\x1b[{_COLOURS[part.style]}m{text}\x1b[0m"
        return text


def _should_use_colour(env: Mapping[str, str], is_interactive: bool) -> bool:
    if env.get("NO_COLOR") or env.get("TERM") == "dumb":
        return False
    if env.get("FORCE_COLOR", "") not in ("", "0", "false"):
        return True
    if not is_interactive:
        return False
    if sys.platform == "win32":
        # Windows' old console prints the codes as they are. Newer terminals set one of these.
        return "WT_SESSION" in env or "TERM_PROGRAM" in env
    return True


def _is_file(stream: TextIO) -> bool:
    try:
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def _with_runner_commands_off(text: str) -> str:
    """If the text holds a runner command, wraps it in lines that make the runner ignore it."""
    if not any(_RUNNER_COMMAND.search(line) for line in text.split("\n")):
        return text
    token = os.urandom(16).hex()
    return f"::stop-commands::{token}\n{text}\n::{token}::"
