"""Finds what a host said about each plugin, in its events and its log."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from relhyg.hosts.trial.setup import Seat, Stage
from relhyg.system import process

_MAX_LENGTH = 400
_MAX_LINE = 20_000
_LOG_FIELD = re.compile(r'(?<!\S)([\w.]++)=("(?:[^"\\]|\\.)*+"|\S*+)')
_FATAL_ERROR = re.compile(r"^Error: (.*[^\s:])", re.M)
# OpenCode 2 wraps an error in the types of its effect system.
_WRAPPING = re.compile(r"Cause\(\[(?:Die|Fail)\((.*)\)\]\)", re.S)
_INSTALL_WRAPPING = re.compile(r"NpmInstallFailedError \(cause: (?:\w+: )?(.*)\)", re.S)


class Complaint(NamedTuple):
    text: str
    is_skip: bool = False


def by_seat(stage: Stage, events: Sequence[str], log: str) -> dict[int, Complaint]:
    """Returns the first complaint about each seat that has one."""
    logged = [_fields(line) for line in log.splitlines() if "failed to load plugin" in line]
    found = {}
    for number, seat in enumerate(stage.seats):
        names = _names_of(seat)
        if complaint := _in_events(names, events) or _in_log(names, logged):
            found[number] = complaint
    return found


def dropped_tools(log: str) -> tuple[str, ...]:
    lines = [line for line in log.splitlines() if "Skipping invalid tool registration" in line]
    return tuple(dict.fromkeys(_fields(line).get("name") or "(unnamed)" for line in lines))


def logged_error(log: str) -> str | None:
    """Returns the last error in the log, which often explains a bare HTTP 500."""
    for line in reversed(log.splitlines()):
        if "level=ERROR" in line:
            fields = _fields(line)
            return fields.get("error") or fields.get("cause")
    return None


def last_words(log: str) -> str:
    """Returns why a host gave up. Its last line may only be the end of a long explanation."""
    lines = _FATAL_ERROR.findall(process.without_colour(log)) or log.strip().splitlines()
    return lines[-1][:_MAX_LENGTH] if lines else ""


def tidied(text: str, stage: Stage, seat: Seat) -> str:
    """Returns the telling part of an error, in words that are the same in each trial."""
    lines = [line.strip() for line in text[:_MAX_LINE].splitlines()]
    from_bun = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    if text.startswith("Command failed") and from_bun:
        text = "; ".join(from_bun)
    else:
        text = " ".join(line for line in lines if line and not line.startswith("at "))
    cache = re.escape(str(stage.site.root.real))
    # A key may hold spaces and brackets, so the entry's own path goes first.
    text = re.sub(rf"{re.escape(str(seat.entry))}(?:[/\\]\d+)?[/\\]node_modules[/\\]", "", text)
    text = re.sub(rf"{cache}[/\\]node_modules[/\\]", "", text)
    text = text.replace(str(stage.box.machine.home), "~").replace(
        str(stage.box.folder), "<scratch>"
    )
    text = text.replace(f"Plugin {seat.spec.raw} ", "Plugin ").replace(f": {seat.spec.raw}", "")
    return text if len(text) <= _MAX_LENGTH else f"{text[: _MAX_LENGTH - 3]}..."


def _names_of(seat: Seat) -> set[str]:
    """Each host has its own way of naming a plugin in a message."""
    raw = seat.spec.raw
    return {raw, f"{raw}@latest", str(seat.entry), seat.entry.as_posix()}


def _in_events(names: set[str], events: Sequence[str]) -> Complaint | None:
    for event in events:
        for name in names:
            for action in ("install", "load"):
                start = f"Failed to {action} plugin {name}: "
                if event.startswith(start):
                    return Complaint(event.removeprefix(start))
            start = f"Plugin {name} skipped: "
            if event.startswith(start):
                return Complaint(event.removeprefix(start), is_skip=True)
    return None


def _in_log(names: set[str], logged: Sequence[dict[str, str]]) -> Complaint | None:
    for fields in logged:
        if fields.get("path") in names or fields.get("target") in names:
            return Complaint(_unwrapped(fields.get("cause") or fields.get("error") or ""))
    return None


def _unwrapped(cause: str) -> str:
    for wrapping in (_WRAPPING, _INSTALL_WRAPPING):
        if match := wrapping.fullmatch(cause):
            cause = match[1]
    return cause


def _fields(line: str) -> dict[str, str]:
    """Reads `key=value` and `key="value"`."""
    fields: dict[str, str] = {}
    for key, value in _LOG_FIELD.findall(line[:_MAX_LINE]):
        try:
            fields.setdefault(key, str(json.loads(value)) if value.startswith('"') else value)
        except ValueError:
            fields.setdefault(key, value)
    return fields
