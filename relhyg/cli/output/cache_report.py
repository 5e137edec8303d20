"""What `clean-cache` and `restore` print, as text and as JSON."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.items import Action, Item, Outcome, Outcomes, State
from relhyg.cache.safety import trash
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Site
from relhyg.system import files

_STYLES = {
    State.BROKEN: "red",
    State.STALE: "yellow",
    State.UNKNOWN: "red",
    State.HELD: "cyan",
    State.PINNED: "cyan",
    State.CURRENT: "green",
}
_SPEAK_FOR_THEMSELVES = (State.STALE, State.CURRENT, State.OTHER)


class Space(NamedTuple):
    bytes_freed: int
    bytes_in_trash: int


class CacheReport(NamedTuple):
    verb: str  # purge or restore
    items: Sequence[Item]
    sites: Sequence[Site]
    problems: Sequence[str]
    home: Path
    can_undo: bool = False
    measures: bool = False
    running: Mapping[Host, list[int] | None] = {}  # for each host with something to change
    outcomes: Outcomes = {}
    space: Space | None = None

    @property
    def planned(self) -> list[Item]:
        return [item for item in self.items if item.is_planned]

    @property
    def changed(self) -> list[Item]:
        return [item for item in self.items if self.outcome_of(item).action.is_a_change]

    @property
    def searched(self) -> list[Path]:
        if self.verb == "restore":
            return [root.given / trash.FOLDER for root in trash.roots_of(self.sites)]
        return [site.path() for site in self.sites]

    def outcome_of(self, item: Item) -> Outcome:
        return self.outcomes.get(item.subject.path, item.expected)

    def target_of(self, item: Item) -> str | None:
        return self.outcome_of(item).installed or item.verdict.target

    def reason_of(self, item: Item) -> str:
        parts = [item.verdict.reason, item.expected.note]
        if outcome := self.outcomes.get(item.subject.path):
            parts.append(outcome.note)
        return "; ".join(filter(None, parts))

    def short(self, text: object) -> str:
        """Writes the home folder as `~`."""
        home = re.escape(os.path.join(self.home, ""))
        return re.sub(rf"(?<![^\s(]){home}", lambda _: f"~{os.sep}", str(text))


def count(number: int) -> str:
    return counted(number, "entry", "entries")


def as_json(report: CacheReport) -> dict[str, object]:
    document: dict[str, object] = {
        "entries": [_entry_as_json(item, report) for item in report.items],
        "searched": [str(folder) for folder in report.searched],
        "running": _all_process_ids(report),
    }
    if report.problems:
        document["error"] = "; ".join(report.problems)
    if report.space:
        document |= report.space._asdict()
    return document


def _entry_as_json(item: Item, report: CacheReport) -> dict[str, object]:
    subject = item.subject
    return {
        "name": subject.name,
        "spec": subject.spec,
        "host": subject.site.host.name,
        "layout": subject.site.layout,
        "path": str(subject.path),
        "version": subject.version,
        "target": report.target_of(item),
        "state": item.verdict.state,
        "action": report.outcome_of(item).action,
        "reason": report.reason_of(item),
        "size": item.size,
    }


def _all_process_ids(report: CacheReport) -> list[int] | None:
    found = []
    for process_ids in report.running.values():
        if process_ids is None:
            return None
        found += process_ids
    return found


def show_plan(out: Terminal, report: CacheReport) -> None:
    if not report.items:
        nothing = "Nothing to restore" if report.verb == "restore" else "No cached plugin found"
        out.line(f"{nothing}. Looked in:")
        for folder in report.searched:
            out.line("  ", report.short(folder))
        return
    _show_table(out, report)
    out.line()
    for host, process_ids in report.running.items():
        if process_ids is None:
            out.line(f"{host.title} may be running.")
        elif process_ids:
            out.line(f"{host.title} is running (process {', '.join(map(str, process_ids))}).")
        else:
            out.line(f"{host.title} is not running.")


def _show_table(out: Terminal, report: CacheReport) -> None:
    """Groups the items under their site's folder, in columns that all groups share."""
    by_site: dict[Site, list[tuple[Item, list[Text]]]] = {site: [] for site in report.sites}
    rows = aligned([_cells(item, report) for item in report.items])
    for item, cells in zip(report.items, rows, strict=True):
        by_site[item.subject.site].append((item, cells))
    for site, group in by_site.items():
        if group:
            out.line(Text(report.short(site.path()), "bold"))
        for item, cells in group:
            out.line("  ", *cells)
            if _needs_reason(item):
                out.paragraph(report.short(report.reason_of(item)), "dim", indent=6)


