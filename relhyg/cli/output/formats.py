"""Findings as text, JSON, Markdown and GitHub annotations."""

from collections import Counter
from collections.abc import Sequence

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions
from relhyg.cli.output.terminal import Terminal, Text, counted, harmless
from relhyg.findings import Finding, Severity
from relhyg.formats import markdown

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTICE: "cyan"}


def report(run: Invocation, title: str, findings: Sequence[Finding], all_clear: str) -> None:
    is_clear = all(finding.severity is Severity.NOTICE for finding in findings)
    summary = all_clear if is_clear else tally(findings)

    def page() -> str:
        return f"## {title}\n\n{as_markdown(findings)}{summary}\n"

    if run.format == "json":
        run.out.json({"findings": [finding._asdict() for finding in findings]})
    elif run.format == "markdown":
        run.out.write(page())
    elif run.format == "github":
        actions.annotate(run, findings)
        actions.summarise(run, page())
        run.out.line(summary)
    else:
        as_text(run.out, findings)
        run.out.line(summary)
    actions.set_outputs(run, {"findings": len(findings)})


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[each], each) for each in Severity if counts[each]) + "."


def as_text(out: Terminal, findings: Sequence[Finding]) -> None:
    for finding in findings:
        place = finding.place and f"{finding.place}: "
        severity = Text(finding.severity, _COLOURS[finding.severity])
        out.line(Text(place, "bold"), severity, Text(f" [{finding.rule}]", "dim"))
        out.paragraph(finding.message, indent=2)


def as_markdown(findings: Sequence[Finding]) -> str:
    rows = [(f.severity, f.rule, f.place, f.message) for f in findings]
    return table(("Severity", "Rule", "Place", "Finding"), rows)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = [
        " | ".join(markdown.inert(harmless(cell)) for cell in row) for row in (headings, *rows)
    ]
    lines.insert(1, " | ".join("---" for _ in headings))
    return "".join(f"| {line} |\n" for line in lines) + "\n" if rows else ""
