"""Prints the freshness report in a terminal."""

from collections.abc import Mapping, Sequence
from itertools import groupby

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


def show(out: Terminal, report: FreshnessReport, everything: bool) -> None:
    groups = freshness_table.groups(report, everything)
    if groups:
        _show_table(out, groups)
    formats.as_text(out, freshness_table.other_findings(report))
    for sentence in freshness_table.summary(report):
        out.paragraph(sentence)
    steps = freshness_table.next_steps(report)
    if steps:
        out.line()
    for words, command in steps.items():
        out.paragraph(words)
        out.line("  ", Text(command, "bold"))


def _show_table(out: Terminal, groups: Mapping[FreshnessGroup, Sequence[FreshnessLine]]) -> None:
    lines = [line for group in groups.values() for line in group]
    rows = {id(line): _styled(line) for line in lines}
    header = _header(lines)
    natural = {}
    for name, title in header.items():
        widest_cell = max(width_of(row[name].text) for row in rows.values())
        natural[name] = max(widest_cell, len(title.text))
    widths = freshness_columns.fit(natural, out.width)
    is_long = len(lines) > SHORT_TABLE
    links_are_left_out = LINK in natural and LINK not in widths

    if not is_long:
        _show_row(out, header, widths)
    for group, members in groups.items():
        if is_long:
            out.paragraph(f"{group} ({len(members):,})", "cyan")
            _show_row(out, header, widths)
        # An outage gives every line the same note, so neighbours share theirs.
        for note, same_note in groupby(members, key=lambda line: line.note):
            neighbours = list(same_note)
            for line in neighbours:
                _show_row(out, rows[id(line)], widths)
                _show_advisories(out, line)
                link = line.assessed.standing.release_notes
                if link and links_are_left_out and not is_long:
                    out.paragraph(link, "dim", indent=2)
            _show_note(out, note, len(neighbours))
        if is_long:
            out.line()
    if not is_long:
        out.line()
    elif links_are_left_out:
        out.paragraph("For a link to a package's release notes, add --only NAME.", "dim")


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
