"""The freshness report as a terminal table, as Markdown and as JSON."""

import math
from collections import Counter

from relhyg.cli.output import formats
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted, harmless
from relhyg.findings import Finding, Severity
from relhyg.formats import markdown
from relhyg.freshness.assess import State
from relhyg.freshness.judge import Report, distance
from relhyg.freshness.project import pins
from relhyg.freshness.survey import Row
from relhyg.settings import FAILURES

HEADINGS = ("Package", "Locked", "Wanted", "Latest", "Behind", "Age", "Where")
_COLOURS = {State.MAJOR: "red", State.MINOR: "yellow", State.PATCH: "green", State.UNKNOWN: "red"}
_UNITS = (("year", 365.25 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
_BAR = 5  # cells; the first four stand for up to a month, 3 months, 9 months and 27 months
_NOTE_LIMIT = 300


def as_json(report: Report) -> dict[str, object]:
    dependencies = [
        {
            "name": each.name,
            "package": each.spec.package or each.name,
            "workspace": each.workspace,
            "kind": each.kind,
            "spec": each.written,
            "locked": each.locked,
            **standing._asdict(),
            "ignored": report.ignored.get(each.name),
            "path": each.path,
            "line": each.line,
        }
        for each, standing in report.survey.rows
    ]
    findings = [finding._asdict() for finding in report.findings]
    return {"lockfile": report.survey.source, "dependencies": dependencies, "findings": findings}


def show(out: Terminal, report: Report, everything: bool) -> None:
    groups = _groups(report, everything)
    table = [[Text(heading, "bold") for heading in HEADINGS]]
    for group in groups:
        cells, standing = _cells(group), group[0].standing
        is_past = (
            standing.is_past(report.max_minors) and group[0].dependency.name not in report.ignored
        )
        colour = _COLOURS.get(standing.state, "dim")
        styles = ("bold" if is_past else "", "", "", "", colour, colour, "dim")
        cells[4] += " !" * is_past
        table.append([Text(*pair) for pair in zip(cells, styles, strict=True)])
    lines = list(aligned(_fitted(table, out.width)))
    notes = ["", *(_note(group[0], report) for group in groups)]
    for index, line in enumerate(lines if groups else ()):
        out.line(*line)
        # An outage gives every row the same cause.
        if notes[index] and notes[index + 1 : index + 2] != [notes[index]]:
            is_shared = notes[index - 1] == notes[index]
            out.paragraph(
                f"each of these: {notes[index]}" if is_shared else notes[index], "dim", indent=2
            )
    if groups:
        out.line()
    formats.as_text(out, _other_findings(report))
    out.paragraph(_summary(report))


def _fitted(table: list[list[Text]], width: int | None) -> list[list[Text]]:
    """Without Where if it says nothing, and then without Wanted and Where if there is no room."""
    if all(row[-1].text == "." for row in table[1:]):
        table = [row[:-1] for row in table]
    for heading in ("Wanted", "Where"):
        needed = sum(
            max(len(cell.text) for cell in column) + 2 for column in zip(*table, strict=True)
        )
        if width and needed - 2 > width:
            table = [
                [c for c, top in zip(row, table[0], strict=True) if top.text != heading]
                for row in table
            ]
    return table


def as_markdown(report: Report, everything: bool) -> str:
    rows = [(*_cells(group), _note(group[0], report)) for group in _groups(report, everything)]
    return (
        f"## Dependency freshness\n\n{markdown.inert(harmless(_summary(report)))}\n\n"
        + formats.as_markdown(_other_findings(report))
        + formats.table((*HEADINGS, "Note"), rows)
    )


def duration(seconds: float) -> str:
    unit, size = next((pair for pair in _UNITS if seconds >= pair[1]), ("second", 1))
    return (
        f"{seconds / size:.1f} years"
        if unit == "year"
        else counted(int(max(seconds, 0) / size), unit)
    )


def _other_findings(report: Report) -> list[Finding]:
    """Those that the table does not show."""
    engines = {(each.path, each.line) for each, _ in report.survey.engines}
    return [f for f in report.findings if f.rule not in FAILURES or (f.path, f.line) in engines]


def _groups(report: Report, everything: bool) -> list[list[Row]]:
    """Declarations that stand alike share a line."""
    groups: dict[object, list[Row]] = {}
    for row in report.rows:
        each, standing = row
        if everything or standing.deprecated or standing.state not in (State.CURRENT, State.LOCAL):
            groups.setdefault(
                (each.name, each.locked, standing, each.kind == pins.KIND), []
            ).append(row)
    return list(groups.values())


def _cells(group: list[Row]) -> list[str]:
    each, standing = group[0]
    places = dict.fromkeys(
        f"{d.path}:{d.line}" if d.kind == pins.KIND else d.workspace for d, _ in group
    )
    where = next(iter(places)) + (f" +{len(places) - 1}" if len(places) > 1 else "")
    age = ""
    if days := standing.days_behind:
        cells = min(1 + max(math.ceil(math.log(days / 30.5, 3)), 0), _BAR)
        age = ("\N{BLACK SQUARE}" * cells).ljust(_BAR) + (
            f" {days / 365.25:.1f}y" if days > 364 else f" {days}d"
        )
    found = (version or "-" for version in (each.locked, standing.wanted, standing.latest))
    return [each.name, *found, distance(standing, each.locked), age, where]


def _note(row: Row, report: Report) -> str:
    each, standing = row
    ignored = report.ignored.get(each.name)
    deprecated = standing.deprecated and " ".join(standing.deprecated.split())[:_NOTE_LIMIT]
    notes = (
        ignored and f"ignored: {ignored}",
        deprecated and f"deprecated: {deprecated}",
        standing.reason,
    )
    return "; ".join(filter(None, notes))


def _summary(report: Report) -> str:
    counted_rows = [row for row in report.rows if row.dependency.name not in report.ignored]
    distinct = {
        (each.spec.package or each.name, each.locked): standing for each, standing in counted_rows
    }
    states = Counter(standing.state for standing in distinct.values())
    counts = {
        **{state.value: states[state] for state in State},
        "deprecated": sum(bool(standing.deprecated) for standing in distinct.values()),
        "ignored": len(report.ignored),
    }
    years = sum(standing.days_behind or 0 for standing in distinct.values()) / 365.25
    words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    failing = sorted({f.rule for f in report.findings if f.severity is Severity.ERROR})
    return (
        (words or "No dependencies")
        + (f"; {years:,.1f} years behind." if years else ".")
        + (f" Failing on: {', '.join(failing)}." if failing else "")
    )
