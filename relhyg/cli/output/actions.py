"""Talks to a GitHub Actions runner: annotations, the step summary and outputs."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from relhyg.cli.output import masking
from relhyg.cli.output.terminal import Terminal, harmless
from relhyg.errors import describe
from relhyg.findings import Finding, Severity
from relhyg.formats import markdown
from relhyg.system.machine import Machine

SUMMARY_LIMIT = 1_000_000  # bytes; past 1 MiB the runner drops the whole summary


class WorkflowStep(Protocol):
    """The part of an `Invocation` that is needed to reach the runner."""

    @property
    def machine(self) -> Machine: ...

    @property
    def out(self) -> Terminal: ...

    def warn(self, message: str) -> None: ...


def annotate(run: WorkflowStep, findings: Iterable[Finding]) -> None:
    """Prints each finding as a command that makes GitHub show it beside its line."""
    for finding in findings:
        properties = []
        if finding.path:
            properties.append(f"file={_escape_property(finding.path)}")
        if finding.line:
            properties.append(f"line={finding.line}")
        if finding.rule:
            properties.append(f"title={_escape_property(finding.rule)}")
        message = _escape_message(finding.message)
        run.out.write(f"::{finding.severity} {','.join(properties)}::{message}\n")


def _escape_message(text: str) -> str:
    # Masking comes first, as it would miss a secret that escaping has changed.
    text = masking.redact(text)
    text = text.replace("%", "%25").replace("\r", "%0D")
    lines = [harmless(line) for line in text.split("\n")]
    return "%0A".join(lines)


def _escape_property(text: str) -> str:
    return _escape_message(text).replace(":", "%3A").replace(",", "%2C")


def report_error(run: WorkflowStep, message: str) -> None:
    """Shows the error that stopped a command, as an annotation and in the summary."""
    annotate(run, [Finding("relhyg", Severity.ERROR, message)])
    summarise(run, f"relhyg could not finish: {markdown.inert(harmless(message))}")


def summarise(run: WorkflowStep, page: str) -> None:
    """Adds Markdown to the step's summary. A page that is too long is cut at a line's end."""
    data = masking.redact_known(page).encode(errors="replace")
    if len(data) > SUMMARY_LIMIT:
        whole_lines, _, _ = data[:SUMMARY_LIMIT].rpartition(b"\n")
        data = whole_lines + b"\n\nThe rest does not fit here.\n"
    _append(run, "GITHUB_STEP_SUMMARY", data + b"\n")


def set_outputs(run: WorkflowStep, counts: Mapping[str, int]) -> None:
    """Sets outputs that later steps of the workflow can read."""
    lines = [f"{name}={count:d}\n" for name, count in counts.items()]
    _append(run, "GITHUB_OUTPUT", "".join(lines).encode())


def _append(run: WorkflowStep, variable: str, data: bytes) -> None:
    """Appends to the file that a variable names. Outside a runner the variable is not set."""
    path = run.machine.env.get(variable)
    if not path:
        return
    try:
        with open(path, "ab") as file:
            file.write(data)
    except OSError as error:
        run.warn(f"{variable} cannot be written ({describe(error)})")
