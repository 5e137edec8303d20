"""Writes the freshness report as a Markdown page, for a comment, an issue or a job's summary."""

from collections.abc import Iterator, Sequence

from relhyg.cli.output import formats, freshness_table
from relhyg.cli.output.freshness_table import FreshnessGroup, FreshnessLine
from relhyg.cli.output.terminal import harmless
from relhyg.formats import markdown
from relhyg.freshness import wording
from relhyg.freshness.judge import FreshnessReport
from relhyg.freshness.use import Use

# A longer table starts folded, unless it is urgent.
FOLD_AFTER = 10
_URGENT = (FreshnessGroup.VULNERABLE, FreshnessGroup.DEPRECATED, FreshnessGroup.PAST_THRESHOLD)
_VULNERABLE_HEADINGS = ("Package", "Severity", "Locked", "Fixed in", "Latest", "Behind", "Use")
_PURPOSES = {
    Use.RUNTIME: "needed at run time",
    Use.PRIVATE: "needed by private workspaces",
    Use.DEVELOPMENT: "for development",
}
_NAMES_PER_NOTE = 5


def page(report: FreshnessReport, everything: bool) -> str:
    summary = _text(" ".join(freshness_table.summary(report)))
    parts = [f"## Dependency freshness\n\n{summary}\n\n"]
    parts.append(formats.as_markdown(freshness_table.other_findings(report)))
    groups = freshness_table.groups(report, everything)
    for group, lines in groups.items():
        parts.append(_section(group, lines))
    if groups:
        parts.append(_legend(report.max_minors))
    for words, command in freshness_table.next_steps(report).items():
        fence = markdown.fence_for(command)
        parts.append(f"{_text(words)}\n\n{fence}sh\n{harmless(command)}\n{fence}\n\n")
    return "".join(parts)


def _legend(max_minors: int) -> str:
    threshold = freshness_table.threshold(max_minors)
    links = "Linked names lead to release notes."
    return f"**!** marks what is past the threshold: {threshold}. {links}\n\n"


def _section(group: FreshnessGroup, lines: Sequence[FreshnessLine]) -> str:
    title = f"### {group} ({len(lines):,})\n\n"
    headings = freshness_table.headings(lines)
    if group is FreshnessGroup.VULNERABLE:
        where = [heading for heading in headings if heading == "Where"]
        return title + _table(lines, [*_VULNERABLE_HEADINGS, *where])
    if len(lines) <= FOLD_AFTER:
        return title + _table(lines, headings)

    headings.remove("Use")
    parts = [title]
    for use, purpose in _PURPOSES.items():
        members = [line for line in lines if line.assessed.use is use]
        if not members:
            continue
        label = f"{len(members):,} {purpose}"
        table = _table(members, headings)
        if group in _URGENT and use is Use.RUNTIME:
            parts.append(f"{label}:\n\n{table}")
        else:
            parts.append(f"<details><summary>{label}</summary>\n\n{table}</details>\n\n")
    return "".join(parts)


def _table(lines: Sequence[FreshnessLine], headings: Sequence[str]) -> str:
    """Sentences would be squeezed in a column of their own, so they follow as a list."""
    rows = [freshness_table.titles(lines, headings), ["---"] * len(headings)]
    for line in lines:
        cells = _cells(line)
        rows.append([cells[heading] for heading in headings])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows) + "\n"
    remarks = [*_advisories(lines), *_notes(lines)]
    if not remarks:
        return table
    return table + "".join(f"- {remark}\n" for remark in remarks) + "\n"


def _cells(line: FreshnessLine) -> dict[str, str]:
    exposure = line.assessed.exposure
    cells = {heading: _text(text) for heading, text in line.cells.items()}
    cells["Package"] = _link(line.cells["Package"], line.assessed.standing.release_notes)
    cells["Behind"] = cells["Behind"].replace(" ", "&nbsp;")
    if line.is_past_threshold:
        cells["Behind"] = f"**{cells['Behind']}**"
    if exposure.advisories:
        cells["Severity"] = f"**{exposure.advisories[0].severity}**"
        cells["Fixed in"] = _text(exposure.fixed_in or "none known")
    return cells


def _advisories(lines: Sequence[FreshnessLine]) -> Iterator[str]:
    for line in lines:
        links = []
        for advisory in line.assessed.exposure.advisories:
            link = _link(advisory.title or advisory.id, advisory.url)
            links.append(f"{link} ({advisory.severity})")
        if links:
            yield f"**{_text(line.cells['Package'])}**: {'; '.join(links)}"


def _notes(lines: Sequence[FreshnessLine]) -> Iterator[str]:
    """An outage gives every line the same note, so each note is written once."""
    names_by_note: dict[str, list[str]] = {}
    for line in lines:
        if line.note:
            names_by_note.setdefault(line.note, []).append(line.cells["Package"])
    for note, names in names_by_note.items():
        yield f"**{_text(wording.some_of(names, _NAMES_PER_NOTE))}**: {_text(note)}"


def _link(text: str, url: str | None) -> str:
    """The address must already be percent-encoded."""
    if url is None:
        return _text(text)
    return f"[{_text(text)}]({harmless(url)})"


def _text(text: str) -> str:
    return markdown.inert(harmless(text))