def _cells(item: Item, report: CacheReport) -> list[Text]:
    action = item.expected.action
    state = item.verdict.state
    versions = _versions(item, report)
    if action is Action.PLANNED:
        mark = Text(item.verb, "bold")
    elif action is Action.KEPT:
        mark = Text("keep", "dim")
        versions = item.subject.version or ""
    else:
        mark = Text(action, "red")
    size = "" if item.size is None else files.size(item.size)
    return [
        mark,
        Text(state, _STYLES.get(state, "dim")),
        Text(item.subject.spec),
        Text(versions),
        Text(size, "dim"),
    ]


def _versions(item: Item, report: CacheReport) -> str:
    if item.verdict.state is State.UNUSED:
        return item.subject.version or ""
    version = item.subject.version or "unknown version"
    target = report.target_of(item)
    if target and report.verb == "purge":
        return f"{version} -> {target}"
    return version


def _needs_reason(item: Item) -> bool:
    if item.expected.action is Action.REFUSED or item.verb == "restore":
        return True
    return item.verdict.state not in _SPEAK_FOR_THEMSELVES


def question(report: CacheReport) -> str:
    intent = _intent(report)
    return f"{intent[:1].upper()}{intent[1:]}?"


def _intent(report: CacheReport) -> str:
    verbs = Counter(item.verb for item in report.planned)
    words = " and ".join(f"{verb} {count(number)}" for verb, number in verbs.items())
    if not report.measures:
        return words
    size = sum(item.size or 0 for item in report.planned)
    return f"{words} ({files.size(size)})"


def show_outcome(out: Terminal, report: CacheReport) -> None:
    changed = report.changed
    for item in changed:
        done = Text(report.outcome_of(item).action.capitalize(), "green")
        versions = _versions(item, report)
        out.line(done, f" {item.subject.spec}", f": {versions}" if versions else "")
    for item in report.planned:
        if report.outcome_of(item).action in (Action.KEPT, Action.REFUSED, Action.FAILED):
            reason = report.short(report.reason_of(item))
            out.paragraph(f"Did not {item.verb} {item.subject.spec}: {reason}", "red")
    if changed:
        _show_next_steps(out, report, changed)
    elif report.items:
        out.line(_why_nothing_changed(report))
    if report.space and any(report.space):
        out.paragraph(_space_sentence(report.space))


def _why_nothing_changed(report: CacheReport) -> str:
    if report.planned and not report.outcomes:
        return f"Would {_intent(report)}. Nothing was changed."
    if report.planned or any(item.expected.action is Action.REFUSED for item in report.items):
        return "Nothing was changed."
    doubtful = sum(item.verdict.state in (State.UNKNOWN, State.BROKEN) for item in report.items)
    if doubtful:
        return f"Nothing to {report.verb}, but {count(doubtful)} could not be checked or repaired."
    return f"Nothing to {report.verb}."


def _show_next_steps(out: Terminal, report: CacheReport, changed: Sequence[Item]) -> None:
    in_use = [item for item in changed if item.verdict.state is not State.UNUSED]
    for host in report.running:
        own = [item for item in in_use if item.subject.site.host == host]
        if own:
            out.paragraph(_restart_advice(host, own, report), "bold")
    if report.can_undo:
        out.line(f"To undo, run `relhyg restore` within {trash.KEEP.days} days.")


def _restart_advice(host: Host, changed: Sequence[Item], report: CacheReport) -> str:
    actions = {report.outcome_of(item).action for item in changed}
    if Action.PURGED in actions:
        goal = "install the fresh versions"
    elif Action.RESTORED in actions:
        goal = "load what was restored"
    else:
        goal = "load the new versions"
    advice = f"Restart {host.title} to {goal}"
    has_service = any(item.subject.site.kind.traits.has_service for item in changed)
    if has_service and report.running[host]:
        return f"{advice}, with `{host.name} service restart` for its background service."
    return f"{advice}."


def _space_sentence(space: Space) -> str:
    freed = f"Freed now: {files.size(space.bytes_freed)}."
    if not space.bytes_in_trash:
        return freed
    waiting = files.size(space.bytes_in_trash)
    return f"{freed} {waiting} waits in the trash for up to {trash.KEEP.days} days."
