"""Prints what `check-package` found: a row for each host, and then the findings."""

import contextlib
from collections.abc import Callable, Iterator

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import formats
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted, harmless
from relhyg.findings import Severity
from relhyg.formats import markdown
from relhyg.hosts.trial import Load
from relhyg.release.checks.package import PackageReport
from relhyg.release.checks.package.facts import HostRun, ImportOutcome, PackageFacts
from relhyg.system import files

_HEADINGS = ("Host", "Result", "Set-up", "Tools", "Agents")
_COLOURS = {Load.LOADED: "green", Load.UNKNOWN: "yellow"}


@contextlib.contextmanager
def download_progress(run: Invocation, host: str) -> Iterator[Callable[[int, int], None]]:
    """Shows a download in MiB. Where there is no terminal for a bar, one line says why it waits."""
    if not run.err.is_interactive:
        run.err.line(f"Fetching {host}")
    with run.err.progress(f"Fetching {host} (MiB)") as advance:
        shown = -1

        def advance_by_bytes(done: int, total: int) -> None:
            nonlocal shown
            if done // files.MIB != shown:
                shown = done // files.MIB
                advance(shown, max(total // files.MIB, shown, 1))

        yield advance_by_bytes


def show(run: Invocation, report: PackageReport) -> None:
    def print_packages() -> None:
        for facts in report.packages:
            _show_package(run.out, facts)

    failed_at_once = report.unfinished and not report.packages
    formats.show(
        run,
        report.findings,
        None if failed_at_once else _summary(report),
        more_json=lambda: _more_json(report),
        page=lambda: _page(report),
        print_details=print_packages,
        unfinished=report.unfinished,
    )


def _summary(report: PackageReport) -> str:
    sentences = []
    if any(finding.severity is not Severity.NOTICE for finding in report.findings):
        sentences.append(formats.tally(report.findings))
    if report.unfinished:
        sentences.append("The check could not be finished.")
    elif not report.packages:
        sentences.append("Nothing was checked: release-please publishes no npm package here.")
    return " ".join(sentences) or "No check failed."


def _title(facts: PackageFacts) -> str:
    return f"{facts.contents.name} {facts.contents.version}"


def _steps_done(facts: PackageFacts) -> str:
    """Says how far the package got, such as `4 files, installed, 2 entries imported by Node`."""
    steps = [counted(len(facts.contents.paths), "file")]
    if facts.install_error:
        steps.append("not installed")
    if facts.imports is not None:
        imported = [each for each in facts.imports if each.outcome is not ImportOutcome.FAILED]
        tried = counted(len(facts.imports), "entry", "entries")
        steps.append(f"installed, Node imported {len(imported)} of {tried}")
    return ", ".join(steps)


def _show_package(out: Terminal, facts: PackageFacts) -> None:
    out.line(Text(_title(facts), "bold"))
    out.paragraph(_steps_done(facts), indent=2)
    rows = []
    for run in facts.hosts:
        result = Text(run.load, _COLOURS.get(run.load, "red"))
        setup = f"set-up {_setup_time(run)}" if run.seconds is not None else ""
        rows.append([Text(run.label), result, Text(setup, "dim")])
    for run, row in zip(facts.hosts, aligned(rows), strict=True):
        out.line("  ", *row)
        for noun, names in (("tool", run.tools), ("agent", run.agents)):
            if names:
                out.paragraph(f"{counted(len(names), noun)}: {', '.join(names)}", "dim", indent=4)
        if run.error and not facts.install_error:
            out.paragraph(run.error, "dim", indent=4)
    out.line()


def _setup_time(run: HostRun) -> str:
    if run.seconds is None:
        return ""
    return f"{run.seconds * 1000:,.0f} ms"


def _page(report: PackageReport) -> str:
    parts = ["## Package checks\n\n"]
    for facts in report.packages:
        parts.append(f"**{_inert(_title(facts))}**: {_steps_done(facts)}.\n\n")
        rows = []
        for run in facts.hosts:
            result = f"{run.load}: {run.error}" if run.error else run.load
            added = [", ".join(names or ()) for names in (run.tools, run.agents)]
            rows.append((run.label, result, _setup_time(run), *added))
        parts.append(formats.table(_HEADINGS, rows))
    parts.append(formats.as_markdown(report.findings))
    for problem in report.unfinished:
        parts.append(f"Not checked: {_inert(problem)}\n\n")
    parts.append(f"{_summary(report)}\n")
    return "".join(parts)


def _inert(text: str) -> str:
    return markdown.inert_keeping_code(harmless(text))


def _more_json(report: PackageReport) -> dict[str, object]:
    packages = []
    hosts: list[dict[str, object]] = []
    for facts in report.packages:
        packages.append(
            {
                "name": facts.contents.name,
                "version": facts.contents.version,
                "path": facts.source.place,
                "plugin": facts.is_plugin,
            }
        )
        hosts.extend(_host_row(facts, run) for run in facts.hosts)
    return {"hosts": hosts, "packages": packages}


def _host_row(facts: PackageFacts, run: HostRun) -> dict[str, object]:
    return {
        "package": facts.contents.name,
        "host": run.title.lower(),
        "version": run.version,
        "load": run.load,
        "error": run.error,
        "seconds": run.seconds,
        "tools": run.tools,
        "agents": run.agents,
    }
