"""Prints findings as text, JSON, Markdown and GitHub annotations."""

from collections import Counter
from collections.abc import Sequence

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions
from relhyg.cli.output.terminal import Terminal, Text, counted, harmless
from relhyg.findings import Finding, Severity
from relhyg.formats import markdown

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTICE: "cyan"}


def report(run: Invocation, title: str, findings: Sequence[Finding], all_clear: str) -> None:
    """Prints a check's findings in the run's format.

    They end with a count, or with `all_clear` if there is no error and no warning.
    """
    if all(finding.severity is Severity.NOTICE for finding in findings):
        summary = all_clear
    else:
        summary = tally(findings)

    if run.format == "json":
        run.out.json({"findings": [finding._asdict() for finding in findings]})
    elif run.format == "markdown":
        run.out.write(_page(title, findings, summary))
    elif run.format == "github":
        actions.annotate(run, findings)
        actions.summarise(run, _page(title, findings, summary))
        run.out.line(summary)
    else:
        as_text(run.out, findings)
        run.out.line(summary)
    actions.set_outputs(run, {"findings": len(findings)})


def _page(title: str, findings: Sequence[Finding], summary: str) -> str:
    return f"## {title}\n\n{as_markdown(findings)}{summary}\n"


def tally(findings: Sequence[Finding]) -> str:
    """Counts the findings in a sentence, such as `2 errors, 1 warning.`"""
    counts = Counter(finding.severity for finding in findings)
    parts = []
    for severity in Severity:
        if counts[severity]:
            parts.append(counted(counts[severity], severity))
    return ", ".join(parts) + "."


def as_text(out: Terminal, findings: Sequence[Finding]) -> None:
    for finding in findings:
        place = f"{finding.place}: " if finding.place else ""
        out.line(
            Text(place, "bold"),
            Text(finding.severity, _COLOURS[finding.severity]),
            Text(f" [{finding.rule}]", "dim"),
        )
        out.paragraph(finding.message, indent=2)


def as_markdown(findings: Sequence[Finding]) -> str:
    rows = [(each.severity, each.rule, each.place, each.message) for each in findings]
    return table(("Severity", "Rule", "Place", "Finding"), rows)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Returns a Markdown table and a blank line, or nothing if there are no rows."""
    if not rows:
        return ""
    lines = [_table_row(headings), _table_row(["---"] * len(headings))]
    for row in rows:
        lines.append(_table_row(row))
    return "\n".join(lines) + "\n\n"


def _table_row(cells: Sequence[str]) -> str:
    safe_cells = [markdown.inert_keeping_code(harmless(cell)) for cell in cells]
    return "| " + " | ".join(safe_cells) + " |"
