"""Talks to a GitHub Actions runner: annotations, the step summary and outputs."""

from collections.abc import Iterable, Mapping

from relhyg.cli.invocation import Invocation
from relhyg.cli.output.terminal import harmless
from relhyg.errors import describe
from relhyg.findings import Finding, Severity
from relhyg.formats import markdown

SUMMARY_LIMIT = 1_000_000  # bytes; past 1 MiB the runner drops the whole summary


def annotate(run: Invocation, findings: Iterable[Finding]) -> None:
    for finding in findings:
        known = {"file": finding.path, "line": finding.line, "title": finding.rule}
        properties = ",".join(
            f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for name, value in known.items()
            if value
        )
        run.out.write(f"::{finding.severity} {properties}::{_escaped(finding.message)}\n")


def report_error(run: Invocation, message: str) -> None:
    annotate(run, [Finding("relhyg", Severity.ERROR, message)])
    summarise(run, f"relhyg could not finish: {markdown.inert(harmless(message))}")


def _escaped(text: str) -> str:
    lines = text.replace("%", "%25").replace("\r", "%0D").split("\n")
    return "%0A".join(map(harmless, lines))


def summarise(run: Invocation, page: str) -> None:
    data = page.encode(errors="replace")
    if len(data) > SUMMARY_LIMIT:
        data = data[:SUMMARY_LIMIT].rpartition(b"\n")[0] + b"\n\nThe rest does not fit here.\n"
    _append(run, "GITHUB_STEP_SUMMARY", data + b"\n")


def set_outputs(run: Invocation, counts: Mapping[str, int]) -> None:
    _append(run, "GITHUB_OUTPUT", "".join(f"{k}={v:d}\n" for k, v in counts.items()).encode())


def _append(run: Invocation, variable: str, data: bytes) -> None:
    if path := run.machine.env.get(variable):
        try:
            with open(path, "ab") as file:
                file.write(data)
        except OSError as error:
            run.warn(f"{variable} cannot be written ({describe(error)})")
