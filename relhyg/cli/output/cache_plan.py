"""Shows the plan of `clean-cache` or `restore` as text."""

from collections.abc import Sequence

from relhyg.cache.items import Action, Item, State
from relhyg.cli.output.cache_report import CacheReport, intent, versions_of
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted
from relhyg.system import files

_STYLES = {
    State.BROKEN: "red",
    State.STALE: "yellow",
    State.UNKNOWN: "red",
    State.HELD: "cyan",
    State.PINNED: "cyan",
    State.CURRENT: "green",
    State.MISSING: "yellow",
}
_SPEAK_FOR_THEMSELVES = (State.STALE, State.CURRENT, State.OTHER)


def show(out: Terminal, report: CacheReport) -> None:
    if not report.items and not report.is_quiet:
        nothing = "Nothing to restore" if report.verb == "restore" else "No cached plugin found"
        out.line(f"{nothing}. Looked in:")
        for folder in report.searched:
            out.line("  ", report.short(folder))
    if not report.shown:
        return
    _show_table(out, report)
    out.line()
    for sentence in report.methods:
        out.paragraph(sentence)
    for host, process_ids in report.running.items():
        if process_ids is None:
            out.line(f"{host.title} may be running.")
        elif process_ids:
            out.line(f"{host.title} is running (process {', '.join(map(str, process_ids))}).")
        else:
            out.line(f"{host.title} is not running.")


def question(report: CacheReport) -> str:
    words = intent(report)
    return f"{words[:1].upper()}{words[1:]}?"


def _show_table(out: Terminal, report: CacheReport) -> None:
    """Groups the items under their folder, in columns that all groups share."""
    listed = [item for item in report.shown if not item.is_planned_dependency]
    rows = aligned([_cells(item, report) for item in listed])
    groups: dict[str, list[tuple[Item, list[Text]]]] = {str(s.path()): [] for s in report.sites}
    for item, cells in zip(listed, rows, strict=True):
        groups.setdefault(_heading(item), []).append((item, cells))
    dependencies = [item for item in report.shown if item.is_planned_dependency]

    for heading, group in groups.items():
        own_dependencies = [item for item in dependencies if _heading(item) == heading]
        if group or own_dependencies:
            out.line(Text(report.short(heading), "bold"))
        for item, cells in group:
            out.line("  ", *cells)
            for remark in _remarks(item):
                out.paragraph(report.short(remark), "dim", indent=6)
        if own_dependencies:
            out.line("  ", *_sum_of(own_dependencies))


def _heading(item: Item) -> str:
    site = item.subject.site
    if item.verdict.state is State.MISSING:
        return f"Configured, but not in {site.host.title}'s cache"
    return str(site.path())


def _cells(item: Item, report: CacheReport) -> list[Text]:
    action = item.expected.action
    state = item.verdict.state
    versions = versions_of(item, report)
    if action is Action.PLANNED:
        mark = Text(item.verb, "bold")
    elif action is Action.KEPT:
        mark = Text("-" if state is State.MISSING else "keep", "dim")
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


def _remarks(item: Item) -> list[str]:
    remarks = [*item.verdict.notes, item.expected.note, item.caveat]
    if item.verdict.state not in _SPEAK_FOR_THEMSELVES or item.verb == "restore":
        remarks.insert(0, item.verdict.reason)
    return list(filter(None, remarks))


def _sum_of(dependencies: Sequence[Item]) -> list[Text]:
    cells = [
        Text(dependencies[0].verb, "bold"),
        Text(f"  {counted(len(dependencies), 'shared dependency', 'shared dependencies')}"),
    ]
    if size := sum(item.size or 0 for item in dependencies):
        cells.append(Text(f"  {files.size(size)}", "dim"))
    return cells
