"""The text that `clean-cache` and `restore` print."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import change
from relhyg.cache.entry import Action, Row, State
from relhyg.cache.safety import trash
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted
from relhyg.hosts.layouts import Site
from relhyg.system import files
from relhyg.system.machine import Machine

_STYLES = {
    State.BROKEN: "red",
    State.STALE: "yellow",
    State.UNKNOWN: "red",
    State.HELD: "cyan",
    State.PINNED: "cyan",
    State.CURRENT: "green",
}


DONE = (Action.PURGED, Action.REINSTALLED, Action.RESTORED)


class Space(NamedTuple):
    bytes_freed: int
    bytes_in_trash: int


class Report(NamedTuple):
    machine: Machine
    rows: Sequence[Row]
    sites: Sequence[Site]
    verb: str
    undo: bool
    installs: Collection[str] = ()  # the paths of the entries to reinstall
    measures: bool = False

    def verb_for(self, row: Row) -> str:
        return "reinstall" if row.path in self.installs else self.verb

    def intent(self, rows: Sequence[Row]) -> str:
        verbs = Counter(map(self.verb_for, rows))
        words = " and ".join(f"{verb} {count(number)}" for verb, number in verbs.items())
        return (
            f"{words} ({files.size(sum(row.size or 0 for row in rows))})"
            if self.measures
            else words
        )

    @property
    def searched(self) -> list[Path]:
        if self.verb == "restore":
            return [root.given / trash.FOLDER for root in change.roots(self.sites)]
        return [site.path() for site in self.sites]

    def short(self, text: object) -> str:
        home = re.escape(os.path.join(self.machine.home, ""))
        return re.sub(rf"(?<![^\s(]){home}", lambda _: f"~{os.sep}", str(text))


def count(number: int) -> str:
    return counted(number, "entry", "entries")


def show_plan(out: Terminal, report: Report, running: Sequence[int] | None) -> None:
    if not report.rows:
        nothing = "Nothing to restore" if report.verb == "restore" else "No cached plugin found"
        out.line(f"{nothing}. Looked in:")
        for folder in report.searched:
            out.line("  ", report.short(folder))
        return
    table = list(zip(report.rows, aligned([_cells(r, report) for r in report.rows]), strict=True))
    for site in report.sites:
        here = [(row, cells) for row, cells in table if row.layout == site.layout]
        if here:
            out.line(Text(report.short(site.path()), "bold"))
        for row, cells in here:
            out.line("  ", *cells)
            if _needs_reason(row, report):
                out.paragraph(report.short(row.reason), "dim", indent=6)
    out.line()
    if any(row.action is Action.PLANNED for row in report.rows):
        idle = "OpenCode may be running." if running is None else "OpenCode is not running."
        ids = ", ".join(map(str, running or ()))
        out.line(f"OpenCode is running (process {ids})." if ids else idle)


def show_outcome(
    out: Terminal,
    report: Report,
    tried: Sequence[Row],
    running: Sequence[int] | None,
    space: Space | None,
) -> None:
    done = [row for row in tried if row.action in DONE]
    for row in done:
        versions = _versions(row, report)
        out.line(
            Text(row.action.capitalize(), "green"), f" {row.spec}", versions and f": {versions}"
        )
    for row in tried:
        if row not in done and row.action is not Action.PLANNED:
            out.paragraph(
                f"Did not {report.verb_for(row)} {row.spec}: {report.short(row.reason)}", "red"
            )
    if done:
        if step := _next_step(report, done, running):
            out.paragraph(step, "bold")
        if report.undo:
            out.line(f"To undo, run `relhyg restore` within {trash.KEEP.days} days.")
    elif planned := [row for row in tried if row.action is Action.PLANNED]:
        out.line(f"Would {report.intent(planned)}. Nothing was changed.")
    elif tried or any(row.action is Action.REFUSED for row in report.rows):
        out.line("Nothing was changed.")
    elif report.rows:
        unknown = sum(row.state in (State.UNKNOWN, State.BROKEN) for row in report.rows)
        doubt = f", but {count(unknown)} could not be checked or repaired" if unknown else ""
        out.line(f"Nothing to {report.verb}{doubt}.")
    if space and any(space):
        freed, waiting = map(files.size, space)
        days = f"waits in the trash for up to {trash.KEEP.days} days"
        out.paragraph(f"Freed now: {freed}." + f" {waiting} {days}." * bool(space.bytes_in_trash))


def _cells(row: Row, report: Report) -> list[Text]:
    marks = {Action.PLANNED: Text(report.verb_for(row), "bold"), Action.KEPT: Text("keep", "dim")}
    return [
        marks.get(row.action, Text(row.action, "red")),
        Text(row.state, _STYLES.get(row.state, "dim")),
        Text(row.spec),
        Text(_versions(row, report) if row.action is not Action.KEPT else row.version or ""),
        Text("" if row.size is None else files.size(row.size), "dim"),
    ]


def _versions(row: Row, report: Report) -> str:
    if row.state is State.UNUSED:
        return row.version or ""
    version = row.version or "unknown version"
    return f"{version} -> {row.target}" if row.target and report.verb == "purge" else version


def _needs_reason(row: Row, report: Report) -> bool:
    obvious = row.state in (State.STALE, State.CURRENT, State.OTHER)
    return not obvious or row.action is Action.REFUSED or report.verb == "restore"


def _next_step(report: Report, done: Sequence[Row], running: Sequence[int] | None) -> str:
    actions = {row.action for row in done if row.state is not State.UNUSED}
    goals = {Action.PURGED: "install the fresh versions", Action.RESTORED: "load what was restored"}
    if not actions:
        return ""
    goal = next((goals[each] for each in actions if each in goals), "load the new versions")
    has_service = running and any(row.layout == "npm" for row in done)
    return f"Restart OpenCode to {goal}" + (
        ", with `opencode service restart` for its background service." if has_service else "."
    )
