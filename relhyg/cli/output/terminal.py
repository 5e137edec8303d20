"""All printing and prompting. Outside text stays text, and secrets stay out."""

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

from relhyg.system import files

SCHEMA = 1
_COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Control characters, and those that reorder or break a line.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_PAGE = re.compile(_UNSAFE.pattern.replace(r"\x00-", r"\x00-\x08\x0b-"))
# In folder names an address has lost a slash, and on Windows its colon and question mark too.
_LOGIN = re.compile(r"((?:https?|ssh|git)[:_][/\\]{1,2})(?!git@)[^/\\@\s]+@", re.I)
_SECRET_QUERY = re.compile(
    r"([?&_](?:\w*token|\w*key|sig|signature|secret|password|auth)=)[^&#\s]+", re.I
)
# A GitHub Actions runner obeys these in a step's output.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")


class Text(NamedTuple):
    text: str
    style: str = ""


def redact(text: str) -> str:
    return _SECRET_QUERY.sub(r"\1***", _LOGIN.sub(r"\1***@", text))


def harmless(text: str) -> str:
    return _UNSAFE.sub(_spelled_out, redact(text))


def _spelled_out(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(bool(unicodedata.combining(char)) for char in text)


def aligned(rows: Sequence[Sequence[Text]], widest: int = 40) -> Iterator[list[Text]]:
    """Pads cells into columns. An overlong cell pushes its own row and no other."""
    widths = [[width_of(harmless(cell.text)) for cell in row] for row in rows]
    columns = [max((w for w in c if w <= widest), default=0) for c in zip(*widths, strict=True)]
    for row, used in zip(rows, widths, strict=True):
        line = []
        for cell, width, column in zip(row, used, columns, strict=True):
            line += [cell, Text(" " * (max(column - width, 0) + (2 if column or width else 0)))]
        yield line


class Terminal:
    def __init__(self, stream: TextIO, env: Mapping[str, str]) -> None:
        self._stream = stream
        self.is_interactive = stream.isatty()
        is_sized = self.is_interactive or "COLUMNS" in env
        self.width = shutil.get_terminal_size().columns if is_sized else None
        # Windows' old console shows the codes as they are; its successors set one of these.
        capable = sys.platform != "win32" or bool({"WT_SESSION", "TERM_PROGRAM"} & env.keys())
        wanted = not env.get("NO_COLOR") and env.get("TERM") != "dumb"
        is_forced = env.get("FORCE_COLOR", "0") not in ("", "0", "false")
        self._colour = wanted and (is_forced or (self.is_interactive and capable))
        self._is_logged = env.get("GITHUB_ACTIONS") == "true" and _is_pipe(stream)

    def line(self, *parts: Text | str) -> None:
        painted = (self._paint(Text(p) if isinstance(p, str) else p) for p in parts)
        text = "".join(painted).rstrip(" ")
        self.write(_RUNNER_COMMAND.sub("\\g<0>\N{ZERO WIDTH SPACE}", text) + "\n")

    def paragraph(self, text: str, style: str = "", indent: int = 0) -> None:
        lines = [harmless(text)]
        if self.width:
            room = max(self.width - indent - 1, 20)
            lines = textwrap.wrap(lines[0], room, break_long_words=False, break_on_hyphens=False)
        for line in lines:
            self.line(" " * indent, Text(line, style))

    def quote(self, text: str) -> None:
        """Lines of a published page: not redacted, and no commands to a runner that logs them."""
        if not files.is_plain_ascii(text):
            text = _UNSAFE_IN_PAGE.sub(_spelled_out, text.replace("\r\n", "\n"))
        text = text.removesuffix("\n")
        if self._is_logged and any(map(_RUNNER_COMMAND.search, text.split("\n"))):
            token = os.urandom(16).hex()
            text = f"::stop-commands::{token}\n{text}\n::{token}::"
        self.write(f"{text}\n")

    def json(self, document: Mapping[str, object], verbatim: bool = False) -> None:
        whole = {"schema": SCHEMA, **document}
        text = json.dumps(whole if verbatim else _redacted(whole), indent=2)
        self.write(text.replace("##[", "#\\u0023[") + "\n")

    @contextlib.contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """A bar on a terminal, given the count done and the total. It leaves no trace."""
        shown = ""

        def advance(done: int, total: int) -> None:
            nonlocal shown
            if self.is_interactive:
                shown = f"{label} [{'#' * (20 * done // total):20}] {done}/{total}"
                self.write(f"\r{shown}")

        try:
            yield advance
        finally:
            self.write(shown and f"\r{' ' * len(shown)}\r")

    def confirm(self, question: str) -> bool:
        self.write(f"{question} [y/N] ")
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def write(self, text: str) -> None:
        """For text that is already safe."""
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            # If the reader has merely seen enough, the work and its exit code still count.
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows' word.
                raise

    def _paint(self, part: Text) -> str:
        text = harmless(part.text)
        if self._colour and part.style and text:
            return f"\x1b[{_COLOURS[part.style]}m{text}\x1b[0m"
        return text


def _is_pipe(stream: TextIO) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return True


def _redacted(value: object) -> object:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    return [_redacted(item) for item in value] if isinstance(value, list) else value
