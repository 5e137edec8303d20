"""Prints the freshness report as a terminal table, as Markdown or as JSON."""

from collections.abc import Sequence
from itertools import groupby

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions, formats, freshness_table
from relhyg.cli.output.freshness_table import HEADINGS, FreshnessLine
from relhyg.cli.output.terminal import Terminal, Text, aligned, harmless
from relhyg.formats import markdown
from relhyg.freshness.assess import AssessedDependency, Staleness
from relhyg.freshness.judge import FreshnessReport

_COLOURS = {
    Staleness.MAJOR: "red",
    Staleness.MINOR: "yellow",
    Staleness.PATCH: "green",
    Staleness.UNKNOWN: "red",
}
_COLUMN_GAP = 2


def show(run: Invocation, report: FreshnessReport, everything: bool) -> None:
    """Prints the report in the run's format. `everything` adds current and local dependencies."""
    if run.format == "json":
        run.out.json(_as_json(report))
    elif run.format == "markdown":
        run.out.write(as_markdown(report, everything))
    else:
        _show_text(run.out, report, everything)
    if run.format == "github":
        actions.annotate(run, report.findings)
        actions.summarise(run, as_markdown(report, everything))
    actions.set_outputs(run, {"findings": len(report.findings)})


def as_markdown(report: FreshnessReport, everything: bool) -> str:
    summary = markdown.inert(harmless(freshness_table.summary(report)))
    findings = formats.as_markdown(freshness_table.other_findings(report))
    rows = [(*line.cells.values(), line.note) for line in freshness_table.lines(report, everything)]
    table = formats.table((*HEADINGS, "Note"), rows)
    return f"## Dependency freshness\n\n{summary}\n\n{findings}{table}"


def _as_json(report: FreshnessReport) -> dict[str, object]:
    return {
        "lockfile": report.survey.lock_source,
        "dependencies": [_dependency_json(each, report) for each in report.survey.dependencies],
        "findings": [finding._asdict() for finding in report.findings],
    }


def _dependency_json(assessed: AssessedDependency, report: FreshnessReport) -> dict[str, object]:
    dependency, standing = assessed
    return {
        "name": dependency.name,
        "package": dependency.package,
        "workspace": dependency.workspace,
        "kind": dependency.kind,
        "spec": dependency.written,
        "locked": dependency.locked,
        "state": standing.state,
        "wanted": standing.wanted,
        "latest": standing.latest,
        "minors_behind": standing.minors_behind,
        "releases_behind": standing.releases_behind,
        "days_behind": standing.days_behind,
        "deprecated": standing.deprecated,
        "reason": standing.reason,
        "ignored": report.ignored.get(dependency.name),
        "path": dependency.path,
        "line": dependency.line,
    }


def _show_text(out: Terminal, report: FreshnessReport, everything: bool) -> None:
    lines = freshness_table.lines(report, everything)
    if lines:
        _show_table(out, lines)
        out.line()
    formats.as_text(out, freshness_table.other_findings(report))
    out.paragraph(freshness_table.summary(report))


def _show_table(out: Terminal, lines: Sequence[FreshnessLine]) -> None:
    rows = [_styled(line) for line in lines]
    headings = _headings_that_fit(rows, out.width)
    table = [[Text(heading, "bold") for heading in headings]]
    for row in rows:
        table.append([row[heading] for heading in headings])

    aligned_rows = iter(aligned(table))
    out.line(*next(aligned_rows))
    # An outage gives every line the same note, so neighbours share theirs.
    for note, neighbours in groupby(line.note for line in lines):
        count = len(list(neighbours))
        for _ in range(count):
            out.line(*next(aligned_rows))
        if note and count > 1:
            out.paragraph(f"each of these: {note}", "dim", indent=2)
        elif note:
            out.paragraph(note, "dim", indent=2)


def _styled(line: FreshnessLine) -> dict[str, Text]:
    cells = dict(line.cells)
    colour = _COLOURS.get(line.state, "dim")
    styles = {"Behind": colour, "Age": colour, "Where": "dim"}
    if line.is_past_threshold:
        cells["Behind"] += " !"
        styles["Package"] = "bold"
    return {heading: Text(text, styles.get(heading, "")) for heading, text in cells.items()}


def _headings_that_fit(rows: Sequence[dict[str, Text]], width: int | None) -> list[str]:
    """Drops Where if it says nothing, and then Wanted and Where while there is no room."""
    widths = {}
    for heading in HEADINGS:
        widest_cell = max(len(row[heading].text) for row in rows)
        widths[heading] = max(widest_cell, len(heading))
    if all(row["Where"].text == "." for row in rows):
        del widths["Where"]
    for heading in ("Wanted", "Where"):
        needed = sum(widths.values()) + _COLUMN_GAP * (len(widths) - 1)
        if width and needed > width:
            widths.pop(heading, None)
    return list(widths)
