"""Says what `clean-cache` or `restore` changed, and what to do next."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from relhyg.cache.items import Action, Item, State
from relhyg.cache.safety import trash
from relhyg.cli.output.cache_report import CacheReport, Space, count, intent, versions_of
from relhyg.cli.output.terminal import Terminal, Text, counted
from relhyg.hosts.host import Host
from relhyg.system import files

_PAST = {"update": "Updated", "repair": "Repaired"}


def show(out: Terminal, report: CacheReport) -> None:
    changed = report.changed
    labels = _labels(report)
    for item in report.planned:
        if not item.is_dependency or not report.outcome_of(item).action.is_a_change:
            _show_item(out, item, labels[item.subject.path], report)
    if dependencies := [item for item in changed if item.is_dependency]:
        amount = counted(len(dependencies), "shared dependency", "shared dependencies")
        out.line(_past_tense(dependencies[0], report), f" {amount}")
    if changed:
        _show_next_steps(out, report, changed)
    elif report.shown:
        out.line(_why_nothing_changed(report))
    if report.space and any(report.space) and report.shown:
        out.paragraph(_space_sentence(report.space))


def _labels(report: CacheReport) -> dict[Path, str]:
    """Names each item by its spec, and by its host and layout where that would not be enough."""
    cached = [item.subject for item in report.items if item.verdict.state is not State.MISSING]
    in_all = Counter(subject.spec for subject in cached)
    in_host = Counter((subject.site.host, subject.spec) for subject in cached)
    labels = {}
    for item in report.planned:
        site, spec = item.subject.site, item.subject.spec
        places = []
        if in_all[spec] > in_host[site.host, spec]:
            places.append(site.host.title)
        if in_host[site.host, spec] > 1:
            places.append(f"{site.layout} layout")
        labels[item.subject.path] = f"{spec} ({', '.join(places)})" if places else spec
    return labels


def _show_item(out: Terminal, item: Item, label: str, report: CacheReport) -> None:
    outcome = report.outcome_of(item)
    if outcome.action is Action.PLANNED:
        return
    if outcome.action.is_a_change:
        what = _past_tense(item, report)
    else:
        what = Text(f"Did not {item.verb}", "red")
    versions = versions_of(item, report)
    out.line(what, f" {label}", f": {versions}" if versions else "")
    for remark in filter(None, (outcome.note, item.caveat)):
        out.paragraph(report.short(remark), indent=2)


def _past_tense(item: Item, report: CacheReport) -> Text:
    action = report.outcome_of(item).action
    return Text(_PAST[item.verb] if action is Action.REINSTALLED else action.capitalize(), "green")


def _why_nothing_changed(report: CacheReport) -> str:
    if report.planned and not report.outcomes:
        return f"Would {intent(report)}. Nothing was changed."
    if any(item.expected.action is not Action.KEPT for item in report.items):
        return "Nothing was changed."
    nothing = "Nothing to restore" if report.verb == "restore" else "Nothing to do"
    doubtful = sum(item.verdict.state in (State.UNKNOWN, State.BROKEN) for item in report.items)
    if doubtful:
        return f"{nothing}, but {count(doubtful)} could not be checked or repaired."
    if (
        any(item.verdict.state is State.CURRENT for item in report.items)
        and report.verb != "restore"
    ):
        return f"{nothing}. If a plugin does not work even so, run `relhyg doctor`."
    return f"{nothing}."


def _show_next_steps(out: Terminal, report: CacheReport, changed: Sequence[Item]) -> None:
    with_effect = [item for item in changed if not item.caveat]
    in_use = [item for item in with_effect if item.verdict.state is not State.UNUSED]
    for host in report.running:
        own = [item for item in in_use if item.subject.site.host == host]
        if own:
            out.paragraph(_restart_advice(host, own, report), "bold")
    if report.verb == "restore" and any(item.verdict.notes for item in in_use):
        out.paragraph("`relhyg clean-cache` will not offer the version that you rolled back.")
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
    waiting = f"{files.size(space.bytes_in_trash)} waits in the trash"
    return f"{freed} {waiting} for up to {trash.KEEP.days} days, or until `relhyg trash --empty`."
