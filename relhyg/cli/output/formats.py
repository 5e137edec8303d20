"""Prints findings as text, JSON, Markdown and GitHub annotations."""

from collections import Counter
from collections.abc import Callable, Sequence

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

    show(run, findings, summary, page=lambda: _page(title, findings, summary))


def show(
    run: Invocation,
    findings: Sequence[Finding],
    summary: str | None,
    *,
    page: Callable[[], str],
    more_json: Callable[[], dict[str, object]] = dict,
    print_details: Callable[[], None] | None = None,
    unfinished: Sequence[str] = (),
) -> None:
    """Prints any check's result in the run's format. Only what that format needs is built.

    `page` gives the Markdown, and `more_json` the keys beside "findings". In the other formats,
    `print_details` comes before the findings. `unfinished` says what could not be checked.
    """
    if run.format == "json":
        document = {"findings": [finding._asdict() for finding in findings], **more_json()}
        if unfinished:
            document["error"] = "; ".join(unfinished)
        run.out.json(document)
    elif run.format == "markdown":
        run.out.write(page())
    else:
        if print_details:
            print_details()
        if run.format == "github":
            errors = [Finding("relhyg", Severity.ERROR, cause) for cause in unfinished]
            actions.annotate(run, [*findings, *errors])
            actions.summarise(run, page())
        else:
            as_text(run.out, findings)
        if summary:
            run.out.line(summary)

    for cause in unfinished:
        run.complain(cause)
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
