"""Prints the freshness report in a terminal."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from relhyg.cli.output import formats, freshness_columns, freshness_table
from relhyg.cli.output.freshness_columns import BAR, LINK
from relhyg.cli.output.freshness_table import FreshnessGroup, FreshnessLine
from relhyg.cli.output.terminal import Terminal, Text, harmless, width_of
from relhyg.freshness import wording
from relhyg.freshness.assess import Staleness
from relhyg.freshness.judge import FreshnessReport
from relhyg.freshness.use import Use

# A longer table is split under titles, and spends no line on each link.
SHORT_TABLE = 15
_COLOURS = {
    Staleness.MAJOR: "red",
    wording.BREAKING: "red",
    Staleness.MINOR: "yellow",
    Staleness.PATCH: "green",
    Staleness.UNKNOWN: "red",
}
_Groups = Mapping[FreshnessGroup, Sequence[FreshnessLine]]


class _TableLayout(NamedTuple):
    header: Mapping[str, Text]
    rows: Mapping[int, Mapping[str, Text]]  # by the `id` of each line
    widths: Mapping[str, int]
    has_no_room_for_links: bool


def show(out: Terminal, report: FreshnessReport, everything: bool) -> None:
    groups = freshness_table.groups(report, everything)
    if groups:
        _show_table(out, groups, report.max_minors)
    formats.as_text(out, freshness_table.other_findings(report))
    for sentence in freshness_table.summary(report):
        out.paragraph(sentence)
    steps = freshness_table.next_steps(report)
    if steps:
        out.line()
    for words, command in steps.items():
        out.paragraph(words)
        out.line("  ", Text(command, "bold"))


def _show_table(out: Terminal, groups: _Groups, max_minors: int) -> None:
    lines = [line for group in groups.values() for line in group]
    layout = _lay_out(lines, out.width)
    if len(lines) > SHORT_TABLE:
        _show_under_titles(out, groups, layout)
    else:
        _show_as_one(out, groups, layout)
    if any(line.is_past_threshold for line in lines):
        out.paragraph(f"! marks {freshness_table.threshold(max_minors)}.", "dim")


def _lay_out(lines: Sequence[FreshnessLine], room: int | None) -> _TableLayout:
    rows = {id(line): _styled(line) for line in lines}
    header = _header(lines)
    natural = {}
    for name, title in header.items():
        widest_cell = max(width_of(row[name].text) for row in rows.values())
        natural[name] = max(widest_cell, len(title.text))
    widths = freshness_columns.fit(natural, room)
    return _TableLayout(header, rows, widths, LINK in natural and LINK not in widths)


def _show_as_one(out: Terminal, groups: _Groups, layout: _TableLayout) -> None:
    _show_row(out, layout.header, layout.widths)
    for members in groups.values():
        _show_lines(out, members, layout, links_below=layout.has_no_room_for_links)
    out.line()


def _show_under_titles(out: Terminal, groups: _Groups, layout: _TableLayout) -> None:
    for group, members in groups.items():
        out.paragraph(f"{group} ({len(members):,})", "cyan")
        _show_row(out, layout.header, layout.widths)
        _show_lines(out, members, layout, links_below=False)
        out.line()
    if layout.has_no_room_for_links:
        out.paragraph("For a link to a package's release notes, add --only NAME.", "dim")


def _show_lines(
    out: Terminal, lines: Sequence[FreshnessLine], layout: _TableLayout, links_below: bool
) -> None:
    # An outage gives every line the same note, so neighbours share theirs.
    for note, same_note in groupby(lines, key=lambda line: line.note):
        neighbours = list(same_note)
        for line in neighbours:
            _show_row(out, layout.rows[id(line)], layout.widths)
            _show_advisories(out, line)
            link = line.assessed.standing.release_notes
            if link and links_below:
                out.paragraph(link, "dim", indent=2)
        _show_note(out, note, len(neighbours))


def _header(lines: Sequence[FreshnessLine]) -> dict[str, Text]:
    headings = freshness_table.headings(lines)
    header = {}
    for heading, title in zip(headings, freshness_table.titles(lines, headings), strict=True):
        header[heading] = Text(title, "bold")
        if heading == "Age":
            header[BAR] = Text("")
    if any(line.assessed.standing.release_notes for line in lines):
        header[LINK] = Text(LINK, "bold")
    return header


def _styled(line: FreshnessLine) -> dict[str, Text]:
    standing = line.assessed.standing
    colour = _COLOURS.get(wording.gap_kind(standing), "dim")
    styles = {"Behind": colour, BAR: colour, "Where": "dim", LINK: "dim"}
    if line.is_past_threshold or line.assessed.exposure.advisories:
        styles["Package"] = "bold"
    if line.assessed.use is not Use.RUNTIME:
        styles["Use"] = "dim"

    cells = dict(line.cells)
    cells[BAR] = freshness_table.age_bar(standing.days_behind)
    cells[LINK] = standing.release_notes or ""
    # Masking comes first, as it changes a text's width and would miss a shortened secret.
    row = {name: Text(harmless(text), styles.get(name, "")) for name, text in cells.items()}
    row["Package"] = row["Package"]._replace(link=standing.release_notes)
    return row


def _show_row(out: Terminal, row: Mapping[str, Text], widths: Mapping[str, int]) -> None:
    for parts in freshness_columns.laid_out(row, widths):
        out.line(*parts)


def _show_advisories(out: Terminal, line: FreshnessLine) -> None:
    advisories = line.assessed.exposure.advisories
    if not advisories:
        return
    out.paragraph(f"vulnerable ({advisories[0].severity}); {wording.fix(line.assessed)}", "red", 2)
    for advisory in advisories:
        title = advisory.title
        if len(advisories) > 1:
            title = f"{advisory.severity}: {title}"
        if title:
            out.paragraph(title, indent=4)
        out.paragraph(advisory.url or advisory.id, "dim", indent=6)


def _show_note(out: Terminal, note: str, lines: int) -> None:
    if note and lines > 1:
        out.paragraph(f"each of the {lines:,} above: {note}", "dim", indent=2)
    elif note:
        out.paragraph(note, "dim", indent=2)
